"""The configuration that every Kafka client shares, and the check that the brokers answer."""

import logging
from functools import cached_property
from time import monotonic
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient

from cutline_models.errors import SetupError, Unavailable
from cutline_streams.kafka.security import librdkafka_security
from cutline_streams.kafka.settings import KafkaSettings

_FINAL = (KafkaError._AUTHENTICATION, KafkaError._SSL)


def client_config(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap.servers": ",".join(settings.brokers),
        "client.id": "cutline",
        "logger": logging.getLogger("librdkafka"),
        **librdkafka_security(settings),
    }


def existing_topics(settings: KafkaSettings) -> dict[str, list[int]]:
    """Each topic's partitions. This is also the check that Kafka can be reached at all."""
    errors: list[KafkaError] = []
    deadline = monotonic() + settings.connect_timeout
    config: dict[str, Any] = {**client_config(settings), "error_cb": errors.append, "log_level": 0}
    try:
        admin = AdminClient(config)
    except KafkaException as error:
        raise SetupError(f"The Kafka settings cannot be used: {error.args[0].str()}") from None
    wait = 0.5
    while True:
        try:
            topics = admin.list_topics(timeout=max(0.1, min(wait, deadline - monotonic()))).topics
            return {name: sorted(topic.partitions) for name, topic in topics.items()}
        except KafkaException as error:
            admin.poll(0)
            wait *= 2
            # A refused password or certificate will not pass, so it does not wait out the time.
            final = [each for each in errors if each.code() in _FINAL]
            if final or monotonic() > deadline:
                what = "refused the connection" if final else "did not answer"
                why = (final or errors or error.args)[0].str()
                if not final:
                    why += ". Check the address, and if it wants TLS, a client certificate or SASL."
                raise SetupError(f"Kafka at {','.join(settings.brokers)} {what}: {why}") from None


class TopicIds:
    """Asks the brokers for topics' ids. A topic that is deleted and made again gets a new one."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._admin = AdminClient({**client_config(settings), "log_level": 0})
        self._timeout = settings.connect_timeout

    def of(self, topic: str) -> str | None:
        """None from brokers that give topics no ids, such as Kafka before 2.8. It may block."""
        self._admin.poll(0)  # This renews an OAuth token.
        try:
            if self._is_embedded:
                return None
            wanted = TopicCollection([topic])
            asked = self._admin.describe_topics(wanted, request_timeout=self._timeout)
            found = asked[topic].result().topic_id
        except KafkaException as error:
            if error.args[0].code() == KafkaError._UNSUPPORTED_FEATURE:
                return None
            raise Unavailable(f"topic {topic}: {error.args[0].str()}") from None
        known = found and (found.get_most_significant_bits() or found.get_least_significant_bits())
        return str(found) if known else None

    @cached_property
    def _is_embedded(self) -> bool:
        """The demo's broker, which is librdkafka's own, has no controller to ask."""
        cluster = self._admin.list_topics(timeout=self._timeout)
        return (cluster.cluster_id or "").startswith("mockCluster")
