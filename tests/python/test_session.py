import concurrent.futures
import fractions
import inspect
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from conftest import ROOT, command, running_daemons, trial_cluster

import tercet as tc


def mean_square(s, array):
    x = s.share(array if s.owns(1) else None, owner=1, bounds=(-10, 10))
    return s.reveal(tc.mean(tc.square(x)), to=None if s.party is None else 2)


def test_one_program_runs_in_every_kind_of_session(daemons, tmp_path):
    array = np.arange(1.0, 5.0)
    for start in (
        tc.Session.simulate,
        tc.Session.local,
        lambda: tc.Session.local(link="direct"),
        lambda: tc.Session.connect(daemons.client),
    ):
        with start() as s:
            found = mean_square(s, array)
            assert isinstance(found, np.ndarray) and found == 7.5
            assert s.cost.bytes > 0

    def as_party(config):
        with tc.Session.join(config) as s:
            return mean_square(s, array)

    with trial_cluster(tmp_path / "joined") as parties:
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            assert list(pool.map(as_party, parties)) == [None, None, 7.5]


@pytest.mark.parametrize("dtype", "? i1 u1 >i2 u2 i4 >u4 i8 u8 f2 f4 >f8 g O".split())
def test_arrays_of_any_dtype_and_stride(s, dtype):
    whole = (np.arange(24).reshape(2, 3, 4) % 7).astype(dtype)
    views = whole, whole.T, whole[::-1, :, ::2], np.broadcast_to(whole[0, 0], (2, 4)), whole[:0]
    for view in (*views, whole[1, 1, 1]):
        found = s.reveal(s.share(view))
        assert found.dtype.kind == {"u": "i", "O": "i"}.get(whole.dtype.kind, whole.dtype.kind)
        np.testing.assert_array_equal(found, view)


def test_integers_stay_exact(s):
    ends = [2**63 - 1, -(2**63), 2**53 + 1]
    assert s.reveal(s.share(ends)).tolist() == ends
    assert s.reveal(s.share([fractions.Fraction(1, 4), 1])).tolist() == [0.25, 1]


@pytest.mark.parametrize(
    "values",
    [
        np.array([2**63], np.uint64),
        [2**63, -1],
        [2**70],
        [1j],
        ["1"],
        [1, None],
        [np.nan],
        [1e300],
        np.array(["2020-01-01"], "M8[D]"),
        np.ma.array([1, 2], mask=[0, 1]),
        None,
    ],
)
def test_values_that_would_change_are_refused(s, values):
    with pytest.raises(tc.InputError):
        s.share(values)


def test_errors_are_exceptions(s, tmp_path):
    x = s.share([1.0, -1.0])
    with pytest.raises(tc.InputError, match="bounds"):
        s.share([11], bounds=(-10, 10))
    with pytest.raises(tc.ShapeError, match=r"\[2\].*\[3\]"):
        x + np.ones(3)
    with pytest.raises(tc.RangeError, match="mpc_log"):
        s.reveal(tc.log(x))
    with pytest.raises(tc.LimitError):
        tc.broadcast_to(x, (2**30, 2**30, 2))
    with pytest.raises(IndexError):
        x[2]
    with pytest.raises(tc.InputError, match="0, 1 or 2"):
        s.reveal(x, to="lab")
    with trial_cluster(tmp_path / "absent"), pytest.raises(tc.PeerError, match="party"):
        tc.Session.connect(tmp_path / "absent/client/client.toml").datasets()
    assert s.reveal(x).tolist() == [1, -1]
    s.close()
    with pytest.raises(tc.Error, match="closed"):
        s.reveal(x)


def test_a_run_without_approval_names_the_job_to_approve(tmp_path):
    with running_daemons(tmp_path / "cluster") as daemons:
        daemons.add(0, "patients", ROOT / "examples/diabetes_keyed/clinic.csv")

        def mean_age():
            with tc.Session.connect(daemons.client) as s:
                patients = s.table("party0:patients")
                return s.reveal(patients[patients["id"] != "x"]["age"].mean())

        with pytest.raises(tc.PolicyError, match="tercet approve") as refusal:
            mean_age()
        job = str(refusal.value).split("tercet approve ")[1][:16]
        explained = command("explain", job, "--config", daemons.parties[1])
        assert "which cells are not missing in 'party0:patients', columns age" in explained
        assert "columns age, with 0 for a gap" in explained
        assert "hashes, which a guess can be checked against" in explained
        for config in daemons.parties:
            command("approve", job, "--config", config)
        assert 40 < mean_age() < 60


@pytest.mark.parametrize(
    "look", [lambda x: 1 if x > 0 else 0, lambda x: x and x, lambda x: max(x, -x), lambda x: 1 in x]
)
def test_a_secret_cannot_be_branched_on(s, look):
    with pytest.raises(tc.InputError, match="tercet.where"):
        look(s.share([3.0]))


def test_printing_shows_no_value_and_sends_nothing(s):
    x = s.share([1234.0], bounds=(0, 2000))
    before = s.cost.bytes
    assert "1234" not in f"{x} {x!r}" and "secret precise real[1] in [0, 2000]" in repr(x)
    for convert in (np.asarray, float):
        with pytest.raises(tc.InputError, match="reveal"):
            convert(x)
    assert s.cost.bytes == before


def test_programs_states_and_explain(s):
    x = tc.input("x", 3, owner=1, bounds=(0, 9), dtype=int)
    total = tc.state("total", 0)
    step = tc.Program("step").update(total, total + x.sum()).reveal("large", total > 5, to=[2])
    assert ("large", [2]) in step.explain().openings and "large" in str(tc.explain(step))
    s.feed(x, [1, 2, 3])
    assert s.run(step)["large"].item() is False
    results = s.run(step, profile=True)
    assert dict(results) == {"large": True} and "mpc_greater" in str(results.profile)
    assert (results.cost.bytes, results.cost.rounds) == (
        step.explain().bytes,
        step.explain().rounds,
    )


def test_the_others_pass_none_for_a_number_or_a_path(s, tmp_path):
    def body(s):
        path = tmp_path / "model.safetensors" if s.owns(2) else None
        s.reveal_safetensors(path, tc.nn.Linear(2, 1), to=2)
        return s.publish(1, np.int32(442) if s.owns(1) else None)

    assert tc.simulate_parties(body) == [442] * 3
    assert b"weight" in (tmp_path / "model.safetensors").read_bytes()
    for number in (None, 2.5, 2**63):
        with pytest.raises(tc.InputError, match="whole number"):
            s.publish(0, number)
    with pytest.raises(tc.InputError, match="path"):
        s.reveal_safetensors(None, tc.nn.Linear(2, 1), to=2)


def test_simulate_parties_finds_a_party_that_touches_anothers_data():
    def body(s):
        flags = s.share([True, False] if s.party == 2 else None, owner=2)
        return flags.dtype == bool, s.publish(1, 40 + s.party), s.reveal(flags.sum(), to=0)

    assert tc.simulate_parties(body) == [(True, 41, 1), (True, 41, None), (True, 41, None)]
    with pytest.raises(tc.InputError, match="is party 2's"):
        tc.simulate_parties(lambda s: s.share([1], owner=2))
    with pytest.raises(tc.InputError, match="real numbers"):
        tc.simulate_parties(lambda s: s.share(["a"] if s.party == 2 else None, owner=2))


def test_a_job_runs_on_daemons(daemons):
    daemons.add(2, "outcomes", ROOT / "examples/diabetes/registry.csv")
    y = tc.input("y", (442, 1), owner=2)
    program = tc.Program("mean").reveal("mean", y.mean()).reveal("high", y[:2, 0] > 100)
    program.reveal("public", tc.constant([1, 2]) > 1)
    job = tc.Job("mean").feed(y, "party2:outcomes").run(program)
    with tc.Session.connect(daemons.client) as s:
        assert s.datasets() == {
            "party2:outcomes": tc.Dataset("file", 2, (442, 1), ("progression",), ())
        }
        results = s.wait(s.submit(job))
    assert results["mean"] == pytest.approx(152.1335, abs=1e-3)
    assert (~results["high"]).tolist() == [False, True]
    assert (~results["public"]).tolist() == [True, False]


def test_other_threads_run_during_a_run_and_cannot_share_its_session(s):
    y = tc.exp(s.share(np.ones(200_000)))

    def is_refused(call):
        try:
            call()
        except tc.InputError as error:
            assert "busy" in str(error)
            return True
        return False

    def reveal():
        while is_refused(lambda: s.reveal(y)):  # The question below holds the session too.
            time.sleep(0.001)

    run = threading.Thread(target=reveal)
    was_busy = False
    run.start()
    while run.is_alive() and not was_busy:
        was_busy = is_refused(lambda: s.party)
        run.join(0.001)
    run.join()
    assert was_busy


ENDLESS = """
import sys, numpy as np, tercet as tc
s = getattr(tc.Session, sys.argv[1])()
x = s.share(np.full((600, 600), 1 / 600), bounds=(0, 1))
y = x
for _ in range(int(sys.argv[2])):
    y = tc.tanh(y)
try:
    print("started", flush=True)
    while True:
        s.reveal(y[0, 0])
except KeyboardInterrupt:
    try:
        print("kept", s.reveal(x.sum()).round(-1))
    except tc.InputError as error:
        print(error)
"""


def test_an_unknown_link_is_refused():
    with pytest.raises(tc.InputError, match="choose grpc or direct"):
        tc.Session.local(link="rdma")


@pytest.mark.parametrize("kind", ["simulate", "local"])
@pytest.mark.parametrize("products, told", [(2000, "interrupt"), (0, "kept 600")])
def test_ctrl_c_ends_a_long_run_and_keeps_the_session_of_short_ones(kind, products, told):
    script = [sys.executable, "-c", ENDLESS, kind, str(products)]
    with subprocess.Popen(script, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(1)
            os.kill(child.pid, signal.SIGINT)
            assert told in child.communicate(timeout=200)[0]
        finally:
            child.kill()


def test_python_exits_while_another_thread_is_in_a_run():
    script = """
import threading, time, tercet as tc
def work():
    s = tc.Session.simulate()
    while True:
        s.cost
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=200).returncode == 0


FORKS = """
import multiprocessing, signal, tercet as tc
signal.alarm(100)
s = tc.Session.local()
x = s.share([1, 2])
def work(_):
    signal.alarm(100)
    try:
        with s:
            s.reveal(x)
    except tc.InputError as error:
        return "spawn" in str(error)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(work, [0]))
print(s.reveal(x))
"""


def test_a_forked_worker_is_told_to_spawn_and_its_parent_keeps_its_shares():
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True)
    assert done.stdout == "[True]\n[1 2]\n", done.stderr


def test_a_random_tensor_keeps_its_values_unless_it_is_for_each_run(s):
    x = s.share(np.arange(40))
    moved, drawn = tc.shuffle(x), tc.uniform(size=40)
    assert sorted([*s.reveal(moved[:30]), *s.reveal(moved[30:])]) == list(range(40))
    assert s.reveal(x * (drawn < 0.5)).sum() + s.reveal(x * (drawn >= 0.5)).sum() == 780
    assert (s.reveal(drawn) == s.reveal(drawn)).all()
    for fresh in tc.shuffle(x, each_run=True), tc.uniform(size=40, each_run=True):
        assert (s.reveal(fresh) != s.reveal(fresh)).any()


def test_a_shuffle_has_one_order_in_a_job_and_in_a_connected_session(daemons):
    moved = tc.shuffle(tc.constant(np.arange(40)))
    first, rest = tc.Program("a").reveal("a", moved[:30]), tc.Program("b").reveal("b", moved[30:])
    with tc.Session.connect(daemons.client) as s:
        done = s.wait(s.submit(tc.Job("split").run(first, 2).run(rest)))
        assert sorted([*s.run(first)["a"], *s.run(rest)["b"]]) == list(range(40))
    assert (done["a"][:30] == done["a"][30:]).all()
    assert sorted([*done["a"][:30], *done["b"]]) == list(range(40))


def test_batch_sums_are_refused_after_the_loop(s):
    sums = [rows.sum() for (rows,) in s.batches([s.share([1, 2, 3, 4])], 2, shuffle=False)]
    with pytest.raises(tc.InputError, match="inside the loop"):
        s.reveal(sums[0])
    assert s.reveal(sums[1]) == 7


def test_dictionaries(tmp_path):
    words = tc.Dictionary(["01", "02", "10", "11"], unk=0, blocklist=[2])
    assert len(words) == 5 and words.is_blocked(2)
    assert words.lookup([["10", "?"]]).tolist() == [[3, 0]]
    again = tc.Dictionary.from_description(words.description())
    assert again.reverse_lookup([3, 2, 1, 4, 0]).tolist() == ["10", "02", "01", "11", ""]
    (tmp_path / "words").write_text("a\r\nb\r\n")
    assert tc.Dictionary.from_word_list(tmp_path / "words").lookup("b") == 1


def test_the_package_carries_the_command():
    done = subprocess.run([sys.executable, "-m", "tercet", "--version"], capture_output=True)
    assert done.stdout.decode() == f"tercet {tc.__version__}\n"


@pytest.mark.parametrize(
    "module", [tc, tc.nn, tc.nn.functional, tc.optim, tc.metrics, tc.onnx, tc.federated]
)
def test_every_public_name_has_a_docstring(module):
    assert [name for name in module.__all__ if not inspect.getdoc(getattr(module, name))] == []
