"""What the machine has, told without importing torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    is_gpu: bool
    reserved_bytes: int = 0
    total_bytes: int = 0
    precision: str = "float32"
    """The arithmetic that the models run in."""


def cores() -> int:
    """Those that this process may use, which in a container is its CPU limit."""
    from joblib import cpu_count

    return int(cpu_count(only_physical_cores=True))
