"""Every Prometheus metric."""

from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from cutline_schemas.dead_letter import Cause, DeadLetter
from cutline_schemas.review import RetractionCause
from cutline_schemas.verdict import Basis, Reason, Verdict

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_SCORES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_SIZES = tuple(2**power for power in range(10))


def _counter(name: str, text: str, *labels: str) -> Counter:
    return Counter(f"cutline_{name}", text, labels, registry=REGISTRY)


def _gauge(name: str, text: str, *labels: str) -> Gauge:
    return Gauge(f"cutline_{name}", text, labels, registry=REGISTRY)


def _histogram(name: str, text: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"cutline_{name}", text, labels, buckets=buckets, registry=REGISTRY)


EVENTS = _counter("events", "Records of the posts and reviews topics that are finished.", "outcome")
VERDICTS = _counter("verdicts", "Verdicts that the broker has confirmed.", "verdict", "reason")
DEAD_LETTERS = _counter("dead_letters", "Dead letters that the broker has confirmed.", "cause")
ALERTS = _counter("alerts", "Verdicts that accuse, by what they rest on.", "basis")
REVIEWS = _counter("reviews", "Moderators' decisions, by their alert's basis.", "decision", "basis")
RETRACTIONS = _counter("retractions", "Retractions that the broker has confirmed.", "cause")
SCORE = _histogram("score", "The scores of checked posts.", _SCORES)
BATCH = _histogram("batch_posts", "Posts in a micro-batch.", _SIZES, "stage")
QUEUE = _histogram(
    "queue_seconds", "How long a post waits for its batch to start.", _SECONDS, "stage"
)
COMPUTE = _histogram(
    "compute_seconds", "How long a batch takes; for fetch and publish, a post.", _SECONDS, "stage"
)
LAG = _gauge("lag_posts", "The group's unfinished records. Each worker reports all.", "partition")
EXPIRED = _gauge("expired_posts", "Offsets that retention removed before they were judged.")
WAITING = _gauge("waiting_posts", "Work that waits for a failing dependency.", "dependency")
POSTPONED = _gauge("postponed_posts", "Posts put aside until their photos' hosts are back.")
RECREATED = _counter("recreated_topics", "Times that an input topic was deleted and made again.")
GPU_MEMORY = _gauge("gpu_memory_bytes", "The GPU's memory. Zero on a CPU.", "state")
READY = _gauge("ready", "1 while the models are warm.")

# A series that first appears at 1 has no rate, so each starts at 0.
for _cause in get_args(Cause):
    DEAD_LETTERS.labels(_cause)
for _labels in [
    ("out_of_context", ""),
    ("consistent", ""),
    *(("inconclusive", r) for r in get_args(Reason)),
]:
    VERDICTS.labels(*_labels)
for _basis in get_args(Basis):
    ALERTS.labels(_basis)
    for _decision in ("upheld", "overturned"):
        REVIEWS.labels(_decision, _basis)
for _cause in get_args(RetractionCause):
    RETRACTIONS.labels(_cause)
for _dependency in "kafka memory own_host image_hosts photo_store schema_registry models".split():
    WAITING.labels(_dependency)


def count(outcome: Verdict | DeadLetter) -> None:
    if isinstance(outcome, DeadLetter):
        DEAD_LETTERS.labels(outcome.error).inc()
        return
    VERDICTS.labels(outcome.verdict, outcome.reason or "").inc()
    if outcome.basis:
        ALERTS.labels(outcome.basis).inc()
    if outcome.score is not None:
        SCORE.observe(outcome.score)
