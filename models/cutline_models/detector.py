"""The detector: which models it is made of, and how each of its stages is built.

A `Detector` is light and picklable. Each stage loads its own models, in its own process.
"""

import hashlib
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cutline_models.checkpoints import digest_of, locate
from cutline_models.downloads import SPACY_MODEL, SPACY_VERSION, amrlib_folder, spacy_folder
from cutline_models.errors import SetupError
from cutline_models.settings import DetectorSettings
from cutline_models.stages import Case

if TYPE_CHECKING:
    from cutline_models.answerers.cache import Cache
    from cutline_models.encode import Encoder
    from cutline_models.prepare import Preparer


def cores() -> int:
    """Those that this process may use, which in a container is its CPU limit."""
    from joblib import cpu_count

    return int(cpu_count(only_physical_cores=True))


class Detector:
    def __init__(self, settings: DetectorSettings, keep_embeddings: bool = False) -> None:
        self.settings = settings
        self._keep_embeddings = keep_embeddings
        self.backbone = locate(settings.backbone)
        self.answerer = locate(settings.answerer) if settings.answerer else None
        spacy_folder(settings.cache_dir)

    @property
    def sides(self) -> set[int]:
        models = filter(None, [self.backbone, self.answerer])
        return {model.config["vision_config"].get("image_size", 224) for model in models}

    def preparer(self) -> "Preparer":
        from cutline_models.claims.reader import CaptionReader
        from cutline_models.claims.spacy_parser import SpacyParser
        from cutline_models.claims.syntax import Syntax
        from cutline_models.prepare import Preparer

        reader = CaptionReader(Syntax(self.settings.cache_dir), SpacyParser())
        return Preparer(reader, self.sides, self.settings.max_image_pixels)

    def encoder(self) -> "Encoder":
        from cutline_models.answerers.device import Device
        from cutline_models.answerers.generative import load_answerer
        from cutline_models.answerers.siglip import Siglip
        from cutline_models.encode import Encoder

        device = Device(self.settings.device, self.settings.dtype)
        answerer = load_answerer(self.answerer, device) if self.answerer else None
        return Encoder(Siglip(self.backbone, device), answerer, self._cache)

    def _cache(self, kind: str) -> "Cache":
        from cutline_models.answerers.cache import DiskCache, RecentCache

        if not self._keep_embeddings:
            return RecentCache(512 if kind == "photos" else self.settings.text_cache)
        model = self.answerer if kind == "votes" and self.answerer else self.backbone
        name = f"{digest_of(model.label)}-{kind}.sqlite"
        return DiskCache(self.settings.cache_dir / "embeddings" / name)
