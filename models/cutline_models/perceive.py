"""The encode stage: the backbone for the posts that need it, and the finder for every photo."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from cutline_models.messages import Answers, Prepared
from cutline_models.runtime.hardware import DeviceInfo

Embeddings = list[NDArray[np.float16]]


class Perceiver:
    def __init__(
        self,
        encoder: Callable[[Sequence[Prepared]], list[Answers]] | None,
        finder: Callable[[Sequence[bytes]], Embeddings] | None,
        info: Callable[[], DeviceInfo],
    ) -> None:
        """An import has no `encoder`, and a run without the memory has no `finder`."""
        self._encoder = encoder
        self._finder = finder
        self.info = info

    def __call__(self, batch: Sequence[Prepared]) -> list[tuple[Answers, Embeddings]]:
        """Each post's answers, and the embeddings of its `jpegs`."""
        wanted = [post for post in batch if post.needs_backbone]
        answers = iter(self._encoder(wanted) if self._encoder and wanted else ())
        jpegs = [jpeg for post in batch for jpeg in post.jpegs]
        embeddings = iter(self._finder(jpegs) if self._finder else ())
        return [
            (
                next(answers) if post.needs_backbone else Answers.unasked(post),
                [next(embeddings) for _ in post.jpegs],
            )
            for post in batch
        ]
