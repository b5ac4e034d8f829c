import json
import shutil
import time

import numpy as np
import pytest
from conftest import ROOT, command

import tercet as tc
from tercet import federated


def running_total(name="shop/sums", **options):
    values = federated.contributor_input("values", 4, bounds=(0, 100), dtype=int, rows="at_most")
    total = tc.state("total", 0, bounds=(0, 1e12))
    following = tc.clip(total + federated.federated_sum(values.sum()), 0, 10**12)
    program = tc.Program("round").update(total, following).reveal("total", following)
    return federated.FederatedComputation(name, program, min_contributors=2, **options)


def test_two_rounds_give_thirty(s):
    sums, data = running_total(), [[0, 3, 5, 1], {"values": np.array([2, 4])}]
    sums(s, data)
    assert dict(sums(s, data)) == {"total": 30, "contributors": 2}
    with pytest.raises(tc.PolicyError, match="needs 2"):
        sums(s, data[:1])
    assert sums(s, streams=[(1, list(range(9)))])["total"] == 66


def test_a_computation_keeps_its_name_and_the_round_that_it_was_given():
    program = running_total().computation
    sums = federated.FederatedComputation("sums", program, min_contributors=2)
    program.reveal("later", 1)
    with pytest.raises(tc.InputError, match="later"):
        program.reveal("later", 2)
    for value in (3, 4):
        sums.computation.reveal("later", value)
    with pytest.raises(AttributeError):
        sums.name = "other"


def test_names_hashes_and_forms():
    assert len({running_total(), running_total(), running_total("other")}) == 2
    assert running_total() != running_total(privacy=(1, 1e-6))
    assert "values: secret integer[4]" in running_total().type_signature
    assert running_total().map_reduce_form["accumulate"].name == "shop/sums/accumulate"
    assert ("valid", [0, 1, 2]) in (
        running_total().distribute_aggregate_form["client_to_server_aggregation"].explain().openings
    )
    with pytest.raises(tc.InputError, match="invalid"):
        running_total("^invalid^")


def test_words_through_a_dictionary_and_a_broadcast_model(s):
    words = tc.Dictionary(["no", "yes"], unk=0)
    ids = federated.contributor_input("words", 2, dictionary=words)
    model = tc.nn.Embedding(3, 1)
    model.load_state_dict(s, {"weight": [[0.0], [-1.0], [2.0]]})
    mean = federated.federated_mean(model(ids).sum(), bounds=(-3, 3))
    moods = federated.FederatedComputation(
        "moods", tc.Program("round").reveal("mean", mean), min_contributors=1, broadcast=model
    )
    assert moods(s, [["yes", "yes"], ["no", "eh"]])["mean"] == pytest.approx(1, abs=1e-4)


def test_what_would_be_miscounted_is_refused(s, tmp_path):
    def total(shape, **options):
        x = federated.contributor_input("x", shape, rows="at_most", bounds=(0, 9), **options)
        program = tc.Program("round").reveal("total", federated.federated_sum(x.sum(0)))
        return federated.FederatedComputation("total", program, min_contributors=1)

    with pytest.raises(tc.InputError, match="padding"):
        total(4, dictionary=tc.Dictionary(["yes", "no"]))
    (tmp_path / "words").write_text("yes\nno\n")
    with pytest.raises(tc.InputError, match="header"):
        total(4, dictionary=tc.Dictionary(["yes", "no"], unk=0))(s, [tmp_path / "words"])
    (tmp_path / "first").write_text("units,price\n1,9\n")
    (tmp_path / "second").write_text("price,units\n9,1\n")
    files = [tmp_path / "first", tmp_path / "second"]
    with pytest.raises(tc.InputError, match="name its columns"):
        total((4, 2))(s, files)
    assert total((4, 2), columns=["units", "price"])(s, files)["total"].tolist() == [2, 18]


def test_the_mean_of_padded_rows_is_refused_until_it_is_masked(s):
    x = federated.contributor_input("x", 4, bounds=(0, 100), rows="at_most")

    def total(value):
        program = tc.Program("round").reveal("v", federated.federated_sum(value, bounds=(0, 1e4)))
        return federated.FederatedComputation("a", program, min_contributors=1)(s, [[100.0, 80.0]])

    for name in ("mean", "min", "var", "std", "median"):
        with pytest.raises(tc.InputError, match="padding of 'x'"):
            total(getattr(tc, name)(x))
        masked = getattr(tc, name)(x, where=federated.rows_present(x) == 1)
        assert total(masked)["v"] == pytest.approx(getattr(np, name)([100, 80]), abs=1e-3)


def test_eligibility_has_the_bytes_of_its_fields():
    info = federated.create_task_eligibility_info(3, ["a"], [1])
    assert info.serialize() == b"\x08\x03\x12\x08\x0a\x01a\x15\x00\x00\x80\x3f"
    assert federated.TaskEligibilityInfo.parse(info.serialize()).task_weights == {"a": 1}


@pytest.mark.parametrize("first_format", [False, True])
def test_contributors_on_daemons(daemons, tmp_path, first_format):
    for name in "abcde":
        command("keygen", tmp_path / name, "--name", name)
        shutil.copy(daemons.client.with_name("cluster.toml"), tmp_path / name)
        for config in daemons.parties:
            command("contributors", "add", tmp_path / name / f"{name}.card", "--config", config)
    (tmp_path / "b.csv").write_text("value\n2\n4\n")
    phone = federated.Contributor(tmp_path / "a/client.toml")
    with tc.Session.connect(daemons.client) as s:
        if first_format:
            file = ROOT / "tests/federated/round_v1/sums.job"
            job = json.loads(command("submit", file, "--config", daemons.client, "--json"))["job"]
        else:
            job = s.submit(running_total().job(target=5))
        deadline = time.monotonic() + 120
        while not (tasks := phone.check_in(phone.eligibility([9], lambda facts: facts.rows))):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert phone.contribute(tasks[0], [9]) == "stored"
        assert phone.eligibility([9]).task_weights == {"shop/sums": 0}
        assert phone.remark == ""
        guests = {tmp_path / name / "client.toml": tmp_path / "b.csv" for name in "bcde"}
        assert phone.contribute_for(tasks[0], guests) == [("stored", "")] * 4
        assert s.wait(job)["total"] == 33
