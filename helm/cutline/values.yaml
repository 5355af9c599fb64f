image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One worker a GPU. Ignored with autoscaling.
replicas: 1

kafka:
  # Required: a list of HOST:PORT.
  brokers: []
  group: cutline
  # Where a new group starts: earliest, latest or a time.
  start: earliest
  tls:
    enabled: false
    # A Secret with ca.crt, if the brokers' authority is not a public one.
    caSecret: ""
    # A Secret with tls.crt and tls.key, for mutual TLS.
    clientSecret: ""
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    # A Secret with username and password. For OAUTHBEARER: the client's id and secret.
    secret: ""
    tokenUrl: ""
    scope: ""
    # Allows SASL without TLS.
    allowPlaintext: false

topics:
  # Runs a job that creates those that are missing. It never changes one that exists.
  create: true
  # The posts topic's partitions cap the workers, also where it exists already.
  partitions: 12
  replication: 3
  # Posts can be replayed and audited for this long.
  retentionDays: 30
  names:
    posts: posts
    verdicts: verdicts
    alerts: alerts
    deadLetters: dead-letters
    pipelines: pipelines
    reviews: reviews
    retractions: retractions
    # Optional copies of each alert, in other formats.
    osprey: ""
    dsa: ""

memory:
  # embedded keeps the photo memory on a volume, for one worker. postgresql shares it among all.
  # none judges by the pixels alone.
  store: embedded
  # Days for which a post is remembered. Archives stay.
  retentionDays: 365
  # For embedded: a claim of your own, or else the size and class of one that outlives the release.
  existingClaim: ""
  size: 20Gi
  storageClass: ""
  # For postgresql: a Secret whose uri is postgresql://USER:PASSWORD@HOST/DATABASE, and its port.
  secret: ""
  port: 5432

# Judge live traffic under a group of its own, and publish no alerts.
shadow: false

# Any other setting, by its name in the manual with underscores, such as own_hosts or input_format.
settings: {}
# Secrets whose keys become variables, such as AWS_ACCESS_KEY_ID or CUTLINE_SCHEMA_REGISTRY_LOGIN.
envFromSecrets: []

gpu:
  enabled: true
  resourceName: nvidia.com/gpu
  runtimeClassName: ""
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
sharedMemory: 1Gi

resources:
  requests: { cpu: "8", memory: 12Gi }
  # The worker starts processes to suit its CPU limit.
  limits: { cpu: "8", memory: 12Gi }

modelCache:
  # Without a claim, each new pod downloads the models.
  existingClaim: ""
  # The claim has been filled by `cutline models`: it is mounted read-only, and no hub is asked.
  offline: false
  sizeLimit: 12Gi

# Seconds to finish the posts in hand. The grace period must be at least 20 more.
drainSeconds: 25
terminationGracePeriodSeconds: 60
# Seconds for a first start, downloads included.
startupSeconds: 900

disruptionBudget:
  enabled: true

# Needs KEDA.
autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 4
  lagPerWorker: 2000

monitoring:
  port: 9464
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  labels: {}

networkPolicy:
  enabled: true
  # Who may read the metrics. Default: any pod in the cluster.
  metricsFrom:
    - namespaceSelector: {}
  # Where the brokers are. Default: anywhere, on the ports of kafka.brokers and kafkaPorts.
  kafkaTo: []
  kafkaPorts: []
  # Where PostgreSQL is. Default: anywhere, on memory.port.
  memoryTo: []
  # Rules for private image hosts, an object store, a schema registry or a token endpoint.
  extraEgress: []

# A Job that runs `cutline replay` once for each distinct `args`.
replay:
  enabled: false
  args: []
  # Required: keeps the results, so that a restarted pod resumes.
  existingClaim: ""

serviceAccountName: ""
podAnnotations: {}
nodeSelector: {}
affinity: {}
tolerations: []
extraVolumes: []
extraVolumeMounts: []
