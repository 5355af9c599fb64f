"""The detector: which models it is made of, and how each of its stages is built.

A `Detector` is light and picklable. Each stage loads its own models, in its own process.
"""

import hashlib
import json
import sys
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import structlog

from cutline_models.copies.finder import LABEL, SIDE, Finder
from cutline_models.decide import Decider
from cutline_models.errors import SetupError
from cutline_models.judge.check import memory_checks
from cutline_models.judge.files import JudgeFiles
from cutline_models.perceive import Perceiver
from cutline_models.pixels.check import PixelCheck
from cutline_models.pixels.claim_encoder import find_student
from cutline_models.pixels.glance import leaves_doubt
from cutline_models.pixels.ranker.ranker import Models, Ranker
from cutline_models.runtime.checkpoints import (
    DEFAULT_BACKBONE,
    FINDER_MODEL,
    Checkpoint,
    digest_of,
    label_of,
    locate,
    sampled_digest,
)
from cutline_models.runtime.downloads import SPACY_MODEL, SPACY_VERSION, amrlib_folder, spacy_folder
from cutline_models.runtime.rules import rules_digest
from cutline_models.settings import DetectorSettings
from cutline_schemas.verdict import Pipeline

if TYPE_CHECKING:
    from cutline_models.claims.graph import Parser
    from cutline_models.claims.reader import CaptionReader
    from cutline_models.encode import Encoder
    from cutline_models.judge.stage import Judge
    from cutline_models.prepare import Preparer
    from cutline_models.runtime.cache import Cache
    from cutline_models.runtime.device import Device

log = structlog.get_logger()


class Detector:
    """Creating one downloads the models that are missing."""

    finder_label = LABEL

    def __init__(
        self,
        settings: DetectorSettings,
        ranker: Ranker | None = None,
        *,
        training: bool = False,
        judging: bool = True,
    ) -> None:
        """For `training` there is no ranker, and embeddings are kept on disk between runs.

        Without `judging`, as for an import, it can only remember photos and has only the finder.
        """
        self.settings = settings
        self.training = training
        self.judging = judging
        if not settings.no_memory:
            self._finder = locate(FINDER_MODEL)
        if not judging:
            return
        self.backbone = _checkpoint(settings.backbone, "--backbone", "siglip")
        self.student = find_student(settings.claim_encoder, self.backbone.label)
        self.answerer = None
        if settings.answerer:
            self.answerer = _checkpoint(settings.answerer, "--answerer", "blip", "blip-2")
        self.models = Models(
            backbone=self.backbone.label,
            answerer=(self.answerer or self.backbone).label,
            parser=self._parser_label(),
        )
        if not training:
            self.ranker = ranker or self.load_ranker()
            self.ranker.check(self.models)
            self.pipeline = self._describe()

    def load_ranker(self, recalibrating: bool = False) -> Ranker:
        path = self.settings.ranker
        ranker = Ranker.load(path) if path else Ranker.shipped("cutline", self.models)
        if recalibrating:
            ranker = ranker.made_for(self.models)
        ranker.check(self.models)
        calibrated = ranker.card.calibration.made_for or ranker.card.trained_with
        if calibrated.parser != self.models.parser:
            log.warning("the threshold was set with another parser: run `cutline calibrate`")
        return ranker

    def threshold(self, ranker: Ranker) -> float:
        given = self.settings.threshold
        return ranker.card.calibration.threshold if given is None else given

    @property
    def remembers(self) -> bool:
        return not (self.training or self.settings.no_memory)

    @property
    def judge_files(self) -> JudgeFiles:
        return JudgeFiles(self.settings, self.settings.cache_dir)

    def fetch_judge(self) -> None:
        """For a run that may meet an earlier use. No other needs the download."""
        self.judge_files.fetch()

    @property
    def sides(self) -> set[int]:
        models = (self.backbone, self.answerer) if self.judging else ()
        return {model.side for model in models if model}

    def preparer(self) -> "Preparer":
        if self.settings.parser == "spacy":
            # spaCy imports torch if it can, which costs seconds and hundreds of megabytes.
            modules: dict[str, Any] = sys.modules
            modules.setdefault("torch", None)
        from cutline_models.prepare import Preparer

        reader = self.reader() if self.judging else None
        return Preparer(reader, self.sides, self.settings.max_image_pixels, self.remembers)

    def reader(self) -> "CaptionReader":
        from cutline_models.claims.amrlib_parser import AmrlibParser
        from cutline_models.claims.reader import CaptionReader
        from cutline_models.claims.spacy_parser import SpacyParser
        from cutline_models.claims.syntax import Syntax

        parser: Parser
        if self.settings.parser == "spacy":
            parser = SpacyParser()
        else:
            device = None if self.settings.device == "auto" else self.settings.device
            parser = AmrlibParser(self._amrlib, device)
        return CaptionReader(Syntax(self.settings.cache_dir), parser)

    def perceiver(self) -> Perceiver:
        return Perceiver(
            self.encoder() if self.judging else None,
            self.finder() if self.remembers else None,
            partial(self.device().info, self.backbone if self.judging else None),
        )

    def device(self) -> "Device":
        from cutline_models.runtime.device import Device

        return Device(self.settings.device, self.settings.dtype)

    def finder(self) -> Finder:
        from cutline_models.copies.dinov2 import Dinov2

        return Finder(Dinov2(self._finder, self.device(), SIDE))

    def encoder(self) -> "Encoder":
        from cutline_models.encode import Encoder
        from cutline_models.pixels.siglip import Siglip

        device, answerer = self.device(), None
        if self.answerer:
            from cutline_models.pixels.generative import load_answerer

            answerer = load_answerer(self.answerer, device)

        backbone = Siglip(self.backbone, device, self.student.path if self.student else None)
        doubt = partial(leaves_doubt, self.ranker) if self.glances else None
        return Encoder(backbone, answerer, self.cache, doubt)

    @property
    def glances(self) -> bool:
        """Only with the models that it was measured with. Training always takes a full look."""
        if self.training or self.answerer or self.ranker.card.method != "cutline":
            return False
        return digest_of(self.backbone.label) == digest_of(label_of(DEFAULT_BACKBONE))

    def judge(self) -> "Judge":
        from cutline_models.judge.stage import Judge

        return Judge(self.judge_files, self.device())

    def decider(self) -> Decider:
        checks = memory_checks(self.judge_files, self.settings.threshold) if self.remembers else []
        return Decider([*checks, PixelCheck(self.ranker, self.pipeline.threshold)], self.pipeline)

    def cache(self, kind: str) -> "Cache":
        from cutline_models.runtime.cache import RecentCache

        if self.training:
            return self.disk_cache(kind)
        return RecentCache({"photos": 512}.get(kind, self.settings.text_cache))

    def disk_cache(self, kind: str) -> "Cache":
        from cutline_models.runtime.cache import DiskCache

        model = self.models.answerer if kind == "votes" else self.models.backbone
        if kind == "claims":
            model, kind = self.student.label if self.student else model, "texts"
        folder = self.settings.cache_dir / "embeddings"
        return DiskCache(folder / f"{digest_of(model)}-{kind}.sqlite")

    def _parser_label(self) -> str:
        spacy_folder(self.settings.cache_dir)
        digest = f"{SPACY_MODEL}-{SPACY_VERSION}"
        if self.settings.parser == "amrlib":
            self._amrlib = self.settings.amrlib_model or amrlib_folder(self.settings.cache_dir)
            if not (self._amrlib / "amrlib_meta.json").exists():
                raise SetupError(
                    f"{self._amrlib} is not an amrlib model: it has no amrlib_meta.json"
                )
            weights = [*self._amrlib.glob("*.safetensors"), *self._amrlib.glob("*model.bin")]
            digest = f"{sampled_digest(weights)}/{digest}"
        return f"{self.settings.parser}@{digest}"

    def _describe(self) -> Pipeline:
        labels = {
            "version": version("cutline"),
            **self.models.model_dump(),
            "ranker": self.ranker.label,
            "rules": rules_digest(),
        }
        if self.student:
            labels["claim_encoder"] = self.student.label
        if self.remembers:
            labels["memory"] = self.judge_files.label
            labels["finder"] = self.finder_label
        threshold = self.threshold(self.ranker)
        identity = json.dumps(
            [*map(digest_of, labels.values()), threshold, self.settings.threshold is None]
        )
        fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        return Pipeline(fingerprint=fingerprint, threshold=threshold, **labels)


def _checkpoint(name: str, flag: str, *model_types: str) -> Checkpoint:
    checkpoint = locate(name)
    if (found := checkpoint.config.get("model_type")) not in model_types:
        raise SetupError(f"{flag} takes a {' or '.join(model_types)} model, and {name} is {found}")
    return checkpoint
