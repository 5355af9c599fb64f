# Kafka, PostgreSQL for the photo memory, and one CPU worker. From the host, Kafka is at 127.0.0.1:9092.
name: cutline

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
    image: pgvector/pgvector:0.8.1-pg18
    volumes: ["memory:/var/lib/postgresql"]
    # No port is published, so only the other services can reach it.
    environment: { POSTGRES_USER: cutline, POSTGRES_PASSWORD: cutline }
    shm_size: 1g
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "cutline"]
      interval: 5s

  worker:
    build:
      context: .
      args: { TORCH: cpu }
    depends_on:
      kafka: { condition: service_healthy }
      memory: { condition: service_healthy }
    environment:
      CUTLINE_BROKERS: kafka:19092
      CUTLINE_MEMORY: postgresql://cutline:cutline@memory/cutline
      CUTLINE_LISTEN: ":9464"
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["models:/models"]
    read_only: true
    tmpfs: [/tmp]
    init: true
    restart: unless-stopped
    stop_grace_period: 60s

volumes:
  kafka:
  memory:
  models:
