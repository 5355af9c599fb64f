"""Publishes each verdict, alert, retraction and dead letter to its topics."""

import asyncio

import structlog
from pydantic import BaseModel

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.moderation import DsaFacts, OspreyAction, OspreyRetraction
from cutline_schemas.review import Retraction
from cutline_schemas.verdict import Verdict
from cutline_streams import metrics
from cutline_streams.backoff import patiently
from cutline_streams.formats.inputs import Input
from cutline_streams.formats.schema_registry import Framing
from cutline_streams.kafka.publisher import Publisher, TooLarge, trace_headers
from cutline_streams.kafka.settings import KafkaSettings
from cutline_streams.pipeline.origin import Origin, stamp_of

log = structlog.get_logger()


class Delivery:
    def __init__(self, publisher: Publisher, settings: KafkaSettings) -> None:
        self._publisher = publisher
        self._settings = settings
        self._framing = Framing(settings)

    async def deliver(
        self, event: Input, outcome: Verdict | DeadLetter, may_alert: bool = True
    ) -> Verdict | DeadLetter:
        """Return what went out, once the broker has confirmed every output. Otherwise raise."""
        with metrics.COMPUTE.labels("publish").time():
            if isinstance(outcome, Verdict):
                try:
                    await self._verdict(event, outcome, may_alert)
                except TooLarge as error:
                    cause = BadInput("output_too_large", f"the verdict's {error}", outcome.post_id)
                    outcome = event.dead_letter(cause)
            if isinstance(outcome, DeadLetter):
                await self._dead_letter(event, outcome)
        metrics.count(outcome)
        return outcome

    async def retract(self, event: Input, retractions: list[Retraction]) -> None:
        async def retract(each: Retraction) -> None:
            await self._publish(self._settings.retractions_topic, each.post_id, each, event)
            if topic := self._settings.osprey_topic:
                await self._publish(topic, each.post_id, OspreyRetraction.of(each), event)
            metrics.RETRACTIONS.labels(each.cause).inc()

        await asyncio.gather(*map(retract, retractions))

    async def _verdict(self, event: Input, verdict: Verdict, may_alert: bool) -> None:
        settings = self._settings
        outputs: dict[str | None, BaseModel] = {settings.verdicts_topic: verdict}
        if verdict.verdict == "out_of_context" and may_alert and not settings.shadow:
            posted = stamp_of(event).at
            outputs[settings.alerts_topic] = verdict
            outputs[settings.osprey_topic] = OspreyAction.of(verdict, posted)
            outputs[settings.dsa_topic] = DsaFacts.of(verdict, posted)
        await asyncio.gather(
            *(self._publish(t, verdict.post_id, out, event) for t, out in outputs.items() if t)
        )

    async def _dead_letter(self, event: Input, letter: DeadLetter) -> None:
        log.warning("dead letter", post_id=letter.post_id, cause=letter.error, why=letter.message)
        topic = self._settings.dead_letters_topic
        for version in (letter, letter.model_copy(update={"original": None})):
            try:
                return await self._publish(topic, letter.post_id, version, event)
            except TooLarge as error:
                log.warning("dead letter is too large", post_id=letter.post_id, why=str(error))
        raise SetupError(f"Topic {topic} takes no dead letter; raise its max.message.bytes")

    async def _publish(self, topic: str, key: str | None, output: BaseModel, event: Input) -> None:
        framing = self._settings.output_framing
        if framing != "none" and isinstance(output, Verdict | DeadLetter | Retraction):
            value = await patiently(
                "schema_registry",
                lambda: asyncio.to_thread(self._framing.encode, output, topic, framing),
            )
        else:
            value = output.model_dump_json().encode()
        headers = list(trace_headers(event.headers))
        if isinstance(output, DeadLetter) and (origin := Origin.of(event)):
            headers.append(origin.header)
        await self._publisher.publish(topic, key, value, headers)
