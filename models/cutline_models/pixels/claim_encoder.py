"""Finds the claim encoder for a backbone: a small file of changes to its text tower."""

from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from cutline_models.errors import SetupError
from cutline_models.runtime.checkpoints import digest_of, sampled_digest

SHIPPED = Path(__file__).with_name("claim_encoders")


@dataclass(frozen=True)
class Student:
    path: Path
    label: str


def find_student(choice: str, backbone: str) -> Student | None:
    if choice == "exact":
        return None
    for path in sorted(SHIPPED.glob("*.safetensors")) if choice == "auto" else [Path(choice)]:
        teacher = _teacher(path)
        if digest_of(teacher) == digest_of(backbone):
            return Student(path.absolute(), f"{path.stem}@{sampled_digest([path])}")
        if choice != "auto":
            raise SetupError(
                f"{path} was distilled from {teacher}, not {backbone}. Run `cutline distil`."
            )
    return None


def _teacher(path: Path) -> str:
    try:
        with safe_open(path, "np") as file:
            return str(file.metadata()["backbone"])
    except (OSError, SafetensorError, KeyError, TypeError):
        raise SetupError(
            f"--claim-encoder is auto, exact or a file from `cutline distil`, and {path} is not"
        ) from None
