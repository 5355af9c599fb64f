{{- $monitoring := .Values.monitoring }}
apiVersion: v1
kind: Service
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A worker that is not ready still has metrics to give.
  publishNotReadyAddresses: true
  selector:
    {{- include "cutline.workerSelector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ $monitoring.port }}, targetPort: http }
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "cutline.selector" . | nindent 6 }}
  endpoints:
    - { port: http, path: /metrics, interval: 15s }
{{- end }}
{{- if $monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- $scope := printf "job=%q, namespace=%q" (include "cutline.name" .) .Release.Namespace }}
  {{- $services := printf "job=\"%s-services\", namespace=%q" (include "cutline.name" .) .Release.Namespace }}
  {{- .Files.Get "files/alerts.yaml" | replace `job="cutline-services"` "SERVICES" | replace `job="cutline"` $scope | replace "SERVICES" $services | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  cutline.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
