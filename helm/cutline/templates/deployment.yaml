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
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels:
      {{- include "cutline.workerSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cutline.workerSelector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      {{- include "cutline.pod" (dict "root" . "args" (list "worker") "models" true) | nindent 6 }}
          ports:
            - { name: http, containerPort: {{ .Values.monitoring.port }} }
          startupProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 5
            failureThreshold: {{ div .Values.startupSeconds 5 }}
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /alive, port: http }
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 4
