"""How a replayed outcome stands to the recorded one."""

from cutline_models.runtime.checkpoints import digest_of
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.replay_result import Status
from cutline_schemas.verdict import Pipeline, Verdict

TOLERANCE = 0.02
"""How far bf16 arithmetic may move a score between batchings and devices."""


def compare(
    recorded: Verdict | DeadLetter | None, replayed: Verdict | DeadLetter
) -> tuple[Status, list[str]]:
    if recorded is None:
        return "missing", ["no verdict or dead letter is recorded"]
    before, after = _outcome(recorded), _outcome(replayed)
    changes = [] if before == after else [f"outcome: {before} → {after}"]
    if isinstance(replayed, DeadLetter) and isinstance(recorded, Verdict):
        changes.append(replayed.message)
        if replayed.error in ("image_unavailable", "image_forbidden"):
            return "photo_gone", changes
        # The same code read these photos before, so other bytes must have come back.
        by_url = any(photo.url for photo in recorded.post.images)
        return "photo_changed" if by_url and replayed.error.startswith(
            "image"
        ) else "changed", changes
    if not (isinstance(recorded, Verdict) and isinstance(replayed, Verdict)):
        return "changed" if changes else "same", changes
    photos = zip(recorded.post.images, replayed.post.images, strict=False)
    if altered := [index for index, (old, new) in enumerate(photos) if old.sha256 != new.sha256]:
        return "photo_changed", changes + [f"images[{index}] has other bytes" for index in altered]
    if recorded.pipeline.fingerprint != replayed.pipeline.fingerprint:
        status: Status = "changed" if changes else "same"
        return status, changes + differences(recorded.pipeline, replayed.pipeline)
    # A score fades to 0.5 as a caption nears claiming nothing, so that edge is a threshold too.
    then, now = (0.5 if each.score is None else each.score for each in (recorded, replayed))
    if abs(then - now) > TOLERANCE:
        return "changed", [*changes, f"score: {then:.3f} → {now:.3f}"]
    return "borderline" if changes else "same", changes


def differences(old: Pipeline, new: Pipeline) -> list[str]:
    before, after = (each.model_dump(exclude={"fingerprint"}) for each in (old, new))
    return [
        f"{part}: {before[part]} → {after[part]}"
        for part in before
        if digest_of(str(before[part])) != digest_of(str(after[part]))
    ]


def _outcome(outcome: Verdict | DeadLetter) -> str:
    if isinstance(outcome, DeadLetter):
        return f"dead letter ({outcome.error})"
    return f"{outcome.verdict} ({outcome.reason})" if outcome.reason else outcome.verdict
