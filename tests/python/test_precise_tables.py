"""Small and large values in tables, uploads, ONNX models and federated totals, by default."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
from conftest import command
from onnx import TensorProto, helper, numpy_helper

import tercet as tc
from tercet import federated

SMALL = [2e-6, 3e-6, 4e-6, 5e-6, 6e-6]


def test_filters_and_derived_columns_keep_small_values(s):
    draw = np.random.default_rng(1)
    frame = pd.DataFrame({"x": draw.normal(0, 1e-6, 60), "n": draw.integers(0, 4, 60)})
    frame["y"] = frame.x * 1.01e6 + draw.normal(0, 0.1, 60)

    def derive(t):
        return t[t["x"] > -1e-6].assign(z=t["x"] * 1e6, key=t["n"] * 0.1, tiny=t["x"] * -1e-3)

    table, frame = derive(s.table(frame)), derive(frame)
    found = tc.describe(s, table[["z", "tiny", "key"]], stats=["min", "max"])
    expected = frame[["z", "tiny", "key"]].agg(["count", "mean", "std", "min", "max"]).T
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-11)
    fit = tc.train(s, table[["z", "y"]], label="y", model="linear", reveal_model=True)
    np.testing.assert_allclose(
        fit.coefficients["coefficient"], np.polyfit(frame.z, frame.y, 1), rtol=1e-10
    )
    assert s.reveal(s.table({"x": SMALL})["x"].mean()) == pytest.approx(4e-6, rel=1e-14)


@pytest.mark.parametrize(("centre", "spread"), [(0, 1e-6), (5, 0.002), (1.7e12, 1e3), (0, 2e11)])
def test_statistics_by_a_computed_key_are_right_at_any_scale(s, centre, spread):
    draw = np.random.default_rng(2)
    frame = pd.DataFrame({"x": draw.normal(centre, spread, 40), "n": np.arange(40) % 4})

    def figures(t):
        groups = t.assign(key=t["n"] * 0.1 + 0.2).groupby("key")
        return groups.agg(**{name: ("x", name) for name in ("mean", "std", "var", "min")})

    found, expected = s.reveal(figures(s.table(frame))), figures(frame).reset_index()
    # pandas would lose digits of a spread to the offset.
    expected[["std", "var"]] = figures(frame.assign(x=frame.x - centre))[["std", "var"]].to_numpy()
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_an_upload_serves_precise_inputs_and_those_that_state_their_bits(daemons, tmp_path):
    pd.DataFrame({"x": SMALL, "y": np.arange(5) / 4}).to_csv(tmp_path / "d.csv", index=False)
    for flags in (["--name", "fine"], ["--name", "rough", "--fraction-bits", 16]):
        command("share", tmp_path / "d.csv", *flags, "--config", daemons.client)
    with tc.Session.connect(daemons.client) as s:
        assert s.reveal(s.table("client:fine")["x"].mean()) == pytest.approx(4e-6, rel=1e-14)
        for table in (s.table("client:fine", fraction_bits=16), s.table("client:rough")):
            assert s.reveal(table["y"].sum()) == 2.5


@pytest.mark.parametrize("owner", [[], ["--model-owner", 0]])
def test_an_onnx_model_scales_a_tiny_column_up(tmp_path, owner):
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "scaling",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 1])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["n", 1])],
        [numpy_helper.from_array(np.array([[1e8]], np.float32), "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "m.onnx")
    (tmp_path / "d.csv").write_text("x\n1e-8\n2e-8\n4e-8\n")
    found = command("predict", tmp_path / "d.csv", "--model", tmp_path / "m.onnx", "--json", *owner)
    np.testing.assert_allclose(json.loads(found)["predictions"], [1, 2, 4], rtol=1e-12)


def test_a_federated_mean_keeps_small_values(s):
    x = federated.contributor_input("x", (1,), bounds=(0, 1))
    program = tc.Program("round").reveal("mean", federated.federated_mean(x))
    program.reveal("clipped", federated.federated_sum(x * 1e6, clip_norm=4.5))
    average = federated.FederatedComputation("small", program, min_contributors=5)
    found = average(s, [[value] for value in SMALL])
    assert found["mean"] == pytest.approx([4e-6], rel=1e-7)
    assert found["clipped"] == pytest.approx([2 + 3 + 4 + 4.5 + 4.5], rel=1e-9)
