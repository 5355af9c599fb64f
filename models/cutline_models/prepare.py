"""The prepare stage: CPU work that turns uploads into pixels and claims."""

from collections.abc import Sequence

from cutline_models.claims.claim import Caption
from cutline_models.claims.reader import CaptionReader
from cutline_models.copies.sketch import sketch
from cutline_models.errors import BadInput
from cutline_models.messages import Prepared, Upload
from cutline_models.pixels.decoding import squares, viewed
from cutline_models.runtime.cache import RecentCache


class Preparer:
    def __init__(
        self, reader: CaptionReader, sides: set[int], max_pixels: int, sketching: bool
    ) -> None:
        self._reader = reader
        self._sides = sides
        self._max_pixels = max_pixels
        self._sketching = sketching
        self._recent: RecentCache[Caption] = RecentCache(2048)

    def __call__(self, uploads: Sequence[Upload]) -> list[Prepared | BadInput]:
        # Most of a platform's posts have no photo, and their text is not worth parsing.
        texts = [(each.text if each.files else "", each.lang, each.gated) for each in uploads]
        captions = self._captions(texts)
        return [self._with_photos(*each) for each in zip(captions, uploads, strict=True)]

    def _captions(self, texts: list[tuple[str, str | None, bool]]) -> list[Caption]:
        """A repost's caption is parsed once. A long one is not kept, to bound the memory."""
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
        for index, data in enumerate(upload.files):
            try:
                image = viewed(data, max(self._sides), self._max_pixels)
            except BadInput as error:
                return BadInput(error.cause, f"images[{index}] {error}")
            if image is not None:
                prepared.photos[index] = squares(image, self._sides)
                if self._sketching:
                    prepared.sketches[index] = sketch(image)
        return prepared
