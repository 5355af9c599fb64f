"""A verdict in words. Every sentence restates evidence, and quotes only the post itself."""

from collections.abc import Iterable, Sequence

from cutline_models.claims.claim import Claim
from cutline_schemas.verdict import Decision, Evidence, Reason, Span

UNCHECKED: dict[Reason, str] = {
    "no_image": "The post has no photo that shows anything.",
    "no_checkable_claim": "The caption reports nothing that a photo could bear out.",
    "unsupported_language": "The caption is not in English, so it was not checked against the "
    "photo's pixels.",
}
RESTRAINED = "The caption may be a joke or an advert, or the picture a logo, and no report."
_LONGEST_QUOTE = 80


def explain(
    decision: Decision,
    evidence: Sequence[Evidence],
    unverified: Sequence[Claim],
    text: str,
    photos: int,
) -> str:
    photo = (
        "The photo" if photos == 1 else f"Photo {evidence[0].image + 1}, the best fit of {photos},"
    )
    claims = [item for item in evidence if item.kind != "caption" and item.weight]
    if decision == "consistent":
        borne_out = [item.span for item in claims if item.answer == "yes"]
        sentences = [f"{photo} fits the caption."]
        if quotes := _quotes(borne_out, text):
            sentences.append(f"It agrees best with {_listed(quotes)}.")
        return " ".join([*sentences, _not_verified(unverified, borne_out, text)])
    doubted = [item for item in claims if item.answer == "no"]
    if decision == "out_of_context":
        sentences = [f"{photo} does not fit the caption."]
    else:
        sentences = [f"{photo} fits the caption poorly, but the post is not accused."]
    rivalled = next((item for item in doubted if item.rival), None)
    if rivalled and (quotes := _quotes([rivalled.span], text)):
        sentences.append(f"It looks like {rivalled.rival}, not {quotes[0]}.")
        doubted.remove(rivalled)
    if quotes := _quotes([item.span for item in doubted], text):
        sentences.append(f"It gives no support to {_listed(quotes)}.")
    return " ".join(sentences)


def _not_verified(claims: Sequence[Claim], borne_out: list[Span | None], text: str) -> str:
    """The place and the date always, since a plausible photo says nothing of either."""
    parts = []
    for topic, name in (("place", "the place"), ("time", "the date")):
        stated = (c.span for c in claims if c.kind == "spatial_temporal" and topic in c.names)
        quotes = _quotes(stated, text)
        parts.append(f"{name} ({', '.join(quotes)})" if quotes else name)
    things = [c for c in claims if c.kind == "object" and c.span not in borne_out]
    things.sort(key=lambda claim: not claim.names)
    return f"Not verified: {_listed(parts + _quotes([claim.span for claim in things], text))}."


def _quotes(candidates: Iterable[Span | None], text: str) -> list[str]:
    """The words of the first three spans that do not overlap."""
    spans: list[Span] = []
    for start, end in filter(None, candidates):
        apart = all(end <= other[0] or other[1] <= start for other in spans)
        if apart and end - start <= _LONGEST_QUOTE:
            spans.append((start, end))
    return [f"“{' '.join(text[start:end].split())}”" for start, end in spans[:3]]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
