"""The topics that Cutline needs. One that exists is never changed."""

import structlog
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewTopic

from cutline_models.errors import SetupError
from cutline_streams.fields import MEGABYTE
from cutline_streams.kafka.client import client_config, existing_topics
from cutline_streams.kafka.settings import KafkaSettings, TopicSettings

log = structlog.get_logger()

DAY_MS = 86_400_000


def record_limit(settings: TopicSettings) -> int:
    """Room for the largest post as base64 inside its dead letter."""
    return settings.max_post_bytes * 4 // 3 + MEGABYTE


def ensure_topics(settings: TopicSettings, names: list[str]) -> None:
    missing = sorted(set(names) - set(existing_topics(settings)))
    if not missing:
        return
    admin = AdminClient(client_config(settings))
    wanted = [_new_topic(settings, name) for name in missing]
    for name, created in admin.create_topics(wanted, request_timeout=30).items():
        try:
            created.result()
            log.info("created topic", topic=name)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                why = error.args[0].str()
                raise SetupError(f"Topic {name} is missing and was not created: {why}") from None


def _new_topic(settings: TopicSettings, name: str) -> NewTopic:
    config = {"max.message.bytes": str(record_limit(settings)), "cleanup.policy": "delete"}
    partitions = settings.partitions
    if name in (settings.pipelines_topic, settings.progress_topic):
        partitions, config["cleanup.policy"] = 1, "compact"
        if name == settings.progress_topic:  # Only closed segments are compacted.
            config["segment.ms"] = str(DAY_MS // 4)
    elif settings.retention_days:
        config["retention.ms"] = str(round(settings.retention_days * DAY_MS))
    if settings.replication:
        config["min.insync.replicas"] = str(min(2, max(1, settings.replication - 1)))
    return NewTopic(name, partitions, settings.replication or -1, config=config)


def topic_configs(settings: KafkaSettings, names: list[str]) -> dict[str, dict[str, str]]:
    """Those that this client may not read are left out."""
    admin = AdminClient(client_config(settings))
    resources = [ConfigResource(ResourceType.TOPIC, name) for name in names]
    answers = (
        admin.describe_configs(resources, request_timeout=settings.connect_timeout) if names else {}
    )
    return {
        resource.name: {name: entry.value for name, entry in answer.result().items()}
        for resource, answer in answers.items()
        if not answer.exception()
    }


def refuse_compacted_outputs(settings: KafkaSettings) -> None:
    """Outputs are keyed by post, so compaction would erase all but a post's last outcome."""
    names = [settings.verdicts_topic, settings.dead_letters_topic]
    for name, config in topic_configs(settings, names).items():
        if "compact" in config["cleanup.policy"]:
            raise SetupError(
                f"Topic {name} is compacted, which erases the audit record; "
                "set its cleanup.policy to delete"
            )
