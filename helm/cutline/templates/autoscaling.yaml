{{- if .Values.autoscaling.enabled }}
{{- $kafka := .Values.kafka }}
{{- $secrets := list }}
{{- with $kafka.sasl.secret }}
{{- $secrets = concat $secrets (list (list "username" . "username") (list "password" . "password")) }}
{{- end }}
{{- with $kafka.tls.caSecret }}{{ $secrets = append $secrets (list "ca" . "ca.crt") }}{{ end }}
{{- with $kafka.tls.clientSecret }}
{{- $secrets = concat $secrets (list (list "cert" . "tls.crt") (list "key" . "tls.key")) }}
{{- end }}
{{- if $kafka.sasl.tokenUrl }}
{{- $oauth := printf "%s-oauth" (include "cutline.name" .) }}
{{- $secrets = append $secrets (list "oauthTokenEndpointUri" $oauth "url") }}
{{- if $kafka.sasl.scope }}{{ $secrets = append $secrets (list "scopes" $oauth "scopes") }}{{ end }}
{{- if $kafka.sasl.extensions }}{{ $secrets = append $secrets (list "oauthExtensions" $oauth "extensions") }}{{ end }}
# KEDA reads these through a TriggerAuthentication only. None is confidential.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $oauth }}
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
stringData:
  url: {{ $kafka.sasl.tokenUrl | quote }}
  scopes: {{ replace " " "," $kafka.sasl.scope | quote }}
  extensions: {{ join "," $kafka.sasl.extensions | quote }}
---
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "cutline.name" . }} }
  minReplicaCount: {{ .Values.autoscaling.minReplicas }}
  maxReplicaCount: {{ .Values.autoscaling.maxReplicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: "{{ $kafka.group }}{{ if .Values.shadow }}.shadow{{ end }}"
        topic: {{ .Values.topics.names.posts | quote }}
        lagThreshold: {{ toJson .Values.autoscaling.lagPerWorker | quote }}
        offsetResetPolicy: {{ ternary "earliest" "latest" (eq $kafka.start "earliest") }}
        tls: {{ ternary "enable" "disable" $kafka.tls.enabled }}
        sasl: {{ get (dict "" "none" "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer" "AWS_MSK_IAM" "oauthbearer") $kafka.sasl.mechanism }}
        {{- with $kafka.sasl.awsRegion }}
        saslTokenProvider: aws_msk_iam
        awsRegion: {{ . | quote }}
        {{- end }}
{{- if or $secrets $kafka.sasl.awsRegion }}
      authenticationRef: { name: {{ include "cutline.name" . }} }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
spec:
  {{- if $kafka.sasl.awsRegion }}
  podIdentity: { provider: aws }
  {{- end }}
  {{- with $secrets }}
  secretTargetRef:
    {{- range . }}
    - { parameter: {{ index . 0 }}, name: {{ index . 1 | quote }}, key: {{ index . 2 }} }
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
