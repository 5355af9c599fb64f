"""Search that ignores case, accents, fancy letters and the style of quotes and dashes."""

import unicodedata
from collections.abc import Iterable

from cutline_schemas.verdict import Verdict

MOST_TERMS = 8


class _Plain(dict[int, str]):
    """A table for `str.translate` that fills itself, and drops marks and invisible characters."""

    def __missing__(self, code: int) -> str:
        self[code] = "" if unicodedata.category(chr(code)) in ("Mn", "Cf") else chr(code)
        return self[code]


SPELLINGS = dict(zip("’‘ʼ“”„–—‐øłđı", "'''\"\"\"---oldi", strict=True))
"""Characters that Unicode does not reduce to what people type for them."""
_PLAIN = _Plain({ord(fancy): plain for fancy, plain in SPELLINGS.items()})


def fold(text: str) -> str:
    """The form in which texts and queries are compared.

    >>> fold("L’Été à ŁÓDŹ")
    "l'ete a lodz"
    """
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)


def terms(query: str) -> list[str]:
    return list(dict.fromkeys(fold(query).split()))[:MOST_TERMS]


def searchable(texts: Iterable[str | None]) -> str:
    return fold("\n".join(dict.fromkeys(filter(None, texts))))


def words_of(verdict: Verdict) -> str:
    """All that a moderator might look for in a verdict, folded."""
    post = verdict.post
    return searchable(
        [
            *(verdict.id, verdict.case_id, verdict.post_id, post.author_id, post.url),
            *(post.text, post.content_warning, post.link_title),
            *(photo.alt for photo in post.images),
            *(item.quote for item in verdict.evidence),
            *(
                text
                for use in verdict.earlier_uses
                for text in (use.text, use.post_id, use.publisher, use.place)
            ),
        ]
    )
