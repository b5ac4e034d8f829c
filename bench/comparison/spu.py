"""Runs programs/spu_workloads.py on the SecretFlow SPU that this Python has."""

import json
import re
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

from . import networks, processes
from .measurement import SPU, Failure, Measurement
from .peer import KEEP_MEMORY, PROGRAMS, Peer, compiled, python_path
from .processes import PARTIES
from .workloads import WORKLOADS, Problem, Workload

OVER_A_SECOND = "chain", "relu", "exp", "reciprocal", "sigmoid"
TRAFFIC = re.compile(r"Link details: total send bytes (\d+)")


class Spu(Peer):
    name = SPU
    workloads = [name for name, workload in WORKLOADS.items() if workload.pose]

    def notes(self) -> list[str]:
        return [
            f"Version {metadata.version('spu')}: ABY3 on 64 bits, over brpc with TLS.",
            "`exp` and `sigmoid` use Padé's approximation, since the faster default is not within "
            "the tolerance. Training uses the default.",
            "`sort` is its default, since its quicksort is wrong on keys of all 64 bits.",
            "`mse` is as written: each square is truncated.",
            "A run includes loading the compiled program, as each does in SPU. It reports no "
            "rounds, and its traffic is that of the warm-up.",
        ]

    def measure(self, workload: Workload, problem: Problem, folder: Path) -> Measurement:
        inputs = folder / "inputs.npz"
        np.savez(inputs, *problem.inputs)
        compiler = [sys.executable, "-m", "comparison.programs.spu_workloads"]
        program = compiled(
            [PROGRAMS / "spu_workloads.py", Path(networks.__file__)],
            [workload.name, workload.size, metadata.version("spu")],
            lambda cache: processes.run([*compiler, workload.name, inputs], cache, python_path()),
        )
        (folder / "executable").symlink_to(program / "executable")
        processes.make_certificate("party", folder / "party.pem", folder / "party.key")
        runs = 3 if workload.name in OVER_A_SECOND else workload.runs
        party = [sys.executable, "-m", "comparison.programs.spu_party", workload.name, runs]
        ports = processes.free_ports(len(PARTIES))
        logs = processes.run_together(
            [[*party, rank, *ports] for rank in PARTIES], folder, {**KEEP_MEMORY, **python_path()}
        )
        traffic = [int(sent) for log in logs for sent in TRAFFIC.findall(log)]
        if len(traffic) != len(PARTIES):
            raise Failure("a party did not log its traffic")
        times = [json.loads((folder / f"seconds{rank}").read_text()) for rank in PARTIES]
        seconds = [max(same) for same in zip(*times, strict=True)]
        error = problem.checked_error(np.load(folder / "result.npy"))
        return Measurement.of_runs(seconds, sum(traffic), None, error)
