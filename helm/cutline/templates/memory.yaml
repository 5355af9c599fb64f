{{- if and (eq .Values.memory.store "embedded") (not .Values.memory.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "cutline.name" . }}-memory
  labels:
    {{- include "cutline.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.memory.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.memory.size | quote }} }
{{- end }}
