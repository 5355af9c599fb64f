"""A verdict in words. Every sentence restates evidence, and quotes only the post itself."""

from collections.abc import Sequence

from cutline_schemas.verdict import Decision, Evidence, Reason

_UNCHECKED = {
    "no_image": "The post has no photo that shows anything.",
    "no_checkable_claim": "The caption makes no claim that a photo could bear out.",
    "unsupported_language": "The caption is not in English, so it was not checked.",
}
_LONGEST_QUOTE = 80


def explain(
    decision: Decision, reason: Reason | None, evidence: Sequence[Evidence], text: str, photos: int
) -> str:
    if reason in _UNCHECKED:
        return _UNCHECKED[reason]
    photo = (
        "The photo" if photos == 1 else f"Photo {evidence[0].image + 1}, the best fit of {photos},"
    )
    claims = [item for item in evidence if item.kind != "caption" and item.weight]
    if decision == "consistent":
        quotes = _quotes([item for item in claims if item.answer == "yes"], text)
        return f"{photo} fits the caption." + (f" It agrees best with {quotes}." if quotes else "")
    doubted = [item for item in claims if item.answer == "no"]
    if decision == "out_of_context":
        sentences = [f"{photo} does not fit the caption."]
    else:
        sentences = [f"{photo} fits the caption poorly, but not so poorly as to accuse the post."]
    if rivalled := next((item for item in doubted if item.rival), None):
        sentences.append(f"It looks like {rivalled.rival}, not {_quotes([rivalled], text)}.")
        doubted.remove(rivalled)
    if quotes := _quotes(doubted, text):
        sentences.append(f"It gives no support to {quotes}.")
    return " ".join(sentences)


def _quotes(evidence: Sequence[Evidence], text: str) -> str:
    """The words behind the strongest three claims that do not overlap."""
    spans: list[tuple[int, int]] = []
    for item in evidence:
        if item.span and item.span[1] - item.span[0] <= _LONGEST_QUOTE:
            start, end = item.span
            if all(end <= other[0] or other[1] <= start for other in spans):
                spans.append(item.span)
    quotes = [f"“{' '.join(text[start:end].split())}”" for start, end in spans[:3]]
    return " and ".join(filter(None, [", ".join(quotes[:-1]), *quotes[-1:]]))
