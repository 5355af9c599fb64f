"""Checks of a deployment. None of them writes to a topic or joins a group."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from confluent_kafka import KafkaException
from confluent_kafka._model import TopicCollection
from confluent_kafka.admin import AclOperation, AdminClient

from cutline_models import probes
from cutline_models.detector import Detector
from cutline_models.errors import BadInput, SetupError, Unavailable
from cutline_models.memory.opening import Outdated, admit, connect
from cutline_models.memory.stats import has_trusted
from cutline_schemas.post import Image, Post
from cutline_streams.fetch.photo_store import PhotoStore
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.schema_registry import Framing, outages
from cutline_streams.kafka.client import client_config, existing_topics
from cutline_streams.kafka.group import backlog
from cutline_streams.kafka.topics import (
    DAY_MS,
    record_limit,
    refuse_compacted_outputs,
    topic_configs,
)
from cutline_streams.pipeline.runner import Runner
from cutline_streams.worker.settings import WorkerSettings


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "FAILED"]
    text: str


async def examine(
    settings: WorkerSettings, detector: Callable[[], Detector]
) -> AsyncIterator[Finding]:
    try:
        for finding in _kafka(settings):
            yield finding
    except SetupError as error:
        yield Finding("FAILED", str(error))
    if settings.schema_registry:
        try:
            with outages():
                Framing(settings).client.get_subjects()
            yield Finding("ok", "The Schema Registry answers")
        except Unavailable as error:
            yield Finding("FAILED", f"The Schema Registry does not answer: {error}")
    if settings.photo_store:
        try:
            await PhotoStore(settings.photo_store).check()
            yield Finding("ok", "The photo store can be written")
        except (SetupError, Unavailable) as error:
            yield Finding("FAILED", f"The photo store cannot be written: {error}")
    try:
        made = detector()
        if made.remembers:
            yield await _memory(settings, made)
        alone = settings.model_copy(update={"photo_store": None, "memory": None})
        async with Runner(made, alone) as runner:
            post = Post(id="doctor", text=probes.CAPTION, images=[Image(data=probes.photo())])
            verdict = await runner.verdict(post, Input(b""))
            device = runner.models.device.name
        yield Finding(
            "ok",
            f"Pipeline {verdict.pipeline.fingerprint} judged a post on: {device}",
        )
    except (SetupError, BadInput) as error:
        yield Finding("FAILED", str(error))


async def _memory(settings: WorkerSettings, detector: Detector) -> Finding:
    try:
        detector.fetch_judge()
        with (
            closing(connect(settings.memory_location, read_only=True)) as database,
            database.transaction(),
        ):
            exists = admit(database, create=False)
            trusted = exists and has_trusted(database)
    except Outdated:
        return Finding("ok", "The photo memory has an earlier format, and a worker will migrate it")
    except Unavailable as error:
        return Finding("FAILED", f"The photo memory does not answer: {error}")
    except SetupError as error:
        return Finding("FAILED", str(error))
    state = "answers" if exists else "will be made by the first worker"
    if trusted or settings.trusted_authors:
        return Finding("ok", f"The photo memory {state}")
    return Finding(
        "warning",
        f"The photo memory {state}, but has nothing trusted, so few real lies will be caught: "
        "run `cutline memory import`, or set --trusted-authors",
    )


def _kafka(settings: WorkerSettings) -> Iterator[Finding]:
    existing = existing_topics(settings)
    yield Finding("ok", f"Kafka answers at {','.join(settings.brokers)}")
    for name in settings.topics:
        if name not in existing:
            yield Finding("FAILED", f"Topic {name} is missing or hidden: run `cutline topics`")
    present = [name for name in settings.topics if name in existing]
    yield from _permissions(settings, present)
    yield from _configs(settings, present)
    refuse_compacted_outputs(settings)
    if settings.posts_topic in existing:
        found = backlog(settings)
        yield Finding("ok", f"Group {settings.group} is {sum(found.lag.values()):,} posts behind")
        if found.expired:
            yield Finding(
                "FAILED", f"Retention removed {found.expired:,} posts that were not judged"
            )


def _permissions(settings: WorkerSettings, topics: list[str]) -> Iterator[Finding]:
    admin = AdminClient(client_config(settings))
    options: dict[str, Any] = {
        "include_authorized_operations": True,
        "request_timeout": settings.connect_timeout,
    }
    answers = admin.describe_topics(TopicCollection(topics), **options) if topics else {}
    inputs = settings.posts_topic, settings.reviews_topic
    for name, answer in answers.items():
        needed = AclOperation.READ if name in inputs else AclOperation.WRITE
        try:
            topic = answer.result()
        except KafkaException as error:
            yield Finding("FAILED", f"Topic {name}: {error.args[0].str()}")
            continue
        if needed in (topic.authorized_operations or []):
            shape = (
                f"partitions: {len(topic.partitions)}, copies: {len(topic.partitions[0].replicas)}"
            )
            text = f"Topic {name} allows {needed.name}; {shape}"
            yield Finding("ok", text)
        else:
            yield Finding("FAILED", f"Topic {name} does not allow this client to {needed.name}")
    (answer,) = admin.describe_consumer_groups([settings.group], **options).values()
    # Kafka lists no operations for a group that has not run yet. Its offsets are read further on.
    allowed = None if answer.exception() else answer.result().authorized_operations
    if allowed and AclOperation.READ not in allowed:
        yield Finding("FAILED", f"Group {settings.group} does not allow this client to READ")


def _configs(settings: WorkerSettings, topics: list[str]) -> Iterator[Finding]:
    configs = topic_configs(settings, topics)
    letters = configs.get(settings.dead_letters_topic)
    if letters and int(letters["max.message.bytes"]) < record_limit(settings):
        yield Finding(
            "warning",
            "The largest posts will not fit in their dead letters: raise max.message.bytes",
        )
    kept = [configs.get(name) for name in (settings.posts_topic, settings.verdicts_topic)]
    if not all(kept):
        yield Finding("warning", "The retention could not be read")
        return
    limits = [ms for config in kept if config and (ms := int(config["retention.ms"])) >= 0]
    window = f"{min(limits) / DAY_MS:g} days" if limits else "ever"
    capped = any(config and int(config["retention.bytes"]) >= 0 for config in kept)
    yield Finding(
        "ok",
        f"Posts can be audited for {window}" + capped * ", or until retention.bytes is reached",
    )
