"""The prepare stage: CPU work that turns uploads into pixels and claims."""

from collections.abc import Sequence

from cutline_models.claims.reader import CaptionReader
from cutline_models.errors import BadInput
from cutline_models.photos import decode
from cutline_models.stages import Pixels, Prepared, Upload


class Preparer:
    def __init__(self, reader: CaptionReader, sides: set[int], max_pixels: int) -> None:
        self._reader = reader
        self._sides = sides
        self._max_pixels = max_pixels

    def __call__(self, uploads: Sequence[Upload]) -> list[Prepared | BadInput]:
        # Most of a platform's posts have no photo, and their text is not worth parsing.
        texts = [(upload.text if upload.files else "", upload.lang) for upload in uploads]
        captions = self._reader.read(texts)
        results: list[Prepared | BadInput] = []
        for upload, caption in zip(uploads, captions, strict=True):
            try:
                results.append(Prepared(caption, self._photos(upload.files)))
            except BadInput as error:
                results.append(error)
        return results

    def _photos(self, files: list[bytes]) -> dict[int, Pixels]:
        photos = {}
        for place, data in enumerate(files):
            try:
                if pixels := decode(data, self._sides, self._max_pixels):
                    photos[place] = pixels
            except BadInput as error:
                raise BadInput(error.cause, f"images[{place}] {error}") from None
        return photos
