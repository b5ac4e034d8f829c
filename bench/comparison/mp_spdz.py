"""Compiles programs/mp_spdz.py with a built copy of MP-SPDZ, and runs it there."""

import itertools
import re
import sys
from pathlib import Path

from . import networks, processes
from .measurement import MP_SPDZ, Failure, Measurement
from .peer import KEEP_MEMORY, PROGRAMS, Peer, compiled, python_path, require_loopback
from .processes import LOOPBACK, PARTIES
from .workloads import WORKLOADS, Problem, Workload

COMPILER = "Compiler/**/*.py"
TIMER = re.compile(r"Stopped timer 1 at (\S+) \((\S+) MB, (\d+) rounds\)")


class MpSpdz(Peer):
    name = MP_SPDZ
    workloads = [name for name, workload in WORKLOADS.items() if workload.pose]

    def __init__(self, copy: Path) -> None:
        self.copy = copy
        self.executable = copy / "replicated-ring-party.x"
        require_loopback(copy / "Networking/ServerSocket.cpp", [self.executable])

    def notes(self) -> list[str]:
        return [
            "The replicated protocol on 64 bits, with probabilistic truncation, three-way "
            "splitting, a budget of 100,000 and one thread a party, over mutual TLS.",
            "Its reals have 31 bits, so only ±16,384, and their comparisons cover only those.",
            "`mse` is as written: each square is truncated. `sort` is its radix sort.",
            "Training uses its own layers, which for `lenet` take tens of thousands of rounds.",
            "Its rounds are its own count at the party with the most, in which sending and "
            "receiving may be one each.",
        ]

    def measure(self, workload: Workload, problem: Problem, folder: Path) -> Measurement:
        (folder / "Programs").symlink_to(self.compile(workload) / "Programs")
        data = folder / "Player-Data"
        for party in PARTIES:
            processes.make_certificate(f"P{party}", data / f"P{party}.pem", data / f"P{party}.key")
        processes.run(["openssl", "rehash", data])
        (data / "Input-Binary-P0-0").write_bytes(problem.encoded_inputs())
        hosts = "".join(f"{LOOPBACK}:{port}\n" for port in processes.free_ports(len(PARTIES)))
        (folder / "hosts").write_text(hosts)
        outputs = processes.run_together(
            [[self.executable, "-p", party, "-ip", "hosts", "workload"] for party in PARTIES],
            folder,
            {**KEEP_MEMORY, "LD_LIBRARY_PATH": self.copy},
        )
        parties = [timed_runs(output, workload.runs) for output in outputs]
        seconds = [max(run[0] for run in same) for same in zip(*parties, strict=True)]
        sent = round(1e6 * sum(runs[-1][1] for runs in parties))
        rounds = round(max(runs[-1][2] for runs in parties))
        error = problem.checked_error(problem.decoded((data / "Binary-Output-P0-0").read_bytes()))
        return Measurement.of_runs(seconds, sent, rounds, error)

    def compile(self, workload: Workload) -> Path:
        arguments = [workload.name, workload.size, workload.runs]
        command = [sys.executable, "-m", "comparison.programs.mp_spdz", *arguments]
        return compiled(
            [PROGRAMS / "mp_spdz.py", Path(networks.__file__), *sorted(self.copy.glob(COMPILER))],
            arguments,
            lambda folder: processes.run(command, folder, python_path(self.copy)),
        )


def timed_runs(output: str, count: int) -> list[list[float]]:
    """Each run's seconds, megabytes and rounds, from the running totals that a party prints."""
    totals = [[float(figure) for figure in found] for found in TIMER.findall(output)]
    if len(totals) != 1 + count:
        raise Failure(f"a party timed {len(totals)} runs instead of {1 + count}")
    return [
        [new - old for old, new in zip(before, after, strict=True)]
        for before, after in itertools.pairwise(totals)
    ]
