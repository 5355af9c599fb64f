"""Pairs from the model-written stories. `stories/README.md` describes their format.

Each post meets both of its story's captions, so its style says nothing about the answer.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from cutline_models.training.judge.pairs import (
    AGREES,
    CONFLICTS,
    CORRECTS,
    FITS,
    REPEATS,
    SILENT,
    Label,
    Pair,
    Split,
    split_of,
)
from cutline_models.words.cleaning import readable
from cutline_schemas.verdict import Span

FOLDER = Path(__file__).parents[1] / "stories"
_FRAMES = "frames.txt"
_FALSE = re.compile(r"\[[^\]]*\]")


@dataclass(frozen=True)
class Line:
    kind: str
    lang: str
    marked: str

    @property
    def text(self) -> str:
        return re.sub(r"[][{}]", "", self.marked)

    def spans(self, brackets: str) -> tuple[Span, ...]:
        """Of what stands in these brackets, in `text`.

        >>> Line("a", "en", "[Lima] {in [2019]}").spans("{}")
        ((5, 12),)
        """
        places, length = [], 0
        for character in self.marked:
            if character in brackets:
                places.append(length)
            length += character not in "[]{}"
        return tuple(zip(places[::2], places[1::2], strict=True))


Story = dict[str, list[Line]]
"""Its lines, by their kind."""


def read_stories(split: Split) -> list[Story]:
    paths = sorted(path for path in FOLDER.glob("*.txt") if path.name != _FRAMES)
    blocks = (block for path in paths for block in path.read_text("utf-8").strip().split("\n\n"))
    stories = map(_story, blocks)
    return [story for story in stories if split_of(story["A"][0].text, 0.88, 0.07) == split]


def story_pairs(split: Split, chatter: Sequence[str], random: Random) -> list[Pair]:
    """Each call pairs and frames the lines anew. `chatter` is real text to surround posts with."""
    stories = read_stories(split)
    writer = _Writer(stories, chatter, random)
    return [pair for story in stories for pair in writer.pairs(story)]


def _story(block: str) -> Story:
    story: Story = defaultdict(list)
    for line in filter(None, block.splitlines()):
        head, marked = line.split(" | ", 1)
        kind, lang = head.split()
        story[kind].append(Line(kind, lang, marked))
    return story


class _Writer:
    def __init__(self, stories: Sequence[Story], chatter: Sequence[str], random: Random) -> None:
        self._frames = _story((FOLDER / _FRAMES).read_text("utf-8"))
        self._asides = [line for story in stories for line in story["silent"]]
        self._asides += [Line("chatter", "en", re.sub(r"[][{}]", "", text)) for text in chatter]
        self._random, self._pick = random, random.choice

    def pairs(self, story: Story) -> Iterator[Pair]:
        sides = self._random.sample([("A", "B"), ("B", "A")], 2)
        drafts = [draft for own, other in sides for draft in self._side(story, own, other)]
        for earlier, line, label in [*drafts, *self._shared(story)]:
            post = self._framed(line)
            post = replace(post, marked=readable(post.marked.replace("#[", "[")).value)
            labels_dates = line.kind not in ("A", "B") and label != CORRECTS
            yield Pair(
                readable(earlier.text).value,
                post.text,
                label,
                f"stories: {line.kind}",
                story["A"][0].text,
                line.lang,
                (post.spans("[]") or None) if label == CONFLICTS else None,
                post.spans("{}") if labels_dates else None,
            )

    def _side(self, story: Story, own: str, other: str) -> Iterator[tuple[Line, Line, Label]]:
        """The posts that tell one caption's story, and the debunks of that story."""
        pick, chance = self._pick, self._random.random
        captions, posts = story[own], story[own.lower()]
        rivals, debunks = story[other], story[f"fix{other}"]
        for post in posts:
            loose = story[other.lower()] + debunks
            yield pick(rivals if chance() < 0.75 else loose), post, CONFLICTS
            alike = [each for each in posts if each != post]
            yield pick(alike if alike and chance() < 0.25 else captions), post, REPEATS
        fuller = story[f"{own.lower()}+"]
        for post in fuller:
            yield pick(rivals), post, CONFLICTS
            same = pick(captions * 3 + [each for each in fuller if each != post])
            yield (same, post, AGREES) if chance() < 0.8 else (post, same, AGREES)
        if chance() < 0.6:
            yield pick(rivals), pick(captions), CONFLICTS
        if chance() < 0.5:
            yield pick(posts + fuller + story[f"fix{own}"]), pick(captions), AGREES
        if chance() < 0.5 and (changed := self._one_change(rivals[0], captions[0])):
            yield rivals[0], changed, CONFLICTS
        if chance() < 0.25:
            copied = pick(posts + captions)
            framed = self._frame("same", copied.lang).marked.replace("<>", copied.marked)
            yield copied, replace(copied, marked=framed), REPEATS
        for debunk in debunks:
            yield pick(rivals + rivals + captions + posts), debunk, CORRECTS
        lie = pick(posts + captions)
        quoting = self._quoting(lie, pick(story[other.lower()]))
        if chance() < 0.35:
            yield pick([*rivals, *rivals, *captions, lie]), quoting, CORRECTS
        if vague := story["headline"] * 3 + story["both"] * (chance() < 0.7):
            yield pick(vague), pick(posts + captions), FITS

    def _shared(self, story: Story) -> Iterator[tuple[Line, Line, Label]]:
        """The posts that stand alike to both captions."""
        labels = {"neither": CONFLICTS, "both": FITS, "now": FITS, "fix": CORRECTS}
        labels |= {"silent": SILENT, "headline": FITS | SILENT, "back": AGREES | SILENT}
        for kind, label in labels.items():
            for line in story[kind]:
                loose = kind != "neither" and self._random.random() < 0.25
                yield self._pick(story[self._pick("ab" if loose else "AB")]), line, label
        if self._random.random() < 0.3:
            blank = self._pick([Line("silent", "en", ""), self._pick(self._asides)])
            yield blank, self._pick(story["now"] * 4 + story["a"] + story["b"]), FITS
        plain, caption = self._pick(story["both"]), self._pick(story[self._pick("AB")])
        if self._random.random() < 0.4 and (details := _FALSE.findall(caption.marked)):
            longer = f"{plain.marked.rstrip('.')}, {self._pick(details)}"
            yield plain, replace(plain, kind="A", marked=longer), FITS
        if self._random.random() < 0.3:
            frame = self._pick(self._frames["same"])
            yield caption, replace(frame, marked=frame.marked.replace("<>", "").strip()), SILENT

    def _one_change(self, true: Line, false: Line) -> Line | None:
        """The true caption with the false one's marked words, and nothing else changed."""
        details = _FALSE.findall(false.marked)
        if true.lang != false.lang or not details or len(details) != len(true.spans("[]")):
            return None
        return replace(true, marked=_FALSE.sub(lambda _: details.pop(0), true.marked))

    def _quoting(self, lie: Line, truth: Line) -> Line:
        frame = self._frame("debunk", lie.lang)
        marked = frame.marked.replace("<>", lie.text).replace("<true>", truth.text)
        return Line("quoted", lie.lang, marked)

    def _framed(self, line: Line) -> Line:
        """As it might be posted: among other words, in a screenshot, or in one case."""
        marked, draw = line.marked, self._random.random()
        if draw < 0.2:
            frame = self._frame("same" if draw < 0.14 else "screen", line.lang)
            marked = frame.marked.replace("<>", marked)
        elif draw < 0.3:
            asides = [each for each in self._asides if each.lang == line.lang] or self._asides
            parts = [marked, *(self._pick(asides).marked for _ in range(self._pick([1, 1, 2])))]
            self._random.shuffle(parts)
            marked = " ".join(part + "." * part[-1:].isalnum() for part in parts)
        return replace(line, marked=marked.lower() if self._random.random() < 0.1 else marked)

    def _frame(self, kind: str, lang: str) -> Line:
        frames = self._frames[kind]
        return self._pick([each for each in frames if each.lang == lang] or frames)
