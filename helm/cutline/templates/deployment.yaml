apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "cutline.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 600 }}
  strategy:
    # A cluster seldom has a GPU to spare, and posts wait safely on the topic.
    rollingUpdate: { maxSurge: 0, maxUnavailable: {{ toJson .Values.maxUnavailable }} }
  selector:
    matchLabels:
      {{- include "cutline.workerSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cutline.workerSelector" . | nindent 8 }}
        {{- include "cutline.memoryLabel" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      {{- include "cutline.pod" (dict "root" . "args" (list "worker") "judges" true "secret" .Values.lookups.secret) | nindent 6 }}
          {{- include "cutline.probes" (dict "root" . "name" "http" "port" .Values.monitoring.port) | nindent 10 }}
