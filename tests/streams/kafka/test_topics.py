from concurrent.futures import Future

import pytest
from confluent_kafka import KafkaError, KafkaException

from cutline_models.errors import SetupError
from cutline_streams.kafka import topics


def capped(cap, code):
    """A real admin client, behind a policy as a hosted service has one."""

    class Admin(topics.AdminClient):
        def create_topics(self, asked, **options):
            if int(asked[0].config.get("max.message.bytes", 0)) <= cap:
                return super().create_topics(asked, **options)
            refusal = Future()
            refusal.set_exception(KafkaException(KafkaError(code, "not allowed here")))
            return {each.topic: refusal for each in asked}

    return Admin


@pytest.mark.parametrize(("cap", "made"), [(8 << 20, 8 << 20), (1 << 20, 1_048_588)])
def test_a_topic_is_created_with_the_largest_records_that_the_service_allows(
    cluster, monkeypatch, cap, made
):
    monkeypatch.setattr(topics, "AdminClient", capped(cap, KafkaError.POLICY_VIOLATION))
    name = cluster.topic("posts")
    topics.ensure_topics(cluster.settings, [name])
    cluster.produce([b"{}"])  # By now the broker knows the topic.
    assert topics.topic_configs(cluster.settings, [name])[name]["max.message.bytes"] == str(made)


def test_a_refusal_for_another_reason_is_reported(cluster, monkeypatch):
    monkeypatch.setattr(topics, "AdminClient", capped(0, KafkaError.TOPIC_AUTHORIZATION_FAILED))
    with pytest.raises(SetupError, match="was not created: not allowed here"):
        cluster.create_all()
