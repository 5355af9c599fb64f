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
_SERVICE_CAPS = (20 << 20, 8 << 20, 2 << 20)
_BY_POLICY = (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG, KafkaError.INVALID_REQUEST)


def record_limit(settings: TopicSettings) -> int:
    """Room for the largest post as base64 inside its dead letter."""
    return settings.max_post_bytes * 4 // 3 + MEGABYTE


def ensure_topics(settings: TopicSettings, names: list[str]) -> None:
    missing = sorted(set(names) - set(existing_topics(settings)))
    if not missing:
        return
    admin, wanted = AdminClient(client_config(settings)), record_limit(settings)
    # A hosted service refuses a topic whose records may be larger than its own cap.
    for limit in (wanted, *(cap for cap in _SERVICE_CAPS if cap < wanted), None):
        asked = [_new_topic(settings, name, limit) for name in missing]
        refusals = {}
        for name, created in admin.create_topics(asked, request_timeout=30).items():
            try:
                created.result()
                log.info("created topic", topic=name, max_message_bytes=limit)
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    refusals[name] = error.args[0]
        if not (missing := list(refusals)):
            if limit != wanted:
                log.warning("the brokers cap a record's size, so send large photos by URL")
            return
        if any(refusal.code() not in _BY_POLICY for refusal in refusals.values()):
            break
    name, refusal = next(iter(refusals.items()))
    raise SetupError(f"Topic {name} is missing and was not created: {refusal.str()}")


def _new_topic(settings: TopicSettings, name: str, limit: int | None) -> NewTopic:
    config = {"cleanup.policy": "delete"} | ({"max.message.bytes": str(limit)} if limit else {})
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
