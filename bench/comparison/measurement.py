"""What running a workload yields."""

import statistics
from dataclasses import dataclass, field

TERCET = "Tercet (gRPC)"
TERCET_DIRECT = "Tercet (direct)"
# Tercet runs once over each kind of link, which its programs know by these names.
LINKS = {TERCET: "grpc", TERCET_DIRECT: "direct"}
SPU = "SPU"
MP_SPDZ = "MP-SPDZ"
HPMPC = "HPMPC"


class Failure(Exception):
    """A system cannot be used, did not finish, or gave a wrong result."""


@dataclass(frozen=True)
class Measurement:
    """The seconds are the median, and the bytes are what all three parties send in a run."""

    seconds: float
    fastest: float
    slowest: float
    bytes: int
    rounds: int | None
    max_error: float

    @classmethod
    def of_runs(
        cls, seconds: list[float], sent: int, rounds: int | None, max_error: float
    ) -> "Measurement":
        return cls(statistics.median(seconds), min(seconds), max(seconds), sent, rounds, max_error)


@dataclass
class Comparison:
    """Every system's outcome on one workload, by the system's name."""

    workload: str
    size: int
    peers_tolerance: str = ""
    measurements: dict[str, Measurement] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def ratio(self, system: str, ours: str = TERCET) -> float | None:
        """The system's time over Tercet's on one link, if both are known."""
        if not {system, ours} <= self.measurements.keys():
            return None
        return self.measurements[system].seconds / self.measurements[ours].seconds
