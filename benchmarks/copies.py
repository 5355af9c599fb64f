"""How often the photo memory finds an edited photo again, and how often it matches two others.

    python -m benchmarks.copies FOLDER [--photos N] [--each 100] [--sheet matches.png]

Every photo of the folder is remembered in turn. News photos do repeat, so the matches among them
are drawn on a sheet, to be told from wrong ones by eye. The figure for a million photos is
projected: the number of wrong photos within a distance of a query grows as a power of it, which is
fitted to the nearest 40. The original has to stay ahead of enough of those in a million.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.finder import cached_features
from cutline_models.copies.finder import LABEL, Finder
from cutline_models.copies.messages import Seen
from cutline_models.copies.sketch import sketches
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_models.pixels.decoding import viewed
from tests.support import edits

TAIL = 40


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, help="Take only so many of the folder's.")
    parser.add_argument("--each", type=int, default=100, help="Photos for each kind of edit.")
    parser.add_argument("--sheet", type=Path, default=Path("matches.png"))
    options = parser.parse_args()
    finder, database = Finder(cached_features()), connect(None)
    kept, matches, files = {}, [], sorted(options.folder.iterdir())[: options.photos]
    with database.transaction():
        admit(database, create=True)
        for file in files:
            seen = see(finder, file.read_bytes())
            copies = photo_index.find(database, seen) if seen else []
            matches += [(file, options.folder / copy.name) for copy in copies[:1]]
            if seen and not seen.sketch.graphic:
                photo_index.add(database, seen, file.name)
                kept[file] = seen
        print(f"{len(files) - len(kept)} of {len(files)} photos are graphics, and are not kept")
        print(f"{len(matches)} match an earlier one: see {options.sheet}", flush=True)
        draw(matches, options.sheet)
        for edit in edits.EDITS:
            measure(database, finder, kept, edit, options.each)


def see(finder, data):
    if not (found := sketch_file(data)):
        return None
    embeddings = finder([each.jpeg for each in found])
    first, *others = (Seen(*each, LABEL) for each in zip(found, embeddings, strict=True))
    return Seen(first.sketch, first.embedding, LABEL, tuple(others))


def sketch_file(data):
    image = viewed(data, 256, 10**8)
    return sketches(image) if image else []


def measure(database, finder, kept, edit, count):
    chance, found, projected, reverse = random.Random(edit.__name__), 0, 0, 0
    vectors = np.array([seen.embedding for seen in kept.values()], np.float32)
    for file in chance.sample(list(kept), count):
        if not (seen := see(finder, edits.jpeg(edit(Image.open(file).convert("RGB"), chance)))):
            continue
        copies = [file.with_name(copy.name) for copy in photo_index.find(database, seen)]
        if file in copies:
            found += 1
            wrong = vectors[[each not in copies for each in kept]]
            views = (view.embedding for view in (seen, *seen.others))
            projected += any(stays_ahead(view, kept[file].embedding, wrong) for view in views)
        if not seen.sketch.graphic:
            added = photo_index.add(database, seen, "edited")
            reverse += "edited" in [copy.name for copy in photo_index.find(database, kept[file])]
            photo_index.drop_unused(database, [added.photo])
    print(
        f"{edit.__name__}: of {count}, {found} found again, {projected} among a million, "
        f"and {reverse} where the edit came first",
        flush=True,
    )


def stays_ahead(query, original, wrong):
    def ahead(measure):
        ours = measure(query)
        distances = np.sort(np.linalg.norm(measure(wrong) - ours, axis=1))[: TAIL + 1]
        dimension = -1 / np.log(distances[:-1].clip(1e-3) / distances[-1]).mean()
        own = np.linalg.norm(measure(original) - ours)
        return TAIL * 1e6 / len(wrong) * (own / distances[-1]) ** dimension

    by_signs, by_cosine = ahead(lambda x: np.sign(x, dtype=np.float32)), ahead(np.float32)
    return by_signs < photo_index.SHORTLIST and by_cosine < photo_index.VERIFIED


def draw(matches, path):
    sheet = Image.new("RGB", (1980, 95 * (len(matches) // 6 + 1)), "white")
    for number, pair in enumerate(matches):
        for side, file in enumerate(pair):
            image = Image.open(file).resize((160, 90))
            sheet.paste(image, (330 * (number % 6) + 160 * side, 95 * (number // 6)))
    sheet.save(path)


if __name__ == "__main__":
    main()
