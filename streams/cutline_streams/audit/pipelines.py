"""Records each pipeline on Kafka, so that an audit can run it again by its fingerprint."""

import structlog

from cutline_models.detector import Detector
from cutline_models.errors import SetupError
from cutline_models.pixels.ranker.ranker import Ranker
from cutline_models.runtime.checkpoints import digest_of, name_of
from cutline_models.settings import DetectorSettings
from cutline_schemas.pipeline_record import PipelineRecord
from cutline_streams.audit.comparison import differences
from cutline_streams.kafka.publisher import Publisher, TooLarge
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import KafkaSettings

log = structlog.get_logger()


async def record_pipeline(
    publisher: Publisher, settings: KafkaSettings, detector: Detector
) -> None:
    record = PipelineRecord(pipeline=detector.pipeline, ranker=detector.ranker.to_bytes())
    value = record.model_dump_json().encode()
    try:
        await publisher.publish(settings.pipelines_topic, record.pipeline.fingerprint, value)
    except TooLarge as error:
        raise SetupError(f"The pipeline's {error}; raise its max.message.bytes") from None


def recorded_pipelines(settings: KafkaSettings) -> dict[str, PipelineRecord]:
    with TopicReader(settings, settings.pipelines_topic) as reader:
        values = (message.value() for message in reader.everything())
        records = (PipelineRecord.model_validate_json(value) for value in values if value)
        return {record.pipeline.fingerprint: record for record in records}


def find_pipeline(settings: KafkaSettings, fingerprint: str) -> PipelineRecord:
    records = recorded_pipelines(settings)
    if fingerprint not in records:
        known = ", ".join(records) or "none"
        raise SetupError(f"No pipeline has the fingerprint {fingerprint}. Recorded: {known}")
    return records[fingerprint]


def restore_pipeline(
    kafka: KafkaSettings, settings: DetectorSettings, fingerprint: str
) -> Detector:
    """The recorded ranker, threshold and parser, with the models that the record names.

    A model that was loaded from a folder has to be given again.
    """
    record = find_pipeline(kafka, fingerprint)
    old = record.pipeline
    restored: dict[str, object] = {"parser": name_of(old.parser)}
    restored["no_memory"] = old.memory is None
    if old.claim_encoder is None:
        restored["claim_encoder"] = "exact"
    if "backbone" not in settings.model_fields_set:
        restored["backbone"] = name_of(old.backbone)
    if digest_of(old.answerer) == digest_of(old.backbone):
        restored["answerer"] = None
    elif not settings.answerer:
        restored["answerer"] = name_of(old.answerer)
    # Its threshold is wanted as it was, also under later claim rules.
    ranker = Ranker.from_bytes(record.ranker).made_for(None)
    given = old.threshold != ranker.card.calibration.threshold
    restored["threshold"] = old.threshold if given else None
    detector = Detector(settings.model_copy(update=restored), ranker)
    if changes := differences(old, detector.pipeline):
        log.warning(f"install Cutline {old.version} to run that very pipeline", differs=changes)
    return detector
