"""Trains the judge from the start, or further on a platform's reviews."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from safetensors.torch import load_file
from safetensors.torch import save as serialise

from cutline_models.errors import SetupError
from cutline_models.judge.card import Card
from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.network import Weights
from cutline_models.judge.reader import NetworkReader, PairTokenizer
from cutline_models.judge.reading import Reader
from cutline_models.runtime.checkpoints import locate
from cutline_models.runtime.device import Device
from cutline_models.training.judge.calibration import calibrate
from cutline_models.training.judge.learning import RATE, Learner, first_weights, learn
from cutline_models.training.judge.pairs import Pair, split_of
from cutline_models.training.judge.public import PublicData
from cutline_models.training.judge.stories import story_pairs
from cutline_models.words.places import Gazetteer

PASSES = 5500, 15000, 33000
"""Pairs in each pass. Every pass draws and frames its pairs anew."""
REVIEW_RATE = RATE / 3
_CHATTER = 400
"""Real posts that surround the written ones."""


@dataclass(frozen=True)
class Gain:
    """On the reviews that training did not see, how often the judge agrees with the moderator."""

    reviews: int
    before: int
    after: int


def rebuild(files: JudgeFiles, device: Device, data: Path, out: Path) -> Card:
    checkpoint = locate(files.settings.judge_model)
    passes = [training_pairs(data, count, seed) for seed, count in enumerate(PASSES)]
    network, tokenizer = Learner(checkpoint, device), PairTokenizer(checkpoint)
    weights = first_weights(network, checkpoint.config["label2id"])
    for pairs in passes:
        before, weights = weights, learn(network, tokenizer, weights, pairs, RATE)
    # The mean of the last two passes' weights errs less than either.
    weights = {name: (before[name].cpu() + each) / 2 for name, each in weights.items()}
    card = Card(base=checkpoint.label, trained_on=sum(PASSES), calibration={}, thresholds={})
    reader = NetworkReader(checkpoint, weights, device)
    card = calibrate(reader, Gazetteer(files.cache_dir), card, *threshold_pairs(data))
    save(weights, card, out)
    return card


def training_pairs(data: Path, count: int, seed: int) -> list[Pair]:
    random, pairs = Random(seed), list[Pair]()
    public = PublicData(data, "train", random)
    while len(pairs) < count:
        drawn = story_pairs("train", public.chatter[:_CHATTER], random)
        drawn += public.for_training() + public.for_training()
        pairs += random.sample(drawn, min(len(drawn), count - len(pairs)))
    return pairs


def threshold_pairs(data: Path) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """The written ones, the real ones, and the real ones beside a false caption."""
    public = PublicData(data, "threshold", Random(0))
    written = story_pairs("threshold", public.chatter[:50], Random(0))
    upheld = [
        pair for pair in public.against_the_lie() if pair.kind not in ("true", "miscaptioned")
    ]
    return written, public.as_posted(200), upheld


def train_further(
    files: JudgeFiles, device: Device, reviewed: Sequence[Pair], out: Path, epochs: int
) -> Gain:
    """Each review is mixed with a written pair, so that the judge keeps what it knows.

    The calibration and the thresholds stay as they are.
    """
    held = [pair for pair in reviewed if split_of(pair.group, 0.8, 0) != "train"]
    own = [pair for pair in reviewed if split_of(pair.group, 0.8, 0) == "train"] * epochs
    if not own:
        raise SetupError("Too few of the reviews are of alerts that rest on an earlier use")
    checkpoint, start, random = files.fetch(), load_file(files.weights), Random(0)
    pairs = own + random.choices(story_pairs("train", [], random), k=len(own))
    weights = learn(
        Learner(checkpoint, device), PairTokenizer(checkpoint), start, pairs, REVIEW_RATE
    )
    save(
        weights,
        files.card.model_copy(update={"trained_on": files.card.trained_on + len(pairs)}),
        out,
    )
    right = (
        _right(NetworkReader(checkpoint, each, device), held) if held else 0
        for each in (start, weights)
    )
    return Gain(len(held), *right)


def save(weights: Weights, card: Card, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    halved = {name: each.half().contiguous() for name, each in weights.items()}
    path.write_bytes(serialise(halved, {"card": card.model_dump_json()}))


def _right(reader: Reader, pairs: Sequence[Pair]) -> int:
    right = 0
    for pair, reading in zip(
        pairs, reader([(each.earlier, each.post) for each in pairs]), strict=True
    ):
        dates = any(token.dating > 0.5 for token in reading.tokens)
        related = sum(reading.chances[each] for each in pair.label) > 0.5
        right += related and (pair.dating is None or dates == bool(pair.dating))
    return right
