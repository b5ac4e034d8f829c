"""Runs programs/hpmpc.hpp on a copy of HPMPC that was built with it."""

import json
from pathlib import Path

from . import processes
from .measurement import HPMPC, Failure, Measurement
from .peer import KEEP_MEMORY, Peer, require_loopback
from .processes import LOOPBACK, PARTIES
from .workloads import Problem, Workload


class Hpmpc(Peer):
    name = HPMPC
    workloads = ("mul_int", "mul", "mse", "matmul", "chain", "relu")

    def __init__(self, copy: Path) -> None:
        self.executables = [copy / f"executables/run-P{party}.o" for party in PARTIES]
        require_loopback(copy / "core/networking/socket.hpp", self.executables)
        for executable in self.executables:
            if b"COMPARE_WORKLOAD" not in executable.read_bytes():
                raise Failure(f"{executable} was not built with comparison/programs/hpmpc.hpp")
        self.settings = "not reported"

    def notes(self) -> list[str]:
        return [
            f"Protocol Trio on 64 bits. It was built with: {self.settings}.",
            "Its truncation gives a huge error with probability about |value| / 2^32 for each "
            "product, so about one `matmul` in forty is wrong. Tercet's never does.",
            "Its TLS authenticates nobody, and its random generators have fixed seeds.",
            "`mse` is rewritten by hand as one dot product, which is truncated in the clear.",
            "A register's lanes hold different elements. For `matmul` the left matrix is shared "
            "once for each lane beforehand, and `chain` sends whole registers but needs one lane.",
            "It has no `exp`, `reciprocal`, `sigmoid` or `sort`, and does not train.",
        ]

    def measure(self, workload: Workload, problem: Problem, folder: Path) -> Measurement:
        keys = folder / "ssl_certificates"
        processes.make_certificate("server", keys / "server.crt", keys / "server.key")
        (folder / "inputs").write_bytes(problem.encoded_inputs())
        processes.run_together(
            [[executable, LOOPBACK, LOOPBACK] for executable in self.executables],
            folder,
            {
                **KEEP_MEMORY,
                "COMPARE_WORKLOAD": workload.name,
                "COMPARE_SIZE": workload.size,
                "COMPARE_RUNS": workload.runs,
                "COMPARE_PORT": processes.free_ports(6)[0],
            },
        )
        reports = [json.loads((folder / f"report{party}").read_text()) for party in PARTIES]
        self.settings = reports[0]["settings"]
        # The parties read one clock, so a run lasts from the first start to the last end.
        seconds = [
            max(report["runs"][run][1] for report in reports)
            - min(report["runs"][run][0] for report in reports)
            for run in range(1, 1 + workload.runs)
        ]
        error = problem.checked_error(problem.decoded((folder / "result").read_bytes()))
        return Measurement.of_runs(seconds, sum(report["bytes"] for report in reports), None, error)
