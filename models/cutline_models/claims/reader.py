"""From posts' texts to their claims."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cutline_models.claims.claim import Caption, Passage
from cutline_models.claims.graph import Parser
from cutline_models.claims.statements import statements
from cutline_models.claims.syntax import Syntax
from cutline_models.pixels.gate import Gate
from cutline_models.words.cleaning import PASSAGE_LENGTH, Text, clean, sentences
from cutline_models.words.language import detect

MOST_PASSAGES = 4
MOST_SENTENCES = 400
"""That the gate reads: half from the start of a post, and half from its end."""


class CaptionReader:
    def __init__(self, syntax: Syntax, parser: Parser) -> None:
        self._syntax = syntax
        self._parser = parser
        self._gate = Gate(syntax.vectors)

    def read(self, posts: Sequence[tuple[str, str | None]], gated: bool = False) -> list[Caption]:
        """Read each text, given with its language tag. Spans refer to the text as given.

        If `gated`, a caption that reports nothing is not parsed, and has no passages.
        """
        captions = []
        leads = {}
        for index, (post_text, lang) in enumerate(posts):
            text = clean(post_text)
            language = detect(text.value, lang)
            english = language in ("en", "und")
            chosen = self._passages(text) if language == "en" else []
            reporting = [(part, passage) for part, passage in chosen if passage.report > 0]
            chosen = reporting or ([] if gated else chosen[:1])
            captions.append(
                Caption(
                    english,
                    tuple(passage for _, passage in chosen),
                    language=None if language == "und" else language,
                    reports=bool(reporting),
                )
            )
            if chosen:
                leads[index] = chosen[0][0]
        docs = self._syntax.parse([lead.value for lead in leads.values()])
        graphs = self._parser.parse(docs)
        for (index, lead), amr in zip(leads.items(), graphs, strict=True):
            claims = (replace(claim, span=lead.span(*claim.span)) for claim in statements(amr))
            captions[index] = replace(captions[index], claims=tuple(claims), parser=amr.parser)
        return captions

    def _passages(self, text: Text) -> list[tuple[Text, Passage]]:
        """The whole text, or of a long one a few sentences. The likeliest report is first."""
        parts = [text] if len(text.value) <= PASSAGE_LENGTH else sentences(text)
        del parts[MOST_SENTENCES // 2 : -MOST_SENTENCES // 2]
        # Among many sentences, some pass by chance.
        handicap = min(math.log(len(parts) or 1), 1)
        read = []
        for part in parts:
            report, earnest = self._gate(part.value)
            span = part.span(0, len(part.value))
            read.append((part, Passage(part.value, span, report - handicap, earnest)))
        # A post most often speaks of its photo in its first sentence or its last.
        ends = (read[0], read[-1]) if read else ()
        read.sort(key=lambda each: (each[1].report > 0 and each in ends, each[1].report))
        return sorted(read[-MOST_PASSAGES:], key=lambda each: -each[1].report)
