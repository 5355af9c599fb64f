"""The backbone's and the answerer's work on a batch."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from cutline_models.messages import Answers, Pixels, Prepared, Query
from cutline_models.pixels.glance import GRID
from cutline_models.pixels.regions import REGIONS
from cutline_models.pixels.siglip import Siglip
from cutline_models.runtime.cache import Cache, Result, cached

if TYPE_CHECKING:
    from cutline_models.pixels.generative import VisualAnswerer


class Encoder:
    def __init__(
        self,
        backbone: Siglip,
        answerer: "VisualAnswerer | None",
        caches: Callable[[str], Cache],
        leaves_doubt: Callable[[Answers], bool] | None = None,
    ) -> None:
        """`caches` gives the cache for "photos", "texts", "claims" or "votes".

        With `leaves_doubt`, photos get a glance first, and a full look only where it says so.
        """
        self._claim_cache = caches("claims")
        self._leaves_doubt = leaves_doubt
        self._backbone = backbone
        self._answerer = answerer
        self._photo_cache, self._text_cache = caches("photos"), caches("texts")
        self._vote_cache = caches("votes") if answerer else None

    def __call__(self, batch: Sequence[Prepared]) -> list[Answers]:
        """A batch that does not fit in the GPU's memory is done in halves."""
        try:
            return self._look(batch)
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
        # Outside the handler, where the traceback no longer holds the failed pass's tensors.
        torch.cuda.empty_cache()
        return self(batch[: len(batch) // 2]) + self(batch[len(batch) // 2 :])

    def _look(self, batch: Sequence[Prepared]) -> list[Answers]:
        if not self._leaves_doubt:
            return self._encode(batch)
        answers = self._encode(batch, GRID)
        doubted = [at for at, each in enumerate(answers) if self._leaves_doubt(each)]
        for at, full in zip(doubted, self._encode([batch[at] for at in doubted]), strict=True):
            answers[at] = full
        return answers

    def _encode(self, batch: Sequence[Prepared], grid: int | None = None) -> list[Answers]:
        """Each distinct photo and text of the batch goes through its tower at most once."""
        side, width = self._backbone.side, self._backbone.width
        photo_keys = [[_key(each[side], grid) for each in post.photos.values()] for post in batch]
        pixels = {
            key: photo
            for post, keys in zip(batch, photo_keys, strict=True)
            for key, photo in zip(keys, post.photos.values(), strict=True)
        }
        squares = {key: photo[side] for key, photo in pixels.items()}
        photos = cached(self._photo_cache, squares, partial(self._backbone.embed_photos, grid=grid))
        wanted = {text: text for post in batch for text in _passages(post)}
        passages = cached(self._text_cache, wanted, self._backbone.embed_texts)
        wanted = {text: text for post in batch for text in _prompts(post)}
        claims = cached(self._claim_cache, wanted, self._backbone.embed_claims)
        votes = self._votes(batch, photo_keys, pixels)
        return [
            Answers(
                post.caption,
                list(post.photos),
                _stack(photos, keys, len(REGIONS), width),
                _stack(passages, _passages(post), width),
                _stack(claims, _prompts(post), width),
                post_votes,
            )
            for post, keys, post_votes in zip(batch, photo_keys, votes, strict=True)
        ]

    def _votes(
        self, batch: Sequence[Prepared], photo_keys: list[list[str]], pixels: dict[str, Pixels]
    ) -> list[NDArray[np.float32] | None]:
        if self._answerer is None or self._vote_cache is None:
            return [None] * len(batch)
        asked = [
            [(key, claim.positive_question) for key in keys for claim in post.caption.claims]
            for post, keys in zip(batch, photo_keys, strict=True)
        ]
        queries = {
            key + question: Query(key, pixels[key][self._answerer.side], question)
            for pairs in asked
            for key, question in pairs
        }
        votes = cached(self._vote_cache, queries, self._answerer.answer)
        return [
            np.array([votes[key + question] for key, question in pairs], np.float32).reshape(
                len(post.photos), len(post.caption.claims)
            )
            for post, pairs in zip(batch, asked, strict=True)
        ]


def _key(square: NDArray[np.uint8], grid: int | None) -> str:
    return f"{hashlib.sha256(square.tobytes()).hexdigest()}{grid or ''}"


def _passages(post: Prepared) -> list[str]:
    return [passage.text.lower() for passage in post.caption.passages]


def _prompts(post: Prepared) -> list[str]:
    return [claim.prompt for claim in post.caption.claims]


def _stack(results: dict[str, Result], keys: list[str], *shape: int) -> NDArray[np.float16]:
    return np.array([results[key] for key in keys], np.float16).reshape(len(keys), *shape)
