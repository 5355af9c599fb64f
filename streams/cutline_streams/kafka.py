"""Reaching the brokers, and the topics that Cutline needs."""

import logging
from typing import Any

import structlog
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from cutline_models.errors import SetupError
from cutline_streams.settings import MEGABYTE, KafkaSettings

log = structlog.get_logger()


def client_config(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap.servers": ",".join(settings.brokers),
        "client.id": "cutline",
        "logger": logging.getLogger("librdkafka"),
    }


def existing_topics(settings: KafkaSettings) -> dict[str, list[int]]:
    """Each topic's partitions. This is also the check that Kafka can be reached at all."""
    errors: list[KafkaError] = []
    admin = AdminClient({**client_config(settings), "error_cb": errors.append, "log_level": 0})
    try:
        topics = admin.list_topics(timeout=settings.connect_timeout).topics
    except KafkaException as error:
        admin.poll(0)
        why = errors[0].str() if errors else error.args[0].str()
        raise SetupError(f"Kafka at {','.join(settings.brokers)} did not answer: {why}") from None
    return {name: sorted(topic.partitions) for name, topic in topics.items()}


def record_limit(max_post_bytes: int) -> int:
    """Room for the largest post as base64 inside its dead letter."""
    return max_post_bytes * 4 // 3 + MEGABYTE


def ensure_topics(
    settings: KafkaSettings, names: list[str], partitions: int, max_post_bytes: int
) -> None:
    """Create those that are missing, with the broker's replication and retention."""
    existing = existing_topics(settings)
    wanted = []
    for name in sorted(set(names) - set(existing)):
        config = {"max.message.bytes": str(record_limit(max_post_bytes))}
        registry = name == settings.pipelines_topic
        config["cleanup.policy"] = "compact" if registry else "delete"
        wanted.append(NewTopic(name, 1 if registry else partitions, config=config))
    if not wanted:
        return
    admin = AdminClient(client_config(settings))
    for name, created in admin.create_topics(wanted, request_timeout=30).items():
        try:
            created.result()
            log.info("created topic", topic=name)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                why = error.args[0].str()
                raise SetupError(f"Topic {name} is missing and was not created: {why}") from None
