"""Starts a pool of processes for each of the detector's stages, sized for the device."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray

from cutline_models import probes
from cutline_models.claims.claim import Caption
from cutline_models.copies.messages import Seen, Sketch
from cutline_models.detector import Detector
from cutline_models.judge.messages import Finding, Hearing
from cutline_models.judge.probe import hearing
from cutline_models.messages import Answers, Case, Prepared, Upload
from cutline_models.perceive import Embeddings
from cutline_models.runtime.hardware import DeviceInfo, cores, thread_limits
from cutline_schemas.verdict import Verdict
from cutline_streams import metrics
from cutline_streams.pipeline.pool import Pool
from cutline_streams.pipeline.search import Searcher
from cutline_streams.pipeline.settings import BatchSettings

log = structlog.get_logger()

ROOM_FOR_TWO = 20_000_000_000
"""Bytes of a GPU that can hold the models twice, and the judge."""

_ONE_THREAD = thread_limits(1)
_NOTHING = Prepared(Caption(True, ()), {})


class ModelPools:
    def __init__(self, detector: Detector, settings: BatchSettings) -> None:
        self._settings = settings
        self.finder = detector.finder_label
        wait, timeout = settings.batch_wait, settings.model_timeout
        self.prepare: Pool[Upload, Prepared] = Pool(
            "prepare", detector.preparer, probes.upload, 0, timeout, _ONE_THREAD
        )
        probe = partial(probes.prepared, detector.sides, detector.remembers)
        self.encode: Pool[Prepared, tuple[Answers, Embeddings]] = Pool(
            "encode", detector.perceiver, probe, wait, timeout, {}
        )
        self._decide: Pool[Case, Verdict] = Pool(
            "decide", detector.decider, probes.case, 0, timeout, _ONE_THREAD
        )
        self._judge: Pool[Hearing, list[Finding]] = Pool(
            "judge", detector.judge, hearing, wait, timeout, {}
        )
        self._search: Pool[dict[int, Seen], dict[int, Seen]] | None = None
        self._cores_a_preparer = 8 if detector.judging else 3
        self.all: list[Pool[Any, Any]] = [self.encode, self.prepare]
        if detector.judging and not detector.training:
            self._decider = detector.decider()
            self.all.append(self._decide)

    @property
    def device(self) -> DeviceInfo:
        info: DeviceInfo = self.encode.info
        return info

    async def start(self) -> None:
        """Returns once they are warm."""
        log.info("loading models")
        await asyncio.gather(*(stage.add_process() for stage in self.all))
        device = self.device
        metrics.GPU_MEMORY.labels("reserved").set_function(lambda: self.device.reserved_bytes)
        metrics.GPU_MEMORY.labels("total").set(device.total_bytes)
        self.batch_size = self._settings.batch_size or (128 if device.is_gpu else 8)
        self.encode.batches.size = self.batch_size
        for pool in (self.prepare, self._judge, self._decide):
            pool.batches.size = min(self.batch_size, 16)
        spare = (cores() - 4) * 2 // 3 if device.is_gpu else cores() // self._cores_a_preparer
        self._preparers = wanted = self._settings.prepare_processes or spare
        more = [self.prepare] * (wanted - 1) + self.all[2:] * (wanted // 4)
        # While one process has the GPU, the other packs its next batch and unpacks its last.
        more += [self.encode] * (device.total_bytes >= ROOM_FOR_TWO)
        await asyncio.gather(*(stage.add_process() for stage in more))
        log.info("models are warm", device=device.name, batch_size=self.batch_size)

    @property
    def has_cores_to_spare(self) -> bool:
        return self._preparers > 1

    async def start_search(self, location: str) -> None:
        """Have child processes do the look-ups in the run's only memory, once it is indexed."""
        factory, timeout = partial(Searcher, location), self._settings.model_timeout
        self._search = Pool("search", factory, dict, 0, timeout, _ONE_THREAD)
        self._search.batches.size = self.prepare.batches.size
        self.all.append(self._search)
        await asyncio.gather(*(self._search.add_process() for _ in range(self._preparers // 2)))

    def close(self) -> None:
        for stage in self.all:
            stage.close()

    async def perceive(self, upload: Upload) -> tuple[Answers, dict[int, Seen]]:
        """Prepare and encode fetched photos and their caption, for the checks and the memory."""
        prepared = await self.prepare(upload) if upload.files else _NOTHING
        if not (prepared.needs_backbone or prepared.sketches):
            return Answers.unasked(prepared), {}
        answers, embeddings = await self.encode(prepared)
        seen = prepared.seen(embeddings, self.finder)
        return answers, await self._search(seen) if self._search and seen else seen

    async def embed_sketch(self, sketch: Sketch) -> NDArray[np.float16]:
        _, (embedding,) = await self.encode(replace(_NOTHING, sketches={0: [sketch]}))
        return embedding

    async def decide(self, case: Case) -> Verdict:
        """A post with no photo has nothing to weigh, and a trip to a child would cost more."""
        return await self._decide(case) if case.photos else self._decider([case])[0]

    async def judge(self, hearing: Hearing) -> list[Finding]:
        self.start_judge()
        return await self._judge(hearing)

    def start_judge(self) -> None:
        """A run that meets no known photo never loads the judge."""
        if not self._judge.is_started:
            self._judge.add_process_patiently()
            self.all.append(self._judge)

    async def embed(self, texts: Sequence[str]) -> Answers:
        """The backbone's embeddings of these very texts, as passages."""
        answers, _ = await self.encode(probes.texts(texts))
        return answers
