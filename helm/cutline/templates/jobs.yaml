{{- if .Values.topics.create }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "cutline.name" . }}-topics
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      # Not the release's labels: on an upgrade, the old NetworkPolicy may not know new brokers.
      labels: { app.kubernetes.io/name: cutline-topics }
    spec:
      restartPolicy: Never
      {{- include "cutline.pod" (dict "root" . "args" (list "topics")) | nindent 6 }}
{{- end }}
{{- if .Values.replay.enabled }}
{{- $run := toJson .Values.replay.args | sha256sum | trunc 8 }}
{{- $args := concat (list "replay" "--out" (printf "/results/replay-%s.jsonl" $run)) .Values.replay.args }}
{{- $pod := include "cutline.pod" (dict "root" . "args" $args "judges" true "results" .Values.replay.existingClaim) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so a changed pod is a new Job.
  name: {{ include "cutline.name" . }}-replay-{{ sha256sum $pod | trunc 8 }}
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
spec:
  backoffLimit: 6
  podFailurePolicy:
    rules:
      # These statuses are the audit's findings. Another run would find the same.
      - action: FailJob
        onExitCodes: { containerName: cutline, operator: In, values: [1, 3] }
  template:
    metadata:
      labels:
        {{- include "cutline.selector" . | nindent 8 }}
        app.kubernetes.io/component: replay
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      {{- $pod | nindent 6 }}
{{- end }}
