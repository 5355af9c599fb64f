"""Where each outcome goes."""

import asyncio

import structlog

from cutline_models.errors import BadInput, SetupError
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.verdict import Verdict
from cutline_streams.inputs import Input
from cutline_streams.publisher import Publisher, TooLarge
from cutline_streams.settings import KafkaSettings

log = structlog.get_logger()


class Delivery:
    def __init__(self, publisher: Publisher, settings: KafkaSettings) -> None:
        self._publisher = publisher
        self._settings = settings

    async def deliver(self, event: Input, outcome: Verdict | DeadLetter) -> None:
        """Return once the broker has confirmed every output of the event. Otherwise raise."""
        if isinstance(outcome, Verdict):
            try:
                return await self._verdict(outcome)
            except TooLarge as error:
                too_large = BadInput("output_too_large", f"the verdict's {error}")
                outcome = event.dead_letter(too_large, outcome.post_id)
        return await self._dead_letter(outcome)

    async def _verdict(self, verdict: Verdict) -> None:
        topics = [self._settings.verdicts_topic]
        if verdict.verdict == "out_of_context":
            topics.append(self._settings.alerts_topic)
        value = verdict.model_dump_json().encode()
        await asyncio.gather(*(self._publisher.publish(t, verdict.post_id, value) for t in topics))

    async def _dead_letter(self, letter: DeadLetter) -> None:
        log.warning("dead letter", post_id=letter.post_id, cause=letter.error, why=letter.message)
        for version in (letter, letter.model_copy(update={"original": None})):
            value = (await asyncio.to_thread(version.model_dump_json)).encode()
            try:
                topic = self._settings.dead_letters_topic
                return await self._publisher.publish(topic, letter.post_id, value)
            except TooLarge as error:
                log.warning("dead letter is too large", post_id=letter.post_id, why=str(error))
        raise SetupError(f"Topic {topic} takes no dead letter; raise its max.message.bytes")
