"""How a replayed outcome stands to the recorded one."""

from cutline_models.pixels import glance
from cutline_models.runtime.checkpoints import digest_of
from cutline_schemas.dead_letter import DeadLetter
from cutline_schemas.replay_result import Status
from cutline_schemas.verdict import Pipeline, Verdict

TOLERANCE = 0.02
"""How far rounding may move a score between batchings."""
TOLERANCE_ACROSS_PRECISIONS = 0.1
"""Between int8 and bf16, the largest move that was measured is 0.065."""

_PARTS = {
    "version": "Cutline's release",
    "memory": "the judge of earlier uses",
    "finder": "the model that finds photos again",
    "claim_encoder": "the claim encoder",
}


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
    if changes and isinstance(recorded, DeadLetter) and recorded.error == "image_unavailable":
        return "photo_changed", [*changes, "its photo could not be fetched at the time"]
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
    rounded = recorded.precision != replayed.precision
    moved = [f"score: {then:.3f} → {now:.3f}"] * (abs(then - now) > TOLERANCE)
    if rounded and (changes or moved):
        moved.append(f"precision: {recorded.precision} → {replayed.precision}")
    tolerance = TOLERANCE_ACROSS_PRECISIONS if rounded else TOLERANCE
    if abs(then - now) > tolerance:
        # Rounding decides whether a glance near its limit is followed by a full look.
        glanced = (v.score for v in (recorded, replayed) if v.verdict == "consistent" and v.score)
        at_limit = any(score > glance.FITS - tolerance for score in glanced)
        harmless = at_limit and not (recorded.basis or replayed.basis)
        return "borderline" if harmless else "changed", changes + moved
    return "borderline" if changes else "same", changes + moved


def differences(old: Pipeline, new: Pipeline) -> list[str]:
    before, after = (each.model_dump(exclude={"fingerprint", "rules"}) for each in (old, new))
    before["parser"] = before["parser"].removesuffix("/rules-1")
    parts = [
        f"{_PARTS.get(part, part)}: {before[part] or 'none'} → {after[part] or 'none'}"
        for part in before
        if digest_of(str(before[part])) != digest_of(str(after[part]))
    ]
    return parts + [f"the rules are not those of Cutline {old.version}, which recorded it"] * (
        old.rules != new.rules
    )


def _outcome(outcome: Verdict | DeadLetter) -> str:
    if isinstance(outcome, DeadLetter):
        return f"dead letter ({outcome.error})"
    return f"{outcome.verdict} ({outcome.reason})" if outcome.reason else outcome.verdict
