"""The results as Markdown, and as data for JSON."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple
from typing import Any

from .floor import Floor, Limits, floor
from .measurement import LINKS, TERCET, TERCET_DIRECT, Comparison
from .targets import verdicts

Row = Sequence[str]

METHOD = [
    "Every system runs as three processes on loopback with TLS, has 16 fraction bits, and is "
    "secure against one party that follows the protocol but is curious.",
    "Tercet runs twice: over gRPC, which is its default, and over its direct link. A target is for "
    "gRPC unless it says direct.",
    "Times are of seven runs after one to warm up, or three where a peer takes seconds. "
    "Start-up, compilation, sharing the inputs and revealing the result are not timed. A peer's "
    "run lasts until its last party ends. Tercet's includes a round that agrees on the program.",
    "The peers' allocators keep freed memory for the next run, as Tercet's does.",
    "MB is the payload that all three parties send in a run.",
    "Every element of the last run's result is checked: Tercet's by `tercet bench`, within its "
    "own tolerances, and the peers' against NumPy. In training that is every parameter after all "
    "the steps, against the same steps in double precision.",
    "Tercet proves or checks that values stay in range. No peer does, so an overflow there gives "
    "a wrong result silently.",
    "The peers are given one-hot labels, and their `mse` is divided by N in the clear. Tercet "
    "does both within its time.",
]


def figure(value: float | None) -> str:
    """To three significant digits, or as a whole number."""
    if value is None:
        return ""
    if value == 0:
        return "0"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}×"


def table(title: str, header: Row, rows: Iterable[Row]) -> list[str]:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if not lines:
        return []
    return [f"## {title}", "", f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines, ""]


def bullets(title: str, items: list[str]) -> list[str]:
    return [f"## {title}", "", *(f"- {item}" for item in items), ""] if items else []


def measurement_rows(comparison: Comparison) -> Iterator[Row]:
    name = f"`{comparison.workload}`"
    for system, run in comparison.measurements.items():
        is_peer = system not in LINKS
        yield [
            name,
            system,
            figure(run.seconds),
            f"{figure(run.fastest)}–{figure(run.slowest)}",
            *(times(comparison.ratio(system, ours)) if system != ours else "" for ours in LINKS),
            figure(run.bytes / 1e6),
            "" if run.rounds is None else f"{run.rounds:,}",
            f"{run.max_error:.1e}" if run.max_error else "0",
            comparison.peers_tolerance if is_peer else "",
        ]
    for system, reason in comparison.failures.items():
        yield [name, system, "wrong" if reason.startswith("wrong") else "failed", *[""] * 7]


def target_rows(comparison: Comparison, limits: Limits | None) -> Iterator[Row]:
    for verdict in verdicts(comparison, limits):
        outcome = {True: "met", False: "**missed**", None: "not measured"}[verdict.met]
        yield [f"`{comparison.workload}`", verdict.target, figure(verdict.measured), outcome]


def floors_of(comparison: Comparison, limits: dict[str, Limits]) -> dict[str, Floor]:
    return {
        ours: floor(comparison.workload, comparison.size, run, limits[ours])
        for ours, run in comparison.measurements.items()
        if ours in limits
    }


def floor_rows(comparison: Comparison, limits: dict[str, Limits]) -> Iterator[Row]:
    for ours, least in floors_of(comparison, limits).items():
        seconds = comparison.measurements[ours].seconds
        parts = [figure(1e3 * part) for part in (*astuple(least), least.total, seconds)]
        yield [f"`{comparison.workload}`", ours, *parts, times(seconds / least.total)]


def machine(limits: dict[str, Limits]) -> str:
    links = "".join(
        f"For {ours}, a bare round takes {figure(1e6 * each.round_seconds)} µs, and the links "
        f"carry {figure(each.link_bytes_per_second / 1e9)} GB/s in all. "
        for ours, each in limits.items()
    )
    host = limits[TERCET]
    return (
        f"{links}Each of {host.cores} cores "
        f"does {figure(host.multiply_adds_per_second / 1e9)} G multiply-adds a second, or "
        f"{figure(host.aes_bytes_per_second / 1e9)} GB/s of AES, or reads "
        f"{figure(host.memory_bytes_per_second / 1e9)} GB/s."
    )


def markdown(
    comparisons: list[Comparison], limits: dict[str, Limits], notes: dict[str, list[str]]
) -> str:
    lines = table(
        "Times and traffic",
        ["Workload", "System", "Median s", "Min–max s", "Time / gRPC's", "Time / direct's"]
        + ["MB", "Rounds", "Worst error", "Allowed"],
        (row for each in comparisons for row in measurement_rows(each)),
    )
    lines += ["N is " + ", ".join(f"{x.size:,} for `{x.workload}`" for x in comparisons) + ".", ""]
    failures = [
        f"{system} on `{each.workload}`: {reason}"
        for each in comparisons
        for system, reason in each.failures.items()
    ]
    lines += bullets("Failures", failures)
    lines += table(
        "Targets",
        ["Workload", "Target", "Measured", "Outcome"],
        (row for each in comparisons for row in target_rows(each, limits.get(TERCET))),
    )
    lines += table(
        "Floors, in milliseconds",
        ["Workload", "System", "Rounds", "Link", "Multiply-adds", "AES", "Memory", "Floor", "Time"]
        + ["Time / floor"],
        (row for each in comparisons for row in floor_rows(each, limits)),
    )
    lines += [machine(limits), ""] if limits else []
    lines += bullets("Method", METHOD)
    for peer, items in notes.items():
        lines += bullets(f"{peer}: settings and differences", items)
    return "\n".join(lines)


def data(
    comparisons: list[Comparison], limits: dict[str, Limits], notes: dict[str, list[str]]
) -> dict[str, Any]:
    def entry(comparison: Comparison) -> dict[str, Any]:
        return {
            "size": comparison.size,
            "systems": {
                system: asdict(measurement)
                | {
                    "ratio": comparison.ratio(system),
                    "ratio_to_direct": comparison.ratio(system, TERCET_DIRECT),
                }
                for system, measurement in comparison.measurements.items()
            },
            "failures": comparison.failures,
            "targets": [asdict(verdict) for verdict in verdicts(comparison, limits.get(TERCET))],
            "floors": {
                ours: asdict(least) | {"total": least.total}
                for ours, least in floors_of(comparison, limits).items()
            },
        }

    return {
        "workloads": {comparison.workload: entry(comparison) for comparison in comparisons},
        "limits": {ours: asdict(each) for ours, each in limits.items()},
        "notes": notes,
    }
