"""What the machine has, and how a process shares it. This imports no torch."""

import ctypes
import gc
import os
from dataclasses import dataclass

NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}
"""Idle threads sleep. By default they spin, and two programs on the same cores then both crawl."""
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    is_gpu: bool
    reserved_bytes: int = 0
    total_bytes: int = 0
    precision: str = "float32"
    """The arithmetic that the backbone runs in. `int8+bfloat16` is int8 for much of it."""


def cores() -> int:
    """Those that this process may use, which in a container is its CPU limit."""
    from joblib import cpu_count

    return int(cpu_count(only_physical_cores=True))


def thread_limits(threads: int) -> dict[str, str]:
    """The variables that size the libraries' thread pools, which else count the host's cores."""
    return dict.fromkeys(_THREAD_COUNTS, str(threads))


def stop_spinning() -> None:
    """For this process. It has to come before torch and numpy are imported."""
    for name, value in NO_SPINNING.items():
        os.environ.setdefault(name, value)


def settle_in() -> None:
    """For a process of our own, once it has loaded: hand back the RAM that loading used.

    It also collects garbage less often. Posts leave no cycles, and looking for some among the posts
    in hand would take a fifth of a worker's time.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
    hand_back_ram()


def hand_back_ram() -> None:
    """glibc keeps what a large batch has freed, which is hundreds of megabytes for a model."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
