"""One party of SPU. Given NAME RUNS RANK PORT PORT PORT, runs the file `executable`.

Party 0 shares `inputs.npz` and writes `result.npy`. Each party writes its times, and logs its
traffic to standard output.
"""

import json
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import spu
from spu import libspu

from ..networks import NETWORKS
from ..processes import LOOPBACK, PARTIES, TIMEOUT_SECONDS
from ..workloads import FRACTION_BITS


def settings(name: str) -> Any:
    config = libspu.RuntimeConfig(libspu.ProtocolKind.ABY3, libspu.FieldType.FM64, FRACTION_BITS)
    # The default, Taylor's, is faster and does for a softmax, but is 5% off at e^5.
    if name not in NETWORKS:
        config.fxp_exp_mode = config.ExpMode.EXP_PADE
    config.sigmoid_mode = config.SigmoidMode.SIGMOID_REAL
    return config


def connect(rank: int, ports: list[int]) -> Any:
    description = libspu.link.Desc()
    for party, port in enumerate(ports):
        description.add_party(f"party{party}", f"{LOOPBACK}:{port}")
    description.connect_retry_interval_ms = 100
    description.connect_retry_times = 600
    description.recv_timeout_ms = 1000 * TIMEOUT_SECONDS
    description.enable_ssl = True
    for side in description.client_ssl_opts, description.server_ssl_opts:
        side.cert.certificate_path = side.verify.ca_file_path = "party.pem"
        side.cert.private_key_path = "party.key"
        side.verify.verify_depth = 1
    return libspu.link.create_brpc(description, rank)


def share_inputs(link: Any, io: Any, names: list[str]) -> dict[str, Any]:
    if link.rank != 0:
        return pickle.loads(link.recv(0))
    values = dict(zip(names, np.load("inputs.npz").values(), strict=False))
    for name in names[len(values) :]:
        values[name] = np.zeros_like(values[name.removeprefix("velocity of ")])
    shares = {name: io.make_shares(x, libspu.Visibility.VIS_SECRET) for name, x in values.items()}
    for party in PARTIES[1:]:
        link.send(party, pickle.dumps({name: each[party] for name, each in shares.items()}))
    return {name: each[0] for name, each in shares.items()}


def reveal(link: Any, io: Any, shares: list[Any]) -> None:
    if link.rank != 0:
        link.send(0, pickle.dumps(shares))
        return
    others = [pickle.loads(link.recv(party)) for party in PARTIES[1:]]
    values = [io.reconstruct(list(each)).ravel() for each in zip(shares, *others, strict=True)]
    np.save("result.npy", np.concatenate(values))


def runtime(link: Any, config: Any, variables: dict[str, Any]) -> Any:
    machine = spu.Runtime(link, config)
    for name, share in variables.items():
        machine.set_var(name, share)
    return machine


def leave_together() -> None:
    """Without SPU's farewells: a party can fail in them when another has gone first."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not all(Path(f"seconds{party}").exists() for party in PARTIES):
        if time.monotonic() > deadline:
            os._exit(1)
        time.sleep(0.01)
    os._exit(0)


def main(workload: str, runs: int, rank: int, *ports: int) -> None:
    log = libspu.logging.LogOptions()
    log.system_log_path = f"log{rank}"
    libspu.logging.setup_logging(log)
    executable = libspu.Executable()
    executable.ParseFromString(Path("executable").read_bytes())
    link = connect(rank, list(ports))
    config, profiled = settings(workload), settings(workload)
    io = spu.Io(len(PARTIES), config)
    variables = share_inputs(link, io, executable.input_names)

    # Only the profiler tells the traffic, and it takes time, so it is on in the warm-up alone.
    profiled.enable_pphlo_profile = True
    machine = runtime(link, profiled, variables)
    machine.run(executable)
    variables |= {name: machine.get_var(name) for name in executable.output_names}

    machine = runtime(link, config, variables)
    seconds = []
    for _ in range(runs):
        link.barrier()
        start = time.perf_counter()
        machine.run(executable)
        seconds.append(time.perf_counter() - start)
    link.barrier()

    results = [name for name in executable.output_names if not name.startswith("velocity")]
    reveal(link, io, [machine.get_var(name) for name in results])
    Path(f"seconds{rank}").write_text(json.dumps(seconds))
    leave_together()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
