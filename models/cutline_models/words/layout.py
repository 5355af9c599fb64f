"""Joins the lines read from an image into text, without watermarks or a screenshot's interface."""

from collections import Counter
from dataclasses import dataclass

import regex

from cutline_models.words import frequency
from cutline_models.words.additions import Box
from cutline_models.words.letters import UNSPACED
from cutline_models.words.passages import Lines

_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}]{{2,}}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_HANDLE = regex.compile(r"@\w{2}")
_AGE = regex.compile(r"(?:^|[·•.-] ?)\d{1,2} ?(?:[smhdwy]|min|hrs?)\b(?: ago)?\W*(?:$|[·•])")
_CLOCK = regex.compile(r"(?<!\d)[012]?\d:[0-5]\d")
_COUNTERS = regex.compile(r"\W*(?:\d[\d.,]*+ ?[KkM万]?(?![^\W\d]{13})\W*+[^\W\d]*+\W*+){1,6}")
_ROUNDED = regex.compile(r"\d ?[KkM万]|\d\D+\d")


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    contrast: float
    """In grey levels. An interface is paler than the post that it frames."""
    confidence: float = 1

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.text)


def transcript(lines: list[Line], size: tuple[int, int], photo: Box) -> tuple[str, Lines]:
    """The text in reading order, and each line's range in it and its region from 0 to 1."""
    rows = _rows(_untiled(lines))
    interface = _interface([row for row in rows if not _is_on(row, photo)])
    blocks = _blocks([row for row in rows if row not in interface])
    blocks = [block for block in blocks if _is_legible(block) and not _is_credit(block, photo)]
    if interface:
        blocks = _without_labels(blocks, photo)
    text, places = "", []
    for block in blocks:
        for line in block:
            joined = _UNSPACED.match(text[-1:]) and _UNSPACED.match(line.text)
            text += "" if not text else "\n" if line is block[0] else "" if joined else " "
            left, top, right, bottom = (
                round(min(max(edge / size[at % 2], 0), 1), 3) for at, edge in enumerate(line.box)
            )
            places.append(((len(text), len(text) + len(line.text)), (left, top, right, bottom)))
            text += line.text
    return text, tuple(places)


def _untiled(lines: list[Line]) -> list[Line]:
    """Without a watermark that is repeated across the photo, however badly each copy was read."""
    letters = ["".join(line.words).lower() for line in lines]
    pieces = [[each[at : at + 3] for at in range(len(each) - 2)] for each in letters]
    counts = Counter(piece for each in pieces for piece in each)
    repeated = [sum(counts[piece] > 2 for piece in each) / max(len(each), 1) for each in pieces]
    tiled = sum(share > 0.8 for share in repeated) >= 2
    return [line for line, share in zip(lines, repeated, strict=True) if not tiled or share < 0.4]


def _rows(lines: list[Line]) -> list[Line]:
    """Pieces that stand side by side become one line. They come from top to bottom."""
    rows: list[Line] = []
    for line in sorted(lines, key=lambda line: line.box[0]):
        for at, row in enumerate(rows):
            least = min(row.height, line.height)
            level = min(row.box[3], line.box[3]) - max(row.box[1], line.box[1]) > 0.6 * least
            if level and -least < line.box[0] - row.box[2] < 1.2 * least:
                top, bottom = min(row.box[1], line.box[1]), max(row.box[3], line.box[3])
                box = row.box[0], top, line.box[2], bottom
                contrast = max(row.contrast, line.contrast)
                rows[at] = Line(f"{row.text} {line.text}", box, contrast, line.confidence)
                break
        else:
            rows.append(line)
    return sorted(rows, key=lambda row: row.box[1] + row.box[3])


def _is_on(line: Line, photo: Box) -> bool:
    across, down = (line.box[0] + line.box[2]) / 2, (line.box[1] + line.box[3]) / 2
    return photo[0] < across < photo[2] and photo[1] < down < photo[3]


def _interface(rows: list[Line]) -> set[Line]:
    """Bylines, clocks, timestamps and counters, among the lines around the photo."""
    boldest = max((row.contrast for row in rows if len(row.words) > 1), default=0)
    found = set()
    for row in rows:
        pale, words = row.contrast < 0.75 * boldest, len(row.words)
        handle = _HANDLE.search(row.text)
        after_handle = (
            len(_WORD.findall(row.text[handle.end() :].partition(" ")[2])) if handle else 0
        )
        byline = (handle and after_handle < 2 and words < 6) or (
            _AGE.search(row.text) and words < 7
        )
        counters = _COUNTERS.fullmatch(row.text) and (_ROUNDED.search(row.text) or not words)
        if byline or counters or (_CLOCK.search(row.text) and words < 5) or (pale and words < 7):
            found.add(row)
        if byline and (not handle or handle.start() < 2):
            # The account's name stands just above its handle, or above the post's age.
            found.update(each for each in rows if _continues(each, row) and len(each.words) < 5)
    return found


def _continues(upper: Line, lower: Line) -> bool:
    least = min(upper.height, lower.height)
    overlaps = upper.box[0] < lower.box[2] and lower.box[0] < upper.box[2]
    below = upper.box[1] + 0.3 * least < lower.box[1] < upper.box[3] + 0.8 * least
    return overlaps and below and max(upper.height, lower.height) < 2 * least


def _blocks(rows: list[Line]) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    for row in rows:
        if above := [block for block in blocks if _continues(block[-1], row)]:
            above[-1].append(row)
        else:
            blocks.append([row])
    return blocks


def _is_legible(block: list[Line]) -> bool:
    """A script that the model does not know comes out as Latin letters that spell nothing."""
    words = [word for line in block for word in line.words if not _UNSPACED.match(word)]
    if any(_UNSPACED.search(line.text) for line in block) or not words:
        return sum(len(line.text) for line in block) > 2
    known = [row.any() for row in frequency.table(words)]
    spelled = sum(len(word) for word, listed in zip(words, known, strict=True) if listed)
    return spelled > 0.4 * sum(map(len, words)) or min(line.confidence for line in block) > 0.97


def _is_credit(block: list[Line], photo: Box) -> bool:
    """A few small words at the photo's edge, such as an agency's name."""
    left, top, right, bottom = photo
    line, width, height = block[0], right - left, bottom - top
    if len(block) > 1 or not _is_on(line, photo) or len(line.words) > 5:
        return False
    small = line.height < 0.06 * min(width, height) and line.box[2] - line.box[0] < 0.4 * width
    cornered = min(line.box[0] - left, right - line.box[2]) < 0.05 * width and (
        min(line.box[1] - top, bottom - line.box[3]) < 0.08 * height
    )
    return "©" in line.text or (small and cornered)


def _without_labels(blocks: list[list[Line]], photo: Box) -> list[list[Line]]:
    """A screenshot's buttons and titles are short. The words just above the photo are its post."""
    above = [block for block in blocks if block[-1].box[1] < photo[1]]
    return [
        block
        for block in blocks
        if _is_on(block[0], photo)
        or block in above[-1:]
        or sum(len(line.words) for line in block) > 3
    ]
