"""The settings of this package. Each becomes a flag and a `CUTLINE_*` variable."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

from cutline_models.judge.settings import JudgeSettings
from cutline_models.runtime.checkpoints import DEFAULT_BACKBONE, SMALL_BACKBONE
from cutline_models.runtime.downloads import default_cache


class ModelSettings(JudgeSettings):
    backbone: str = Field(
        DEFAULT_BACKBONE,
        description="A SigLIP 2 model: a hub name or a folder. "
        f"{SMALL_BACKBONE} is faster and less accurate.",
    )
    answerer: str | None = Field(
        None,
        description="A BLIP-VQA or BLIP-2 model to answer the claims in the backbone's place: a "
        "hub name or a folder.",
    )
    claim_encoder: str = Field(
        "auto",
        description="What embeds the claims: a file from `cutline distil`, exact for the "
        "backbone's own slow way, or auto for the one that ships for the backbone if there is one.",
    )
    no_memory: bool = Field(False, description="Judge by the pixels alone, and remember nothing.")
    parser: Literal["spacy", "amrlib"] = Field("spacy", description="What makes the AMR graph.")
    amrlib_model: Path | None = Field(
        None,
        description="An amrlib model's folder. Default: the one that `cutline models` fetched.",
    )
    device: str = Field(
        "auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="auto, cpu, cuda or cuda:N."
    )
    dtype: Literal["auto", "float32", "bfloat16", "float16", "int8"] = Field(
        "auto",
        description="auto is bfloat16 where the processor has it, with int8 for much of a shipped "
        "backbone on an x86 CPU with AVX2.",
    )
    cache_dir: Path = Field(
        default_factory=default_cache,
        description="For parsers and saved embeddings. Default: the user's cache folder.",
    )
    text_cache: PositiveInt = Field(
        10_000, description="Claims whose embeddings are kept in memory, and as many captions."
    )
    max_image_pixels: PositiveInt = Field(
        110_000_000, le=178_000_000, description="The largest photo."
    )


class RankerSettings(BaseModel):
    ranker: Path | None = Field(
        None,
        description="A file from `cutline train` or `cutline calibrate`. Default: the one that "
        "ships for the backbone.",
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="A score above this accuses. Default: the ranker's own."
    )


class DetectorSettings(ModelSettings, RankerSettings):
    pass
