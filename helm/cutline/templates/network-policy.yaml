{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $ports := toStrings $policy.kafkaPorts }}
{{- range .Values.kafka.brokers }}{{ $ports = append $ports (splitList ":" . | last) }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "cutline.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- with $policy.metricsFrom }}
    - from: {{ toJson . }}
      ports: [{ port: {{ $.Values.monitoring.port }} }]
    {{- end }}
    {{- if and .Values.desk.enabled .Values.desk.proxyFrom }}
    - from: {{ toJson .Values.desk.proxyFrom }}
      ports: [{ port: {{ .Values.desk.port }} }]
    {{- end }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - to: {{ toJson $policy.kafkaTo }}
      ports: [{{ range uniq $ports }}{ port: {{ . }} }, {{ end }}]
    {{- if eq .Values.memory.store "postgresql" }}
    - to: {{ toJson $policy.memoryTo }}
      ports: [{ port: {{ .Values.memory.port }} }]
    {{- end }}
    # Strangers' image hosts, feeds, platforms and the model hubs: public addresses only.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
