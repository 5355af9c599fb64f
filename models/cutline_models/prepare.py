"""The prepare stage: CPU work that turns uploads into pixels and claims."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cutline_models.claims.claim import Caption
from cutline_models.copies.messages import Sketch
from cutline_models.copies.sketch import sketches
from cutline_models.errors import BadInput
from cutline_models.messages import Pixels, Prepared, Upload
from cutline_models.pixels.decoding import squares, viewed
from cutline_models.runtime.cache import RecentCache

if TYPE_CHECKING:
    from cutline_models.claims.reader import CaptionReader

LEAST_SIDE = 256
"""A photo is decoded at least this finely, so that its sketch is the same under any backbone."""


class Preparer:
    def __init__(
        self, reader: "CaptionReader | None", sides: set[int], max_pixels: int, sketching: bool
    ) -> None:
        """An import has no `reader`."""
        self._reader = reader
        self._sides = sides
        self._max_pixels = max_pixels
        self._sketching = sketching
        self._recent: RecentCache[Caption] = RecentCache(2048)
        self._photos: RecentCache[tuple[Pixels, list[Sketch]]] = RecentCache(128)

    def __call__(self, uploads: Sequence[Upload]) -> list[Prepared | BadInput]:
        captions = self._captions([(each.text, each.lang, each.gated) for each in uploads])
        return [self._with_photos(*each) for each in zip(captions, uploads, strict=True)]

    def _captions(self, texts: list[tuple[str, str | None, bool]]) -> list[Caption]:
        """A repost's caption is parsed once. A long one is not kept, to bound the memory."""
        if self._reader is None:
            return [Caption(True, ())] * len(texts)
        known = {text: caption for text in texts if (caption := self._recent.get(repr(text)))}
        for gated in (True, False):
            new = [text for text in dict.fromkeys(texts) if text not in known and text[2] == gated]
            known.update(
                zip(new, self._reader.read([text[:2] for text in new], gated), strict=True)
            )
            self._recent.update({repr(text): known[text] for text in new if len(text[0]) < 1000})
        return [known[text] for text in texts]

    def _with_photos(self, caption: Caption, upload: Upload) -> Prepared | BadInput:
        prepared = Prepared(caption, {})
        sides = self._sides if caption.passages or caption.claims or not upload.gated else set()
        for index, data in enumerate(upload.files):
            try:
                photo = self._photo(data, sides)
            except BadInput as error:
                return BadInput(error.cause, f"images[{index}] {error}")
            if photo:
                prepared.photos[index] = photo[0]
                if self._sketching:
                    prepared.sketches[index] = photo[1]
        return prepared

    def _photo(self, data: bytes, sides: set[int]) -> tuple[Pixels, list[Sketch]] | None:
        """A viral file is decoded once. None if it shows nothing."""
        key = hashlib.sha256(data).hexdigest()
        known = self._photos.get(key)
        if known and sides <= known[0].keys():
            return {side: known[0][side] for side in sides}, known[1]
        if (image := viewed(data, max({LEAST_SIDE, *self._sides}), self._max_pixels)) is None:
            return None
        sketched = known[1] if known else sketches(image) if self._sketching else []
        photo = squares(image, sides), sketched
        self._photos.update({key: photo})
        return photo
