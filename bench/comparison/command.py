"""The command line: runs every system in turn on each workload, and reports."""

import argparse
import dataclasses
import importlib.util
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import ours, report
from .hpmpc import Hpmpc
from .measurement import LINKS, Comparison, Failure, Measurement
from .mp_spdz import MpSpdz
from .peer import Peer
from .spu import Spu
from .workloads import WORKLOADS, Problem, Workload

HERE = Path(__file__).parent
BUILT = HERE.parents[1] / "build/bin"


def absolute(path: str) -> Path:
    return Path(path).absolute()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/compare",
        description="Runs Tercet over both its links, and then its peers, on the same workloads. "
        "Checks their results, and prints times, traffic, targets and floors as Markdown.",
        epilog="The status is 1 if a system failed or was wrong, but not for a missed target.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"of {', '.join(WORKLOADS)} (default: all)")
    path = partial(add, type=absolute, metavar="PATH")
    path("--tercet", default=BUILT / "tercet", help="default: build/bin/tercet")
    path("--limits", default=BUILT / "tercet_limits", help="default: build/bin/tercet_limits")
    path("--mp-spdz", metavar="DIR", help="a copy of MP-SPDZ with replicated-ring-party.x built")
    path("--hpmpc", metavar="DIR", help="a copy of HPMPC built with comparison/programs/hpmpc.hpp")
    add("--no-spu", action="store_true", help="leave out SecretFlow SPU")
    add("--size", type=int, metavar="N", help="for every workload; targets then do not apply")
    path("--json", metavar="FILE", help="also write the results here")
    path("--chart", metavar="FILE.png", help="also draw the times here")
    return parser


def check(arguments: argparse.Namespace) -> None:
    """Finds at once what would otherwise fail after minutes."""
    for name in arguments.names:
        if name not in WORKLOADS:
            raise Failure(f"there is no workload '{name}'; choose from {', '.join(WORKLOADS)}")
    if arguments.size is not None and arguments.size < 1:
        raise Failure(f"--size must be at least 1, not {arguments.size}")
    for flag, path in ("--tercet", arguments.tercet), ("--limits", arguments.limits):
        if not (path.is_file() and os.access(path, os.X_OK)):
            raise Failure(f"{path} is not an executable: build Tercet, or give {flag}")
    for path in arguments.json, arguments.chart:
        if path and (
            path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK)
        ):
            raise Failure(f"cannot write the file {path}")
    for package, needed, otherwise in [
        ("spu", not arguments.no_spu, "give --no-spu"),
        ("matplotlib", arguments.chart, "leave out --chart"),
    ]:
        if needed and importlib.util.find_spec(package) is None:
            install = f"{sys.executable} -m pip install -r {HERE / 'requirements.txt'}"
            raise Failure(f"{package} is missing: {otherwise}, or run {install}")


def chosen_peers(arguments: argparse.Namespace) -> list[Peer]:
    peers: list[Peer] = []
    if arguments.hpmpc:
        peers.append(Hpmpc(arguments.hpmpc))
    if arguments.mp_spdz:
        peers.append(MpSpdz(arguments.mp_spdz))
    if not arguments.no_spu:
        peers.append(Spu())
    return peers


def measure_peer(peer: Peer, workload: Workload, problem: Problem) -> Measurement:
    with tempfile.TemporaryDirectory(prefix="tercet-compare-") as folder:
        return peer.measure(workload, problem, Path(folder))


def compare(workload: Workload, tercet: Path, peers: list[Peer]) -> Comparison:
    comparison = Comparison(workload.name, workload.size)

    def attempt(system: str, measure: Callable[[], Measurement]) -> None:
        print(f"{workload.name}: {system}: ", end="", file=sys.stderr, flush=True)
        try:
            comparison.measurements[system] = measure()
            print(report.figure(comparison.measurements[system].seconds), "s", file=sys.stderr)
        except (Failure, OSError) as failure:
            comparison.failures[system] = str(failure)
            print(failure, file=sys.stderr)

    for system, link in LINKS.items():
        attempt(system, partial(ours.measure_tercet, tercet, workload, link))
    able = [peer for peer in peers if workload.name in peer.workloads]
    # Tercet refuses a size that would exhaust the memory, which the peers would try.
    if able and workload.pose and comparison.measurements:
        problem = workload.pose(workload.size, workload.runs)
        comparison.peers_tolerance = problem.tolerance()
        for peer in able:
            attempt(peer.name, partial(measure_peer, peer, workload, problem))
    return comparison


def run(arguments: argparse.Namespace, peers: list[Peer]) -> int:
    try:
        limits = ours.measure_limits(arguments.limits)
    except Failure as failure:
        limits = {}
        print(f"there will be no floors: {failure}", file=sys.stderr)
    workloads = [WORKLOADS[name] for name in dict.fromkeys(arguments.names or WORKLOADS)]
    if arguments.size:
        workloads = [dataclasses.replace(each, size=arguments.size) for each in workloads]
    comparisons = [compare(workload, arguments.tercet, peers) for workload in workloads]

    notes = {peer.name: peer.notes() for peer in peers}
    print(report.markdown(comparisons, limits, notes), end="", flush=True)
    if arguments.json:
        results = report.data(comparisons, limits, notes)
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")
    if arguments.chart and any(each.measurements for each in comparisons):
        from . import chart  # Only this needs matplotlib.

        chart.draw(comparisons, arguments.chart)
    return 1 if not limits or any(each.failures for each in comparisons) else 0


def main(words: list[str]) -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args(words)
    try:
        check(arguments)
        peers = chosen_peers(arguments)
    except Failure as failure:
        parser.exit(2, f"{parser.prog}: {failure}\n")
    # The children are in sessions of their own, so they end only if this process unwinds.
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    return run(arguments, peers)
