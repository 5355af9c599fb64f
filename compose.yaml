# Kafka, PostgreSQL for the photo memory, and one CPU worker. From the host, Kafka is at 127.0.0.1:9092.
# The profiles desk, bluesky, mastodon, forward and sources add the other commands.
# A variable with no value here comes from your shell, or from a .env file.
name: cutline

x-cutline: &cutline
  build:
    context: .
    args: { TORCH: cpu }
  depends_on:
    kafka: { condition: service_healthy }
    memory: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  init: true
  restart: unless-stopped
  stop_grace_period: 60s

x-settings: &settings
  CUTLINE_BROKERS: kafka:19092
  CUTLINE_MEMORY: postgresql://cutline:cutline@memory/cutline
  CUTLINE_LISTEN: ":9464"
  CUTLINE_OWN_HOSTS:

services:
  kafka:
    image: apache/kafka:4.2.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-topics.sh", "--bootstrap-server", "kafka:19092", "--list"]
      interval: 10s
      timeout: 20s
      retries: 12

  memory:
    image: pgvector/pgvector:0.8.4-pg18
    volumes: ["memory:/var/lib/postgresql"]
    # No port is published, so only the other services can reach it.
    environment: { POSTGRES_USER: cutline, POSTGRES_PASSWORD: cutline }
    shm_size: 1g
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "cutline"]
      interval: 5s

  worker:
    <<: *cutline
    environment:
      <<: *settings
      CUTLINE_TRUSTED_AUTHORS:
      CUTLINE_FACT_CHECK_KEY:
      CUTLINE_TINEYE_KEY:
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["models:/models"]

  desk:
    <<: *cutline
    profiles: [desk]
    command: desk
    environment:
      <<: *settings
      CUTLINE_LISTEN: ":8470"
      CUTLINE_DESK_TOKEN:
    ports: ["127.0.0.1:8470:8470"]

  follow-bluesky:
    <<: *cutline
    profiles: [bluesky]
    command: follow jetstream
    environment:
      <<: *settings
      CUTLINE_JETSTREAM_URL:

  follow-mastodon:
    <<: *cutline
    profiles: [mastodon]
    command: follow mastodon
    environment:
      <<: *settings
      CUTLINE_MASTODON_URL:
      CUTLINE_MASTODON_TOKEN:
      CUTLINE_MASTODON_TIMELINE:

  forward:
    <<: *cutline
    profiles: [forward]
    command: forward ${FORWARD_TO:-webhook}
    environment:
      <<: *settings
      CUTLINE_WEBHOOK_URL:
      CUTLINE_WEBHOOK_SECRET:
      CUTLINE_SLACK_URL:
      CUTLINE_OZONE_URL:
      CUTLINE_OZONE_DID:
      CUTLINE_OZONE_PASSWORD:
      CUTLINE_MASTODON_URL:
      CUTLINE_MASTODON_TOKEN:
      CUTLINE_DESK_URL:
      CUTLINE_FOLD_SECONDS:
      CUTLINE_INCLUDE_PRIVATE:

  sources:
    <<: *cutline
    profiles: [sources]
    command: memory follow
    environment: *settings
    volumes: ["models:/models"]

volumes:
  kafka:
  memory:
  models:
