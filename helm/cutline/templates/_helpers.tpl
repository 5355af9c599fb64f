{{- define "cutline.name" -}}
{{- ternary .Release.Name (printf "%s-cutline" .Release.Name) (contains "cutline" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{- define "cutline.selector" -}}
app.kubernetes.io/name: cutline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cutline.workerSelector" -}}
{{ include "cutline.selector" . }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "cutline.labels" -}}
{{ include "cutline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cutline.metadata" -}}
name: {{ include "cutline.name" . }}
labels:
  {{- include "cutline.labels" . | nindent 2 }}
{{- end }}

{{/* A value as a container gets it. Kubernetes would expand $(NAME) in it. */}}
{{- define "cutline.literal" -}}
{{- $text := . }}
{{- if kindIs "slice" . }}{{ $text = join "," . }}{{ else if not (kindIs "string" .) }}{{ $text = toJson . }}{{ end }}
{{- replace "$" "$$" $text | toJson }}
{{- end }}

{{/* The settings that the chart's own values decide. */}}
{{- define "cutline.ownSettings" -}}
{{- $v := .Values }}
{{- $tls := $v.kafka.tls }}
brokers: {{ toJson $v.kafka.brokers }}
group: {{ toJson $v.kafka.group }}
start: {{ toJson $v.kafka.start }}
shadow: {{ $v.shadow }}
tls: {{ $tls.enabled }}
tls_ca: {{ ternary "/tls/ca/ca.crt" "" (ne $tls.caSecret "") | toJson }}
tls_cert: {{ ternary "/tls/client/tls.crt" "" (ne $tls.clientSecret "") | toJson }}
tls_key: {{ ternary "/tls/client/tls.key" "" (ne $tls.clientSecret "") | toJson }}
sasl_mechanism: {{ toJson $v.kafka.sasl.mechanism }}
oauth_token_url: {{ toJson $v.kafka.sasl.tokenUrl }}
oauth_scope: {{ toJson $v.kafka.sasl.scope }}
oauth_extensions: {{ join "," $v.kafka.sasl.extensions | toJson }}
aws_region: {{ toJson $v.kafka.sasl.awsRegion }}
{{- range $role, $name := $v.topics.names }}
{{ snakecase $role }}_topic: {{ toJson $name }}
{{- end }}
partitions: {{ toJson $v.topics.partitions }}
replication: {{ toJson $v.topics.replication }}
retention_days: {{ toJson $v.topics.retentionDays }}
device: {{ ternary "cuda" "cpu" $v.gpu.enabled }}
drain_timeout: {{ toJson $v.drainSeconds }}
listen: ":{{ $v.monitoring.port }}"
cache_dir: /models/cutline
no_memory: {{ eq $v.memory.store "none" }}
memory: {{ ternary "/memory/cutline" "" (eq $v.memory.store "embedded") | toJson }}
memory_days: {{ toJson $v.memory.retentionDays }}
{{- end }}

{{/* The label of the pods that mount the embedded memory, and so share a node. */}}
{{- define "cutline.memoryLabel" -}}
cutline/memory: {{ .Release.Name | quote }}
{{- end }}

{{/*
A pod that runs one command. It takes root and args, and optionally:
  judges: it gets the GPU, the workers' nodes and resources, the model cache and the memory
  models, memory: it gets the model cache, or the photo memory
  resources; secret, whose keys become variables; settings, which override all others
  results, a claim; list, a ConfigMap
*/}}
{{- define "cutline.pod" -}}
{{- $v := .root.Values }}
{{- $judges := .judges | default false }}
{{- $gpu := and $judges $v.gpu.enabled }}
{{- $cache := $v.modelCache }}
{{- $models := or $judges .models }}
{{- $memory := or $judges .memory }}
{{- $embedded := and $memory (eq $v.memory.store "embedded") }}
{{- $isWorker := eq (first .args) "worker" }}
enableServiceLinks: false
automountServiceAccountToken: false
{{- with $v.serviceAccountName }}
serviceAccountName: {{ . | quote }}
{{- end }}
{{- if and $gpu $v.gpu.runtimeClassName }}
runtimeClassName: {{ $v.gpu.runtimeClassName | quote }}
{{- end }}
imagePullSecrets: [{{ range $v.image.pullSecrets }}{ name: {{ . | quote }} }, {{ end }}]
{{- $onGpuNode := and $v.gpu.enabled (or $judges (not (empty $embedded))) }}
tolerations: {{ concat $v.tolerations (ternary $v.gpu.tolerations list $onGpuNode) | default list | toJson }}
{{- if or $judges $embedded }}
nodeSelector: {{ toJson $v.nodeSelector }}
{{- $affinity := deepCopy $v.affinity }}
{{- if and $embedded (or (not $isWorker) $v.desk.enabled $v.sources.enabled) }}
{{- /* The memory's volume mounts on one node. Others join the worker, and a new worker joins them. */}}
{{- $labels := include (ternary "cutline.memoryLabel" "cutline.workerSelector" $isWorker) .root | fromYaml }}
{{- $beside := list (dict "labelSelector" (dict "matchLabels" $labels) "topologyKey" "kubernetes.io/hostname") }}
{{- $_ := set $affinity "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" $beside) }}
{{- end }}
affinity: {{ toJson $affinity }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
volumes:
  - { name: tmp, emptyDir: {} }
  {{- if $models }}
  - name: shm
    emptyDir: { medium: Memory, sizeLimit: {{ $v.sharedMemory | quote }} }
  - name: models
    {{- if $cache.existingClaim }}
    persistentVolumeClaim: { claimName: {{ $cache.existingClaim | quote }}, readOnly: {{ $cache.offline }} }
    {{- else }}
    emptyDir: { sizeLimit: {{ $cache.sizeLimit | quote }} }
    {{- end }}
  {{- end }}
  {{- if $embedded }}
  - name: memory
    persistentVolumeClaim: { claimName: {{ $v.memory.existingClaim | default (printf "%s-memory" (include "cutline.name" .root)) | quote }} }
  {{- end }}
  {{- with $v.kafka.tls.caSecret }}
  - name: ca
    secret: { secretName: {{ . | quote }}, items: [{ key: ca.crt, path: ca.crt }] }
  {{- end }}
  {{- with $v.kafka.tls.clientSecret }}
  - name: client
    secret: { secretName: {{ . | quote }}, defaultMode: 288 }
  {{- end }}
  {{- with .results }}
  - name: results
    persistentVolumeClaim: { claimName: {{ . | quote }} }
  {{- end }}
  {{- with .list }}
  - { name: list, configMap: { name: {{ . }} } }
  {{- end }}
  {{- range $v.extraVolumes }}
  - {{ toJson . }}
  {{- end }}
containers:
  - name: cutline
    image: "{{ $v.image.repository }}:{{ $v.image.tag | default .root.Chart.AppVersion }}"
    imagePullPolicy: {{ $v.image.pullPolicy }}
    command: [cutline]
    args: [{{ range .args }}{{ include "cutline.literal" . }}, {{ end }}]
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    {{- if $judges }}
    {{- $resources := deepCopy $v.resources }}
    {{- if $gpu }}
    {{- $_ := set $resources "limits" (merge (dict $v.gpu.resourceName 1) ($resources.limits | default dict)) }}
    {{- end }}
    resources: {{ toJson $resources }}
    {{- else if .resources }}
    resources: {{ toJson .resources }}
    {{- else }}
    resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { cpu: "1", memory: 256Mi } }
    {{- end }}
    envFrom: [{{ range append $v.envFromSecrets .secret | compact }}{ secretRef: { name: {{ . | quote }} } }, {{ end }}]
    env:
      - { name: HOME, value: /tmp }
      - { name: HF_HOME, value: /models/huggingface }
      - { name: HF_HUB_OFFLINE, value: {{ ternary "1" "0" $cache.offline | quote }} }
      {{- $settings := mergeOverwrite (dict "log_format" "json") $v.settings (include "cutline.ownSettings" .root | fromYaml) (.settings | default dict) }}
      {{- range $name, $value := $settings }}
      {{- if ne (toString $value) "" }}
      - { name: CUTLINE_{{ upper $name }}, value: {{ include "cutline.literal" $value }} }
      {{- end }}
      {{- end }}
      {{- with $secret := $v.kafka.sasl.secret }}
      {{- range list "username" "password" }}
      - name: CUTLINE_SASL_{{ upper . }}
        valueFrom: { secretKeyRef: { name: {{ $secret | quote }}, key: {{ . }} } }
      {{- end }}
      {{- end }}
      {{- if and $memory $v.memory.secret }}
      - name: CUTLINE_MEMORY
        valueFrom: { secretKeyRef: { name: {{ $v.memory.secret | quote }}, key: uri } }
      {{- end }}
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      {{- if $models }}
      - { name: shm, mountPath: /dev/shm }
      - { name: models, mountPath: /models, readOnly: {{ $cache.offline }} }
      {{- end }}
      {{- if $embedded }}
      - { name: memory, mountPath: /memory }
      {{- end }}
      {{- if $v.kafka.tls.caSecret }}
      - { name: ca, mountPath: /tls/ca, readOnly: true }
      {{- end }}
      {{- if $v.kafka.tls.clientSecret }}
      - { name: client, mountPath: /tls/client, readOnly: true }
      {{- end }}
      {{- if .results }}
      - { name: results, mountPath: /results }
      {{- end }}
      {{- if .list }}
      - { name: list, mountPath: /sources, readOnly: true }
      {{- end }}
      {{- range $v.extraVolumeMounts }}
      - {{ toJson . }}
      {{- end }}
{{- end }}

{{/* The container's port and probes. Takes root, port and its name. */}}
{{- define "cutline.probes" -}}
ports:
  - { name: {{ .name }}, containerPort: {{ .port }} }
# Not /ready: a memory's migration can take any time, and one that is killed starts again.
startupProbe:
  httpGet: { path: /alive, port: {{ .name }} }
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: {{ div .root.Values.startupSeconds 5 }}
readinessProbe:
  httpGet: { path: /ready, port: {{ .name }} }
  periodSeconds: 10
  timeoutSeconds: 5
livenessProbe:
  httpGet: { path: /alive, port: {{ .name }} }
  periodSeconds: 15
  timeoutSeconds: 5
  failureThreshold: 4
{{- end }}
