"""What the pages call the values in the events."""

from babel import Locale

from cutline_schemas.review import ReviewDecision
from cutline_schemas.verdict import Verdict
from cutline_streams.desk.cases import cited_use

BASES = {"archive": "Archive", "earlier_post": "Earlier post", "pixels": "Pixels"}
SOURCES = {
    "text": "Caption",
    "alt": "Alt text",
    "link_title": "Link card",
    "content_warning": "Content warning",
    "image": "Text in the image",
}
STANDINGS = {
    "post": "Posted earlier",
    "archive": "In the archive",
    "upheld": "Found out of context",
    "overturned": "Cleared by a moderator",
}
REASONS: dict[ReviewDecision, list[str]] = {
    "upheld": ["Wrong place", "Wrong date", "Wrong person or event"],
    "overturned": ["Caption is accurate", "Joke or satire", "Debunks the claim", "Not that photo"],
}
_HEADLINES = {
    "archive": "The post conflicts with a trusted caption",
    "earlier_post": "The photo is older than the post says",
    "pixels": "The photo does not show what the post says",
    "consistent": "Nothing speaks against the post",
    "inconclusive": "The post could not be settled",
}
_LANGUAGES = Locale("en").languages


def facet_name(facet: str, value: str) -> str:
    """A value of `Facets` in words.

    >>> facet_name("language", "es")
    'Spanish'
    """
    names = {"basis": BASES, "words": SOURCES, "language": _LANGUAGES}.get(facet, {})
    return str(names.get(value, value))


def repeats_upheld(verdict: Verdict) -> bool:
    use = cited_use(verdict)
    return bool(verdict.basis and use and use.standing == "upheld")


def headline(verdict: Verdict) -> str:
    if repeats_upheld(verdict):
        return "The post repeats a known false claim"
    return _HEADLINES.get(verdict.basis or verdict.verdict, _HEADLINES["pixels"])
