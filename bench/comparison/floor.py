"""The least time in which this machine could do the work that Tercet does for a workload."""

from dataclasses import astuple, dataclass

from . import networks
from .measurement import Measurement

PARTIES = 3
# Each of x and y is held as two words of eight bytes.
MSE_BYTES_AN_ELEMENT = 32


@dataclass(frozen=True)
class Limits:
    """What `tercet_limits` measures, with one kind of link.

    The link's rate is all three parties', the others a core's.
    """

    round_seconds: float
    link_bytes_per_second: float
    multiply_adds_per_second: float
    aes_bytes_per_second: float
    memory_bytes_per_second: float
    cores: int


@dataclass(frozen=True)
class Floor:
    """In seconds."""

    rounds: float
    link: float
    multiply_adds: float
    aes: float
    memory: float

    @property
    def total(self) -> float:
        return sum(astuple(self))


def multiply_adds(workload: str, size: int) -> int:
    """Those that the workload's shapes call for, not those within comparisons or approximations."""
    if workload in ("mul_int", "mul", "mse", "chain"):
        return PARTIES * 2 * size
    if workload == "matmul":
        return PARTIES * size**3
    if workload in networks.NETWORKS:
        return PARTIES * networks.multiply_adds(networks.NETWORKS[workload], size)
    return 0


def floor(workload: str, size: int, tercet: Measurement, limits: Limits) -> Floor:
    cores = min(limits.cores, PARTIES)
    # Sending nothing, mse is bound by reading its inputs.
    bytes_read = PARTIES * MSE_BYTES_AN_ELEMENT * size if workload == "mse" else 0
    return Floor(
        rounds=(tercet.rounds or 0) * limits.round_seconds,
        link=tercet.bytes / limits.link_bytes_per_second,
        multiply_adds=multiply_adds(workload, size) / limits.multiply_adds_per_second / cores,
        # Whatever is sent has a pad, which two parties draw.
        aes=2 * tercet.bytes / limits.aes_bytes_per_second / cores,
        memory=bytes_read / limits.memory_bytes_per_second / cores,
    )
