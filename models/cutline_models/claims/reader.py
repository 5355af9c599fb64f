"""From posts' texts to their claims."""

from collections.abc import Sequence
from dataclasses import replace

from cutline_models.claims.claim import Caption, Passage
from cutline_models.claims.graph import Parser
from cutline_models.claims.statements import statements
from cutline_models.claims.syntax import Syntax
from cutline_models.words.cleaning import clean, passages
from cutline_models.words.context import read_context
from cutline_models.words.language import is_english


class CaptionReader:
    def __init__(self, syntax: Syntax, parser: Parser) -> None:
        self._syntax = syntax
        self._parser = parser

    def read(self, posts: Sequence[tuple[str, str | None]], gated: bool = True) -> list[Caption]:
        """Read each text, given with its language tag. Spans refer to the text as given."""
        captions = []
        openings = {}
        for index, (post_text, lang) in enumerate(posts):
            text = clean(post_text)
            english = is_english(text.value[:2000], lang)
            parts = passages(text) if english else []
            whole = tuple(Passage(part.value, part.span(0, len(part.value))) for part in parts)
            captions.append(Caption(english, whole))
            if parts:
                openings[index] = parts[0]
        docs = self._syntax.parse([opening.value for opening in openings.values()])
        graphs = self._parser.parse(docs)
        for (index, opening), doc, amr in zip(openings.items(), docs, graphs, strict=True):
            claims = (replace(claim, span=opening.span(*claim.span)) for claim in statements(amr))
            captions[index] = replace(
                captions[index],
                claims=tuple(claims),
                parser=amr.parser,
                context=read_context(posts[index][0], opening, doc),
            )
        return captions
