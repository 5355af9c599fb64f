"""The real command line, memory and decide stage, with fast stand-ins for parser and models.

A caption can ask for a fault: one with CRASH, HANG or RAISE does that to the encode stage. While
the file named by STAND_IN_STALL exists, the stage stalls on everything.
"""

import os
import signal
import sys
import time
import zlib
from pathlib import Path

import numpy as np

from cutline_models.claims.claim import Caption, Passage
from cutline_models.copies.finder import square
from cutline_models.copies.sketch import sketches
from cutline_models.detector import Detector
from cutline_models.messages import Answers, Prepared
from cutline_models.perceive import Perceiver
from cutline_models.pixels.decoding import viewed
from cutline_models.pixels.ranker.ranker import Calibration, Card, Models, Ranker
from cutline_models.runtime.hardware import DeviceInfo
from tests.support.stand_in_judge import judge

MODELS = Models(backbone="stand-in@1", answerer="stand-in@1", parser="spacy@1")
RANKER = Ranker(
    Card(
        method="cosine",
        trained_with=MODELS,
        trained_on=0,
        calibration=Calibration(threshold=0.9, honest_posts=0, false_alarm_rate=0.01, confidence=0),
    ),
    {"calibration": np.array([0.04, 0.0]), "caption_fits_above": np.zeros(1)},
)
COMMAND = [sys.executable, "-c", "from tests.support.stand_in import main; main()"]


class StandIn(Detector):
    sides = frozenset({8})
    finder_label = "stand-in@1"

    def __init__(self, settings, ranker=None, *, judging=True):
        self.judging = judging
        self.settings, self.training, self.models, self.student = settings, False, MODELS, None
        self.ranker = ranker or (Ranker.load(settings.ranker) if settings.ranker else RANKER)
        self.pipeline = self._describe()

    def fetch_judge(self):
        pass

    def judge(self):
        return judge

    def preparer(self):
        return prepare

    def perceiver(self):
        return Perceiver(Encoder(), find, lambda: DeviceInfo("stand-in", False))


def find(jpegs):
    """Any two photos are near enough to be verified, and those that look alike are nearest."""
    looks = [square(jpeg, 16).ravel() / 255 for jpeg in jpegs]
    vectors = [1 + look - look.mean() for look in looks]
    return [(vector / np.linalg.norm(vector)).astype(np.float16) for vector in vectors]


def prepare(uploads):
    return [prepared(upload.text, dict(enumerate(upload.files or []))) for upload in uploads]


def prepared(text, files):
    """Only a file that is a real JPEG is remembered."""
    jpegs = {place: data for place, data in files.items() if data[:2] == b"\xff\xd8"}
    return Prepared(
        Caption(True, (Passage(text, (0, len(text))),)),
        {place: {8: np.zeros((8, 8, 3), np.uint8)} for place in files},
        {place: sketches(viewed(data, 256, 10**8)) for place, data in jpegs.items()},
    )


class Encoder:
    def __call__(self, batch):
        stall = os.environ.get("STAND_IN_STALL")
        while stall and Path(stall).exists():
            time.sleep(0.05)
        time.sleep(float(os.environ.get("STAND_IN_SECONDS", 0)) * len(batch))
        return [self.answer(post) for post in batch]

    def answer(self, post):
        text = post.caption.passages[0].text
        if "CRASH" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        if "HANG" in text:
            time.sleep(3600)
        if "RAISE" in text:
            raise ValueError("the model does not like this post")
        fit = 1 if "honest" in text else -1 if "lie" in text else np.cos(zlib.crc32(text.encode()))
        photos = np.ones((len(post.photos), 2, 1), np.float16)
        passages, claims = np.full((1, 1), fit, np.float16), np.zeros((0, 1), np.float16)
        return Answers(post.caption, list(post.photos), photos, passages, claims)


def main():
    """127.0.0.2 plays a stranger's public host."""
    from cutline_models import detector
    from cutline_streams.fetch import download

    detector.Detector = StandIn

    class Loopback(download.Network):
        def __init__(self):
            super().__init__(is_public=lambda address: address == "127.0.0.2")

    download.Network = Loopback
    from cutline.cli import main as cli

    cli()
