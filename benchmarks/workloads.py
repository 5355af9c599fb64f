"""Files of posts in which no photo and no caption comes twice."""

import json
import random

from PIL import Image

from benchmarks import random_models


def write_posts(folder, captions, photos, width):
    """`width` is that of the JPEG which each photo is saved as."""
    folder.mkdir()
    with (folder / "posts.jsonl").open("w") as file:
        for number, (text, image) in enumerate(zip(captions, photos, strict=True)):
            size = width, round(width * image.height / image.width)
            path = folder / f"{number}.jpg"
            image.convert("RGB").resize(size, Image.Resampling.BICUBIC).save(path, quality=85)
            print(
                json.dumps({"id": number, "text": text, "images": [{"path": str(path)}]}), file=file
            )
    return folder / "posts.jsonl"


def real(news, newsroom, count):
    """Headlines, long captions, and a function that gives photos."""
    choices = random.Random(0)
    rows = [json.loads(line) for line in news.read_text().splitlines()]
    rows = choices.sample([row for row in rows if row["label"] == "consistent"], count)
    long = (
        [line for line in newsroom.read_text().splitlines() if len(line) > 100] if newsroom else []
    )

    def photos():
        return (Image.open(news.parent / row["images"][0]["path"]) for row in rows)

    return [row["text"] for row in rows], long[-count:], photos


def made_up(count):
    choices = random.Random(0)
    short, long = ([random_models.caption(choices, n) for _ in range(count)] for n in (1, 2))
    return short, long, lambda: (random_models.photo(choices) for _ in range(count))
