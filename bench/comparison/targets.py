"""What Tercet aims for on each workload at its default size, and whether it gets there."""

from dataclasses import dataclass, field

from .floor import Limits
from .measurement import HPMPC, MP_SPDZ, TERCET, TERCET_DIRECT, Comparison
from .workloads import WORKLOADS


@dataclass(frozen=True)
class Targets:
    # At least this many times as fast as each of these peers, over gRPC.
    speedups: dict[str, float] = field(default_factory=dict)
    megabytes: float | None = None
    rounds: int | None = None
    # The time of one of the N steps, at most, in bare gRPC rounds.
    bare_rounds: float | None = None
    per_second: float | None = None
    # As `speedups`, over the direct link.
    direct: dict[str, float] = field(default_factory=dict)


TARGETS = {
    "mul_int": Targets({MP_SPDZ: 1, HPMPC: 1}, megabytes=24, direct={HPMPC: 1}),
    "mul": Targets({MP_SPDZ: 2, HPMPC: 1}, megabytes=30, direct={MP_SPDZ: 4}),
    "mse": Targets({MP_SPDZ: 15}, megabytes=0.01),
    "matmul": Targets({MP_SPDZ: 4, HPMPC: 4}, megabytes=8, direct={HPMPC: 2}),
    "chain": Targets(bare_rounds=1.2, direct={HPMPC: 1.5}),
    "relu": Targets({MP_SPDZ: 2, HPMPC: 2}, megabytes=70, direct={HPMPC: 1.5}),
    "exp": Targets({MP_SPDZ: 6}, megabytes=20),
    "reciprocal": Targets({MP_SPDZ: 3}, megabytes=50),
    "sigmoid": Targets({MP_SPDZ: 5}, megabytes=45),
    "sort": Targets({MP_SPDZ: 15}, megabytes=200),
    "join": Targets(megabytes=450),
    "mlp": Targets({MP_SPDZ: 5}, megabytes=14, rounds=100, direct={MP_SPDZ: 13}),
    "lenet": Targets({MP_SPDZ: 8}, megabytes=350),
    "aggregate": Targets(per_second=2000),
}


@dataclass(frozen=True)
class Verdict:
    """`measured` and `met` are None if what the target needs was not measured."""

    target: str
    measured: float | None
    met: bool | None


def at_least(goal: float, unit: str, measured: float | None) -> Verdict:
    return Verdict(f"≥ {goal:g}{unit}", measured, None if measured is None else measured >= goal)


def at_most(goal: float, unit: str, measured: float | None) -> Verdict:
    return Verdict(f"≤ {goal:g}{unit}", measured, None if measured is None else measured <= goal)


def verdicts(comparison: Comparison, limits: Limits | None) -> list[Verdict]:
    tercet = comparison.measurements.get(TERCET)
    if tercet is None or comparison.size != WORKLOADS[comparison.workload].size:
        return []
    targets = TARGETS[comparison.workload]
    found = [
        at_least(speedup, f"× as fast as {peer}", comparison.ratio(peer))
        for peer, speedup in targets.speedups.items()
    ]
    found += [
        at_least(speedup, f"× as fast as {peer}, direct", comparison.ratio(peer, TERCET_DIRECT))
        for peer, speedup in targets.direct.items()
    ]
    if targets.megabytes:
        # To the kilobyte, so that the few bytes that agree on a run do not decide.
        found.append(at_most(targets.megabytes, " MB", round(tercet.bytes / 1e6, 3)))
    if targets.rounds:
        found.append(at_most(targets.rounds, " rounds", tercet.rounds))
    if targets.bare_rounds:
        step = tercet.seconds / comparison.size / limits.round_seconds if limits else None
        found.append(at_most(targets.bare_rounds, "× a bare gRPC round", step))
    if targets.per_second:
        found.append(at_least(targets.per_second, " a second", comparison.size / tercet.seconds))
    return found
