"""Measures the reading of words in images: python benchmarks/image_text.py POSTS MEMES [COUNT].

POSTS is a posts file, whose captions are drawn on and around its photos. MEMES is one whose rows
have a `transcript`.
"""

import io
import json
import random
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

sys.path.insert(0, str(Path(__file__).parent.parent))

from cutline_models.copies.sketch import sketch
from cutline_models.words.image_text import ImageReader
from cutline_models.words.letters import fold
from cutline_models.words.place_names import TOKEN
from tests.models.words.drawing import bannered, overlaid, screenshot, watermarked


def rows(path, count, seed):
    found = [json.loads(line) for line in path.read_text().splitlines()]
    by_photo = {path.parent / row["images"][0]["path"]: row for row in found}
    return random.Random(seed).sample(sorted(by_photo.items()), count)


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=75)
    return file.getvalue()


def edits(photo, caption):
    """Each with the words that a reader should give."""
    width, height = photo.size
    yield "overlay", overlaid(photo, caption), caption
    yield "small overlay", overlaid(photo, caption, size=0.028, top=0.6), caption
    yield "banner", bannered(photo, caption), caption
    yield "screenshot", screenshot(photo, caption), caption
    yield "dark screenshot", screenshot(photo, caption, dark=True), caption
    yield "watermark", watermarked(photo), ""
    yield "scaled", photo.resize((width * 3 // 4, height * 3 // 4)), ""
    yield "cropped", photo.crop((width // 12, height // 10, width - 9, height - 20)), ""
    yield "framed", ImageOps.expand(ImageEnhance.Contrast(photo).enhance(1.3), 30, "white"), ""


def main(posts, memes, count=30, seed=1):
    reader, totals = ImageReader(10**8), defaultdict(Counter)

    def measure(kind, file, known, truth):
        began = time.process_time()
        read = " ".join(passage.original for passage in reader.read(file, 0, known)[:1])
        seconds = time.process_time() - began
        wanted, got = (Counter(TOKEN.findall(fold(text))) for text in (truth, read))
        found, extra = (wanted & got).total(), (got - wanted).total()
        totals[kind].update(images=1, words=wanted.total(), found=found, seconds=seconds)
        totals[kind].update(stray=extra, with_stray=bool(extra))
        if extra > 1 or found < 0.8 * wanted.total() or (extra and not truth):
            print(f"{kind}: {truth!r} was read as {read!r}", file=sys.stderr)

    for path, row in rows(Path(posts), int(count), int(seed)):
        photo = Image.open(path).convert("RGB")
        caption = " ".join(row["text"].encode("ascii", "ignore").decode().split()[:16])
        for kind, image, truth in edits(photo, caption):
            measure(kind, jpeg(image), [sketch(photo)], truth)
    for path, row in rows(Path(memes), int(count), int(seed)):
        measure("meme", path.read_bytes(), [], row["transcript"])
    for kind, each in totals.items():
        print(
            f"{kind:16} {each['found']}/{each['words']} words read, {each['stray']} stray words in "
            f"{each['with_stray']}/{each['images']} images, "
            f"{1000 * each['seconds'] / each['images']:.0f} CPU ms each"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
