"""Which of a post's words are disputed, doubted or borne out."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from cutline_schemas.verdict import Evidence, Span, Verdict, WordsSource

Tone = Literal["disputed", "doubted", "supported", ""]
LEGEND: dict[Tone, str] = {
    "disputed": "Conflicts with the earlier use",
    "doubted": "Not seen in the photo",
    "supported": "Seen in the photo",
}


@dataclass(frozen=True)
class Piece:
    text: str
    tone: Tone = ""
    claims: tuple[int, ...] = ()
    """The evidence on these words, heaviest first, as indexes."""


@dataclass(frozen=True)
class Passage:
    source: WordsSource
    pieces: list[Piece]


def passages(verdict: Verdict, image: int) -> list[Passage]:
    """The post's text, then its other words, with the alt text of the photo `image`."""
    post = verdict.post
    quoted = [(item.source, item.quote) for item in verdict.evidence if item.quote]
    others: dict[WordsSource, str | None] = {
        "content_warning": post.content_warning,
        "link_title": post.link_title,
        "alt": post.images[image].alt if image < len(post.images) else None,
    }
    unquoted = [(source, text) for source, text in others.items() if source not in dict(quoted)]
    found = [Passage("text", _pieces(verdict, None))] if post.text.strip() else []
    found += [Passage(source, _pieces(verdict, quote)) for source, quote in dict.fromkeys(quoted)]
    return found + [Passage(source, [Piece(text)]) for source, text in unquoted if text]


def excerpt(verdict: Verdict, length: int = 150) -> list[Piece]:
    """A few lines of the post that hold its first accused words."""
    every = [passage.pieces for passage in passages(verdict, 0)] or [[]]
    pieces = next((each for each in every if any(map(_accused, each))), every[0])
    first = next((index for index, piece in enumerate(pieces) if _accused(piece)), 0)
    before = "".join(piece.text for piece in pieces[:first])
    if len(before) > length // 2:
        pieces = [Piece("…" + before[-length // 3 :].split(" ", 1)[-1]), *pieces[first:]]
    kept = []
    for piece in pieces:
        text = piece.text if len(piece.text) <= length else piece.text[:length] + "…"
        kept.append(Piece(text, piece.tone if _accused(piece) else ""))
        if (length := length - len(text)) < 0:
            break
    return kept


def _accused(piece: Piece) -> bool:
    return piece.tone in ("disputed", "doubted")


def _pieces(verdict: Verdict, quote: str | None) -> list[Piece]:
    """The passage, cut wherever the words of an item of evidence start or end."""
    text, evidence = quote or verdict.post.text, verdict.evidence
    ranges = {
        index: _ranges(item, len(text))
        for index, item in sorted(enumerate(evidence), key=lambda pair: -abs(pair[1].weight))
        if (item.quote or None) == quote
    }
    cuts = {min(max(at, 0), len(text)) for each in ranges.values() for span in each for at in span}
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *cuts})):
        over = [i for i, each in ranges.items() if any(a <= start and end <= b for a, b in each)]
        tone = _tone(verdict, [evidence[index] for index in over])
        pieces.append(Piece(text[start:end], tone, tuple(over)))
    return pieces


def _ranges(item: Evidence, length: int) -> list[Span]:
    if item.kind == "caption":
        return []
    if item.marks or item.span:
        return item.marks or [item.span or (0, 0)]
    return [(0, length)] if item.kind == "earlier_use" and item.answer == "no" else []


def _tone(verdict: Verdict, over: list[Evidence]) -> Tone:
    """The heaviest evidence sets it, and support never shows against a heavier accusation."""
    if verdict.basis in ("archive", "earlier_post"):
        conflicts = (item.kind == "earlier_use" and item.answer == "no" for item in over)
        return "disputed" if any(conflicts) else ""
    if not over or not over[0].weight:
        return ""
    heaviest = over[0]
    if heaviest.answer == "no":
        return "disputed" if heaviest.kind == "earlier_use" else "doubted"
    on_all = (e.weight for e in verdict.evidence if e.kind in ("caption", "earlier_use"))
    outweighed = abs(heaviest.weight) <= max(on_all, default=0)
    return "" if outweighed or heaviest.kind == "earlier_use" else "supported"
