"""bench/compare, with stand-ins for Tercet and the peers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))

from comparison import command, floor, mp_spdz, networks, peer, processes, targets  # noqa: E402
from comparison.measurement import Comparison, Failure, Measurement  # noqa: E402
from comparison.workloads import WORKLOADS, Problem  # noqa: E402

GRPC, DIRECT = "Tercet (gRPC)", "Tercet (direct)"
LIMITS = {
    "round_seconds": 1e-4,
    "link_bytes_per_second": 1e9,
    "multiply_adds_per_second": 3e9,
    "aes_bytes_per_second": 8e9,
    "memory_bytes_per_second": 12e9,
    "cores": 2,
}
DIRECT_LIMITS = {"round_seconds": 2e-5, "link_bytes_per_second": 2e9}
FIGURES = {
    "seconds": 0.05,
    "fastest": 0.04,
    "slowest": 0.07,
    "bytes": 32_000_000,
    "rounds": 3,
    "max_error": 0,
}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def tercet(tmp_path):
    """It runs `mul` and `mul_int` only."""
    grpc = json.dumps({"mul": FIGURES, "mul_int": FIGURES})
    direct = grpc.replace("0.05", "0.04")
    return script(
        tmp_path / "tercet",
        f"case $2:$6 in mul*:grpc) echo '{grpc}' ;; mul*:direct) echo '{direct}' ;; "
        "*) echo 'out of luck' >&2; exit 3 ;; esac",
    )


@pytest.fixture
def compare(tmp_path, tercet):
    grpc = {key: LIMITS[key] for key in DIRECT_LIMITS}
    host = {key: LIMITS[key] for key in LIMITS.keys() - grpc}
    printed = json.dumps(host | {"links": {"grpc": grpc, "direct": DIRECT_LIMITS}})
    limits = script(tmp_path / "limits", f"echo '{printed}'")
    start = [sys.executable, "-B", BENCH / "compare", "--no-spu"]
    return lambda *words: subprocess.run(
        [*start, "--tercet", tercet, "--limits", limits, *words],
        capture_output=True,
        text=True,
        timeout=120,
    )


def measurement(seconds=1.0, sent=0, rounds=1):
    return Measurement(seconds, seconds, seconds, sent, rounds, 0)


def outcomes(name, measurements, size=None):
    comparison = Comparison(name, size or WORKLOADS[name].size, measurements=measurements)
    return {x.target: x.met for x in targets.verdicts(comparison, floor.Limits(**LIMITS))}


def test_runs_give_their_median_and_spread():
    found = Measurement.of_runs([3, 1, 10], 0, None, 0)
    assert (found.seconds, found.fastest, found.slowest) == (3, 1, 10)


def test_a_ratio_is_the_peers_time_over_tercets():
    comparison = Comparison("mul", 1, "", {GRPC: measurement(2), "SPU": measurement(7)})
    assert comparison.ratio("SPU") == 3.5
    assert comparison.ratio("HPMPC") is None


def test_targets_are_met_missed_or_unknown():
    runs = {GRPC: measurement(1, 31e6), DIRECT: measurement(0.5), "MP-SPDZ": measurement(2)}
    assert outcomes("mul", runs) == {
        "≥ 2× as fast as MP-SPDZ": True,
        "≥ 1× as fast as HPMPC": None,
        "≥ 4× as fast as MP-SPDZ, direct": True,
        "≤ 30 MB": False,
    }
    assert outcomes("mlp", {GRPC: measurement(1, 14e6, 101), "MP-SPDZ": measurement(4.9)}) == {
        "≥ 5× as fast as MP-SPDZ": False,
        "≥ 13× as fast as MP-SPDZ, direct": None,
        "≤ 14 MB": True,
        "≤ 100 rounds": False,
    }


@pytest.mark.parametrize(
    ("name", "seconds", "met"),
    [("chain", 0.119, True), ("chain", 0.121, False), ("aggregate", 49, True)]
    + [("aggregate", 51, False)],
)
def test_targets_that_need_no_peer(name, seconds, met):
    assert list(outcomes(name, {GRPC: measurement(seconds)}).values())[-1] is met


def test_every_workload_has_targets_but_only_at_its_own_size():
    for name in WORKLOADS:
        assert outcomes(name, {GRPC: measurement()})
        assert not outcomes(name, {GRPC: measurement()}, size=7)


def test_the_floor_adds_rounds_traffic_and_work_shared_among_cores():
    least = floor.floor("matmul", 1000, measurement(sent=8e6, rounds=3), floor.Limits(**LIMITS))
    assert vars(least) == pytest.approx(
        {"rounds": 0.0003, "link": 0.008, "multiply_adds": 0.5, "aes": 0.001, "memory": 0}
    )
    assert least.total == pytest.approx(0.5093)


def test_the_floor_of_mse_reads_the_inputs_on_at_most_three_cores():
    least = floor.floor("mse", 10**6, measurement(), floor.Limits(**LIMITS | {"cores": 64}))
    assert least.memory == pytest.approx(96e6 / 12e9 / 3)


def test_a_training_step_has_no_input_gradient_in_its_first_layer():
    assert floor.multiply_adds("mlp", 1) == 3 * (2 * 100_352 + 3 * (16_384 + 1280))
    assert floor.multiply_adds("lenet", 1) == 3 * (2 * 288_000 + 3 * (1_600_000 + 405_000))


def test_the_clear_gradients_are_the_slopes_of_the_loss():
    layers = [(2, 5, 5, 1), (3, 5, 5, 2), (48, 6), (6, 10)]
    random = np.random.default_rng(1)
    images, labels, *parameters = networks.draw(layers, 3, random)

    def loss(values):
        x = images
        for weights, bias in zip(values[::2], values[1::2], strict=True):
            if weights.ndim == 4:
                n = x.shape[1] - 4
                taps = np.ndindex(5, 5)
                x = bias + sum(x[:, i : i + n, j : j + n] @ weights[:, i, j].T for i, j in taps)
                x = np.max([x[:, i::2, j::2] for i, j in np.ndindex(2, 2)], 0)
            else:
                x = x.reshape(3, -1) @ weights + bias
            scores, x = x, np.maximum(x, 0)
        return np.mean(np.log(np.exp(scores).sum(1)) - (scores * labels).sum(1))

    for index, gradient in enumerate(networks.gradients(images, labels, parameters)):
        nudge = 1e-7 * random.normal(size=gradient.shape)
        nudged = [x + nudge if i == index else x for i, x in enumerate(parameters)]
        assert loss(nudged) - loss(parameters) == pytest.approx(np.sum(gradient * nudge), rel=1e-3)


@pytest.mark.parametrize("name", [name for name, each in WORKLOADS.items() if each.pose])
def test_one_wrong_element_is_refused(name):
    problem = WORKLOADS[name].pose(16, 1)
    result = problem.expected * problem.divisor
    assert problem.checked_error(result) == 0
    result.flat[-1] += problem.divisor
    with pytest.raises(Failure, match="wrong in 1 of"):
        problem.checked_error(result)


@pytest.mark.parametrize("name", networks.NETWORKS)
def test_parameters_that_were_not_trained_are_refused(name):
    problem = WORKLOADS[name].pose(16, WORKLOADS[name].runs)
    with pytest.raises(Failure, match="wrong"):
        problem.checked_error(np.concatenate([x.ravel() for x in problem.inputs[2:]]))


@pytest.mark.parametrize("result", [[1.0], [1.0, np.nan]])
def test_a_short_or_undefined_result_is_refused(result):
    with pytest.raises(Failure, match="wrong"):
        Problem([], np.array([1.0, 2.0]), 0.5).checked_error(np.array(result))


def test_a_wrong_peer_does_not_stop_the_next(tercet):
    class StandIn:
        workloads = ["mul_int"]

        def __init__(self, name, offset):
            self.name, self.offset = name, offset

        def measure(self, workload, problem, folder):
            x, y = problem.inputs
            return Measurement.of_runs([1], 0, None, problem.checked_error(x * y + self.offset))

    found = command.compare(WORKLOADS["mul_int"], tercet, [StandIn("A", 1), StandIn("B", 0)])
    assert list(found.measurements) == [GRPC, DIRECT, "B"]
    assert found.failures["A"].startswith("wrong")


def test_mp_spdz_totals_become_runs_without_the_warm_up():
    totals = ["5 (8 MB, 10 rounds)", "7 (16 MB, 20 rounds)", "10 (24 MB, 30 rounds)"]
    output = "".join(f"Stopped timer 1 at {total}\n" for total in totals)
    assert mp_spdz.timed_runs(output, 2) == [[2, 8, 10], [3, 8, 10]]
    with pytest.raises(Failure, match="3 runs instead of 8"):
        mp_spdz.timed_runs(output, 7)


def test_a_program_is_compiled_again_only_if_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    source, calls = tmp_path / "source", []
    for text, size, expected in ("a", 1, 1), ("a", 1, 1), ("a", 2, 2), ("b", 2, 3):
        source.write_text(text)
        assert peer.compiled([source], size, calls.append).is_dir()
        assert len(calls) == expected


def test_a_failing_party_ends_the_others(tmp_path):
    waiting = ["sh", "-c", "echo $$ > unfinished; mv unfinished pid; exec sleep 600"]
    failing = ["sh", "-c", "until [ -e pid ]; do sleep 0.01; done; echo broken >&2; exit 4"]
    with pytest.raises(Failure, match="status 4: broken"):
        processes.run_together([waiting, failing], tmp_path)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_waits_are_bounded():
    with pytest.raises(Failure, match="did not finish"):
        processes.run_together([["sleep", "600"]], timeout=0.1)


def test_the_report_has_figures_targets_floors_and_failures(compare, tmp_path):
    done = compare("relu", "mul", "--json", tmp_path / "results.json")
    assert done.returncode == 1
    for line in [
        "| `mul` | Tercet (gRPC) | 0.0500 | 0.0400–0.0700 |  | 1.25× | 32.0 | 3 | 0 |  |",
        "| `mul` | Tercet (direct) | 0.0400 | 0.0400–0.0700 | 0.800× |  | 32.0 | 3 | 0 |  |",
        "| `mul` | ≤ 30 MB | 32.0 | **missed** |",
        "| `mul` | Tercet (gRPC) | 0.300 | 32.0 | 1.00 | 4.00 | 0 | 37.3 | 50.0 | 1.34× |",
        "| `mul` | Tercet (direct) | 0.0600 | 16.0 | 1.00 | 4.00 | 0 | 21.1 | 40.0 | 1.90× |",
        "- Tercet (gRPC) on `relu`: tercet ended with status 3: out of luck",
    ]:
        assert line in done.stdout.splitlines()
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["workloads"]["mul"]["floors"][GRPC]["total"] == pytest.approx(0.0373)
    assert compare("mul").returncode == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nul"], "there is no workload 'nul'; choose from mul_int, mul,"),
        (["--size", "0"], "--size must be at least 1"),
        (["--tercet", "absent"], "absent is not an executable"),
        (["--limits", "absent"], "absent is not an executable"),
        (["--json", "absent/results.json"], "cannot write"),
        (["--mp-spdz", "absent"], "not a built copy"),
        (["--hpmpc", "absent"], "not a built copy"),
    ],
)
def test_bad_arguments_are_refused(compare, words, message):
    done = compare(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("flag", "source", "executables"),
    [
        ("--mp-spdz", "Networking/ServerSocket.cpp", ["replicated-ring-party.x"]),
        ("--hpmpc", "core/networking/socket.hpp", [f"executables/run-P{i}.o" for i in range(3)]),
    ],
)
def test_a_copy_that_would_listen_beyond_loopback_is_refused(
    compare, tmp_path, flag, source, executables
):
    script(tmp_path / source, "INADDR_ANY")
    for executable in executables:
        os.utime(script(tmp_path / executable, "exit 1"), (0, 0))
    assert "change INADDR_ANY to" in compare(flag, tmp_path).stderr
    script(tmp_path / source, "htonl(INADDR_LOOPBACK)")
    assert "is older than" in compare(flag, tmp_path).stderr
