{{- /* The commands beside the workers. Each runs as one pod, which owns its cursor or its cases. */}}
{{- $v := .Values }}
{{- $name := include "cutline.name" . }}
{{- $pods := dict }}
{{- range $v.follow.platforms }}
{{- $pod := dict "args" (list "follow" .) "secret" $v.follow.secret "resources" $v.follow.resources }}
{{- $_ := set $pods (print "follow-" .) $pod }}
{{- end }}
{{- if and $v.forward.destinations (not $v.shadow) }}
{{- $args := prepend $v.forward.destinations "forward" }}
{{- $_ := set $pods "forward" (dict "args" $args "secret" $v.forward.secret "resources" $v.forward.resources) }}
{{- end }}
{{- if $v.desk.enabled }}
{{- $settings := dict "listen" (printf ":%d" (int $v.desk.port)) "desk_user_header" $v.desk.userHeader }}
{{- $pod := dict "args" (list "desk") "memory" true "settings" $settings }}
{{- $_ := set $pods "desk" (merge $pod (pick $v.desk "secret" "resources")) }}
{{- end }}
{{- if $v.sources.enabled }}
{{- $pod := dict "args" (list "memory" "follow") "memory" true "models" true "settings" (dict "device" "cpu") }}
{{- if $v.sources.list }}
{{- $pod = merge (dict "args" (append $pod.args "/sources/list.txt") "list" (print $name "-sources")) $pod }}
{{- end }}
{{- $_ := set $pods "sources" (merge $pod (pick $v.sources "secret" "resources")) }}
{{- end }}

{{- range $component, $pod := $pods }}
{{- $isDesk := eq $component "desk" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $component }}
  labels:
    {{- include "cutline.labels" $ | nindent 4 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  progressDeadlineSeconds: {{ add $v.startupSeconds 600 }}
  selector:
    matchLabels:
      {{- include "cutline.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "cutline.selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- if not $isDesk }}
        cutline/metrics: services
        {{- end }}
        {{- if $pod.memory }}
        {{- include "cutline.memoryLabel" $ | nindent 8 }}
        {{- end }}
      {{- $annotations := deepCopy $v.podAnnotations }}
      {{- if $pod.list }}
      {{- $_ := set $annotations "checksum/list" (toJson $v.sources.list | sha256sum) }}
      {{- end }}
      annotations: {{ toJson $annotations }}
    spec:
      terminationGracePeriodSeconds: {{ $v.terminationGracePeriodSeconds }}
      {{- include "cutline.pod" (set $pod "root" $) | nindent 6 }}
          {{- $port := ternary (dict "name" "desk" "port" $v.desk.port) (dict "name" "http" "port" $v.monitoring.port) $isDesk }}
          {{- include "cutline.probes" (set $port "root" $) | nindent 10 }}
{{- end }}

{{- if omit $pods "desk" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-services
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "cutline.selector" . | nindent 4 }}
    cutline/metrics: services
  ports:
    - { name: http, port: {{ $v.monitoring.port }}, targetPort: http }
{{- end }}

{{- if $v.desk.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-desk
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "cutline.selector" . | nindent 4 }}
    app.kubernetes.io/component: desk
  ports:
    - { name: desk, port: {{ $v.desk.port }}, targetPort: desk }
{{- end }}

{{- if and $v.sources.enabled $v.sources.list }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-sources
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
data:
  list.txt: {{ join "\n" $v.sources.list | toJson }}
{{- end }}
