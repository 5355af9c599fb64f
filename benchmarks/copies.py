"""How often the photo memory finds an edited photo again, and how often it matches two others.

    python -m benchmarks.copies FOLDER [--each 100] [--sheet matches.png]

Every photo of the folder is remembered in turn. News photos do repeat, so the matches among them
are drawn on a sheet, to be told from wrong ones by eye.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.cached import CachedDetector
from cutline_models.memory import photo_index
from cutline_models.memory.opening import admit, connect
from cutline_models.messages import Upload
from cutline_models.settings import DetectorSettings
from tests.support import edits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=100, help="Photos for each kind of edit.")
    parser.add_argument("--sheet", type=Path, default=Path("matches.png"))
    options = parser.parse_args()
    detector = CachedDetector(DetectorSettings())
    encode, prepare = detector.encoder(), detector.preparer()

    def see(data):
        (prepared,) = prepare([Upload("", None, [data])])
        return prepared.seen(*encode([prepared])).get(0)

    files, chance = sorted(options.folder.iterdir()), random.Random(2027)
    with tempfile.TemporaryDirectory() as name:
        database = connect(name, durable=False)
        with database.transaction():
            admit(database, detector.models.backbone)
            matches, spent = [], 0
            for file in files:
                seen, started = see(file.read_bytes()), time.process_time()
                copies = photo_index.find(database, seen) if seen else []
                matches += [(file, options.folder / copy.name) for copy in copies[:1]]
                if seen and not seen.sketch.graphic:
                    photo_index.add(database, seen, file.name)
                spent += time.process_time() - started
            print(
                f"{len(matches)} of {len(files)} photos match an earlier one: see {options.sheet}"
            )
            print(f"{1000 * spent / len(files):.0f} ms of one core to look up and add a photo")
            draw(matches, options.sheet)
            for edit in edits.EDITS:
                found = 0
                for file in chance.sample(files, options.each):
                    seen = see(edits.jpeg(edit(Image.open(file).convert("RGB"), chance)))
                    found += bool(seen) and file.name in [
                        c.name for c in photo_index.find(database, seen)
                    ]
                print(f"{edit.__name__}: {found} of {options.each} found again", flush=True)


def draw(matches, path):
    sheet = Image.new("RGB", (1980, 95 * (len(matches) // 6 + 1)), "white")
    for number, pair in enumerate(matches):
        for side, file in enumerate(pair):
            image = Image.open(file).resize((160, 90))
            sheet.paste(image, (330 * (number % 6) + 160 * side, 95 * (number // 6)))
    sheet.save(path)


if __name__ == "__main__":
    main()
