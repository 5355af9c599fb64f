"""What the photo memory catches, and whom it accuses wrongly, with the default settings.

    python -m benchmarks.memory VERITE.jsonl TWEETS.jsonl COSMOS.jsonl PHOTOS/

VERITE and TWEETS are labelled posts. COSMOS has an `earlier` and a `later` caption and `conflict`.
It has no photos, so each pair gets one from the folder, and only the memory's accusations count.
"""

import argparse
import asyncio
import base64
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.cached import CachedDetector
from cutline.logs import default_logging
from cutline.settings import load_settings
from cutline_streams.formats.inputs import Input
from cutline_streams.pipeline.runner import Runner
from cutline_streams.sources.archive import load_archive
from tests.support import edits


def read(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    for image in (image for row in rows for image in row.get("images", [])):
        image["path"] = str(path.parent.resolve() / image["path"])
    return rows


async def scan(posts, archive=()):
    settings = load_settings()
    async with Runner(CachedDetector(settings), settings) as runner:
        with tempfile.NamedTemporaryFile("w") as file:
            file.writelines(json.dumps(post) + "\n" for post in archive)
            file.flush()
            await load_archive(runner, Path(file.name))
        events = (Input(json.dumps(post).encode(), folder=Path()) for post in posts)
        return [verdict async for verdict in runner.load.in_order(events, runner.judge)]


def report(name, verdicts):
    bases = Counter(verdict.basis for verdict in verdicts if verdict.basis)
    share = bases.total() / len(verdicts)
    print(
        f"{name}: {bases.total()} of {len(verdicts)} accused, {share:.1%} {dict(bases)}", flush=True
    )


def report_tweets(name, verdicts):
    report(name, verdicts)
    by_photo = defaultdict(list)
    for verdict in verdicts:
        by_photo[verdict.post.images[0].sha256].append(bool(verdict.basis))
    print(f"  mean over {len(by_photo)} photos: {np.mean([*map(np.mean, by_photo.values())]):.1%}")


async def verite(rows):
    chance = random.Random(0)
    true, lies = ([row for row in rows if row["kind"] == kind] for kind in ("true", "miscaptioned"))
    edited = []
    for row in lies:
        image = chance.choice(edits.EDITS)(
            Image.open(row["images"][0]["path"]).convert("RGB"), chance
        )
        edited.append({**row, "images": [{"data": base64.b64encode(edits.jpeg(image)).decode()}]})
    verdicts = await scan(edited, true)
    report("VERITE miscaptions, edited, with the true captions archived", verdicts)
    print(f"  {sum(bool(verdict.earlier_uses) for verdict in verdicts)} photos found again")
    first = [{**row, "created_at": "2025-01-01"} for row in lies]
    verdicts = await scan(first + [{**row, "created_at": "2026-01-01"} for row in true])
    report("VERITE true captions, a year after the lie", verdicts[len(lies) :])


async def tweets(rows):
    honest = [row for row in rows if row["label"] == "consistent"]
    # The others are remembered all the same. A foreign language only spares judging them.
    verdicts = await scan(
        row if row["label"] == "consistent" else {**row, "lang": "xx"} for row in rows
    )
    wanted = {row["id"] for row in honest}
    report_tweets("Honest tweets, in order", [v for v in verdicts if v.post_id in wanted])
    by_photo = defaultdict(list)
    for row in honest:
        by_photo[row["images"][0]["path"]].append(row)
    picks = {"first": lambda uses: uses[0], "random": lambda uses: random.Random(0).choice(uses)}
    for name, dated in (("first", True), ("random", True), ("first", False)):
        archive = [picks[name](uses) for uses in by_photo.values()]
        rest = [row for row in honest if row not in archive]
        archive = archive if dated else [{**row, "created_at": None} for row in archive]
        title = f"Honest tweets, with each photo's {name} archived{'' if dated else ', undated'}"
        report_tweets(title, await scan(rest, archive))


async def cosmos(pairs, folder):
    photos = random.Random(0).sample(sorted(folder.resolve().iterdir()), len(pairs))
    earlier, later = (
        [
            {"id": f"{side}-{number}", "text": pair[side], "images": [{"path": str(photo)}]}
            for number, (pair, photo) in enumerate(zip(pairs, photos, strict=True))
        ]
        for side in ("earlier", "later")
    )
    verdicts = await scan(later, earlier)
    for verdict in verdicts:
        # News photos repeat, so a pair may also meet the caption of another.
        own = verdict.post_id.replace("later", "earlier")
        if verdict.basis == "pixels" or (verdict.basis and verdict.earlier_uses[0].post_id != own):
            verdict.basis = None
    for name, conflict in (("agree", False), ("conflict", True)):
        chosen = [
            v for v, pair in zip(verdicts, pairs, strict=True) if pair["conflict"] == conflict
        ]
        report(f"COSMOS pairs that {name}", chosen)


async def main(options):
    default_logging()
    await verite(read(options.verite))
    await tweets(read(options.tweets))
    await cosmos(read(options.cosmos), options.photos)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("verite", "tweets", "cosmos", "photos"):
        parser.add_argument(name, type=Path)
    asyncio.run(main(parser.parse_args()))
