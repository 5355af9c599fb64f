"""The version of the rules, derived from their source so that no change can miss it."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_NO_RULES = ("training", "runtime", "__pycache__", "weights", "claim_encoders")
"""Folders that decide nothing, or whose files have labels of their own in the pipeline."""


@cache
def rules_digest(package: Path = _PACKAGE) -> str:
    """A hash of every file that can move a verdict: code, word lists and small models."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package)
        hidden = any(part in _NO_RULES or part.startswith(".") for part in name.parts)
        if path.is_file() and not hidden:
            digest.update(name.as_posix().encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
