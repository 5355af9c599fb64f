image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One worker a GPU. Ignored with autoscaling.
replicas: 1
# How many workers an upgrade replaces at a time. Use 100% for one that migrates the photo memory.
maxUnavailable: 1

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
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
    mechanism: ""
    # A Secret with username and password. For OAUTHBEARER: the client's id and secret.
    secret: ""
    tokenUrl: ""
    scope: ""
    # For OAUTHBEARER, as NAME=VALUE. Confluent Cloud wants logicalCluster and identityPoolId.
    extensions: []
    # For AWS_MSK_IAM, which takes no secret: give the role to serviceAccountName.
    awsRegion: ""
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
    progress: progress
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

# Any other setting, by its name in the manual with underscores, such as own_hosts or
# trusted_authors. Every pod gets them. A secret one goes in a Secret instead.
settings: {}
# Secrets whose keys become variables in every pod, such as AWS_ACCESS_KEY_ID or
# CUTLINE_SCHEMA_REGISTRY_LOGIN. Each `secret` below works the same way, for its own pods only.
envFromSecrets: []

lookups:
  # For the workers: CUTLINE_FACT_CHECK_KEY, CUTLINE_TINEYE_KEY or both.
  secret: ""

# The moderators' review queue, behind your login proxy.
desk:
  enabled: false
  # Required: the header in which the proxy names the moderator, such as X-Forwarded-Email.
  userHeader: ""
  # Required with the NetworkPolicy: the proxy's pods, as its peers. No others reach the desk.
  proxyFrom: []
  # CUTLINE_DESK_TOKEN. Set it too if your cluster does not enforce NetworkPolicies.
  secret: ""
  port: 8470
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 2Gi }

# Puts platforms' streams on the posts topic.
follow:
  # jetstream, with settings.jetstream_url; mastodon, with settings.mastodon_url; or both.
  platforms: []
  # CUTLINE_MASTODON_TOKEN
  secret: ""
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }

# Sends alerts and retractions on. It does not run in shadow.
forward:
  # Any of webhook, slack, ozone and mastodon.
  destinations: []
  # As needed: CUTLINE_WEBHOOK_URL, CUTLINE_WEBHOOK_SECRET, CUTLINE_SLACK_URL,
  # CUTLINE_OZONE_PASSWORD and CUTLINE_MASTODON_TOKEN.
  secret: ""
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }

# Runs `cutline memory follow`, which fills the photo memory from feeds.
sources:
  enabled: false
  # The lines of its list. Default: the example list of public news and fact-check feeds.
  list: []
  # The variables that the lines name as ${NAME}.
  secret: ""
  resources:
    requests: { cpu: 500m, memory: 2Gi, ephemeral-storage: 4Gi }
    limits: { cpu: "2", memory: 4Gi }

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
# Seconds for a pod to answer its first probe. Loading models and migrating the memory come after.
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
  # Rules for whatever else is private: an image host, an object store, a schema registry, a token
  # endpoint, a feed, or a server to follow or forward to.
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
