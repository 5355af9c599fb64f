"""A trained ranker: its file, and the score that it gives to a post's answers."""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError, field_validator
from safetensors import SafetensorError

from cutline_models.checks import chance
from cutline_models.errors import SetupError
from cutline_models.messages import Answers
from cutline_models.pixels.ranker import default, paper, rivals
from cutline_models.pixels.ranker.ceiling import ceiling
from cutline_models.pixels.ranker.terms import Array, Method, Tensors, Terms, whole
from cutline_models.runtime.checkpoints import digest_of
from cutline_schemas.verdict import Reason

MethodName = Literal["cosine", "vote", "paper", "cutline"]

METHODS: dict[MethodName, Method] = {
    "cosine": paper.cosine,
    "vote": paper.vote,
    "paper": paper.ranked_vote,
    "cutline": default.weigh,
}
SHIPPED = Path(__file__).with_name("weights")


class Models(BaseModel):
    """What a ranker's inputs come from, each as `NAME@DIGEST`."""

    backbone: str
    answerer: str
    parser: str

    @field_validator("parser")
    @classmethod
    def _without_rules(cls, label: str) -> str:
        """Files from 0.1.0 end the parser's label with its rules' number, which names no model."""
        return label.removesuffix("/rules-1")


class Calibration(BaseModel):
    threshold: float
    honest_posts: int
    false_alarm_rate: float
    confidence: float
    """That the true rate is no higher."""
    made_for: Models | None = None
    """Set by `cutline calibrate`: the guarantee holds for these models alone."""


class Card(BaseModel):
    format_version: Literal[1] = 1
    method: MethodName
    trained_with: Models
    trained_on: int
    calibration: Calibration
    rivals: dict[str, tuple[int, int]] = {}
    """For each family of rivals: how often it was right, of how many."""
    rival_prompts: list[str] = []
    answers: dict[str, tuple[int, int]] = {}
    """For each grade of answer: how often it was right, of how many."""


class Answer(NamedTuple):
    weight: float
    support: float
    """The log-odds of yes."""


@dataclass(frozen=True)
class Weighing:
    """The terms for the photo and the passage that fit each other best, in log-odds."""

    photo: int
    passage: int
    bias: float
    caption: float | None
    claims: dict[int, Answer]
    """By the claim's index, the likeliest to matter first."""
    restrained: bool = False
    """Whether the terms were scaled down, because the post may not be a report in earnest."""

    @property
    def log_odds(self) -> float:
        return self.bias + (self.caption or 0) + sum(weight for weight, _ in self.claims.values())

    @property
    def score(self) -> float:
        return chance(self.log_odds)


@dataclass(frozen=True)
class Ranker:
    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.from_bytes(path.read_bytes())
        except OSError as error:
            raise SetupError(f"The ranker could not be read: {error}") from None
        except (SafetensorError, ValidationError, KeyError, ValueError):
            raise SetupError(f"{path} is not a ranker, or is from a later Cutline") from None

    @classmethod
    def shipped(cls, method: MethodName, models: Models) -> Self:
        """The one for this backbone. If there is none, another, which `check` will refuse."""
        rankers = [cls.load(path) for path in sorted(SHIPPED.glob(f"*/{method}.safetensors"))]
        wanted = digest_of(models.backbone)
        fitting = (r for r in rankers if digest_of(r.card.trained_with.backbone) == wanted)
        return next(fitting, rankers[-1])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        return cls(Card.model_validate_json(header["__metadata__"]["card"]), tensors)

    def to_bytes(self) -> bytes:
        tensors = {name: np.ascontiguousarray(value) for name, value in self.tensors.items()}
        return safetensors.numpy.save(tensors, {"card": self.card.model_dump_json()})

    @cached_property
    def label(self) -> str:
        """The method and a hash of all that it computes with, which leaves out the threshold."""
        digest = hashlib.sha256(json.dumps([self.card.rivals, self.card.rival_prompts]).encode())
        digest.update(json.dumps(self.card.answers).encode() if self.card.answers else b"")
        for name in sorted(self.tensors):
            digest.update(name.encode() + self.tensors[name].tobytes())
        return f"{self.card.method}@{digest.hexdigest()[:16]}"

    @cached_property
    def weights(self) -> Tensors:
        """The tensors in the precision that numpy is fast at. The file keeps large ones in fp16."""
        return {name: tensor.astype(np.float32) for name, tensor in self.tensors.items()}

    @property
    def rival_prompts(self) -> Array | None:
        """The embeddings of `rivals.PROMPTS`, unless the ranker was trained with other lists."""
        return self.weights["rivals"] if self.card.rival_prompts == rivals.PROMPTS else None

    def calibrated(self, calibration: Calibration) -> Self:
        return replace(self, card=self.card.model_copy(update={"calibration": calibration}))

    def made_for(self, models: Models | None) -> Self:
        return self.calibrated(self.card.calibration.model_copy(update={"made_for": models}))

    def check(self, models: Models) -> None:
        """Refuse models whose answers this ranker would misread."""
        made_for = self.card.calibration.made_for
        for part in ("backbone", "answerer", "parser"):
            trained, running = getattr(self.card.trained_with, part), getattr(models, part)
            if part != "parser" and digest_of(trained) != digest_of(running):
                raise SetupError(
                    f"The ranker was trained for the {part} {trained}, not {running}. Train one "
                    f"with `cutline train LABELLED.jsonl --{part} ... --out FILE`, and pass "
                    "`--ranker FILE`."
                )
            if made_for and digest_of(getattr(made_for, part)) != digest_of(running):
                raise SetupError(
                    f"The threshold was calibrated for the {part} {getattr(made_for, part)}, not "
                    f"{running}. Run `cutline calibrate` again with the settings now in use."
                )

    def weigh(self, answers: Answers, gated: bool = True) -> Weighing | Reason:
        """The post's terms, or the reason why there is nothing to check.

        Unless `gated`, the caption is taken for a report in earnest, whatever it says.
        """
        if not answers.indexes:
            return "no_image"
        if not answers.caption.english:
            return "unsupported_language"
        if not answers.caption.passages or (gated and not answers.caption.reports):
            return "no_checkable_claim"
        terms = METHODS[self.card.method](self.weights, answers)
        if terms and not gated:
            return self._best(replace(terms, checkable=None), math.inf)
        if terms is None or (terms.checkable is not None and not terms.checkable.any()):
            return "no_checkable_claim"
        prompts = self.rival_prompts
        graphic = -math.inf if prompts is None else rivals.graphic(whole(answers), prompts)
        return self._best(terms, ceiling(answers.caption.passages, graphic))

    def _best(self, terms: Terms, highest: float) -> Weighing:
        """A post is as honest as its best photo, so an album is not accused for its worst."""
        passages = np.zeros((len(terms.claims), 1)) if terms.passages is None else terms.passages
        checkable = np.ones(passages.shape[1]) if terms.checkable is None else terms.checkable
        totals = np.where(checkable > 0, passages, np.inf)
        totals[:, 0] += terms.claims.sum(1)  # The claims are those of the first passage.
        photo, passage = map(int, np.unravel_index(totals.argmin(), totals.shape))
        scale, bias = map(float, self.tensors["calibration"] * checkable[passage])
        log_odds = scale * float(totals[photo, passage]) + bias
        if restrained := log_odds > highest:
            scale, bias = scale * highest / log_odds, bias * highest / log_odds
        order = [] if passage else np.argsort(-terms.priority[photo], kind="stable").tolist()
        claims = {
            i: Answer(scale * float(terms.claims[photo, i]), float(terms.support[photo, i]))
            for i in order
        }
        caption = None if terms.passages is None else scale * float(passages[photo, passage])
        return Weighing(photo, passage, bias, caption, claims, restrained)
