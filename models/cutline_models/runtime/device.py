"""Where the models run, and in what precision."""

import numpy as np
import torch
from numpy.typing import NDArray

from cutline_models.errors import SetupError
from cutline_models.runtime.checkpoints import Checkpoint
from cutline_models.runtime.hardware import DeviceInfo, cores


class Device:
    def __init__(self, name: str = "auto", dtype: str = "auto", learning: bool = False) -> None:
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        self.target = torch.device(name)
        self.is_gpu = self.target.type == "cuda"
        if self.is_gpu and (self.target.index or 0) >= torch.cuda.device_count():
            raise SetupError(f"--device is {name}, but PyTorch sees no such GPU")
        self.dtype: torch.dtype = (
            self._fastest() if dtype in ("auto", "int8") else getattr(torch, dtype)
        )
        has_int8 = not self.is_gpu and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        if dtype == "int8" and not has_int8:
            raise SetupError("--dtype int8 needs an x86 CPU with AVX2")
        # Without VNNI, pairs of products are summed in 16 bits, which larger weights overflow.
        self.int8_weight_limit = 127 if torch.cpu._is_vnni_supported() else 63
        self._int8 = dtype if has_int8 and not learning else None
        # oneDNN's own layout is faster, and has no gradients.
        self.packs_weights = not (self.is_gpu or learning) and self.dtype == torch.bfloat16
        self.packs_weights &= self._fastest() == torch.bfloat16
        # torch counts the host's cores, which oversubscribes a container.
        torch.set_num_threads(1 if self.is_gpu else min(torch.get_num_threads(), cores()))

    def takes_int8(self, checkpoint: Checkpoint) -> bool:
        """Unasked, only for a model that has been measured in it."""
        return self._int8 == "int8" or (self._int8 == "auto" and checkpoint.is_pinned)

    def info(self, backbone: Checkpoint | None = None) -> DeviceInfo:
        precision = str(self.dtype).removeprefix("torch.")
        if backbone and self.takes_int8(backbone):
            precision = f"int8+{precision}"
        if not self.is_gpu:
            return DeviceInfo(f"cpu, {precision}", False, precision=precision)
        gpu = torch.cuda.get_device_properties(self.target)
        reserved = torch.cuda.memory_reserved(self.target)
        return DeviceInfo(f"{gpu.name}, {precision}", True, reserved, gpu.total_memory, precision)

    def _fastest(self) -> torch.dtype:
        if self.is_gpu:
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.bfloat16 if native else torch.float16
        # Emulated bf16 is several times slower than fp32.
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return torch.bfloat16 if native else torch.float32

    def put(self, array: NDArray[np.generic]) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        return tensor.pin_memory().to(self.target, non_blocking=True) if self.is_gpu else tensor

    def pixel_values(
        self, squares: list[NDArray[np.uint8]], mean: list[float], deviation: list[float]
    ) -> torch.Tensor:
        """Photos cross to the device as bytes, a quarter of their size as floats."""
        pixels = self.put(np.stack(squares)) / 255
        pixels = (pixels - pixels.new_tensor(mean)) / pixels.new_tensor(deviation)
        return pixels.permute(0, 3, 1, 2).to(self.dtype)
