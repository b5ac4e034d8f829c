"""Whole models against ONNX Runtime and scikit-learn, and files that must be refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from conftest import command
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn import datasets, linear_model, neural_network, pipeline, preprocessing

import tercet as tc

MODELS = Path(__file__).with_name("models")
RANDOM = np.random.default_rng(0)
# The columns of this data lie between 0.1 and 1,700.
WINE, GROWER = datasets.load_wine(return_X_y=True)
WINE = WINE.astype(np.float32)
NAMES = np.array(["anna", "bert", "carl"])[GROWER]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def opened(s, path, secret, **options):
    return tc.onnx.share(s, path, owner=1, **options) if secret else tc.onnx.load(path)


def runtime(path, x):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {session.get_inputs()[0].name: x})[-1]


@pytest.mark.parametrize("bits", [16, tc.PRECISE])
@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("exporter", ["", "_torchscript"])
@pytest.mark.parametrize("name", ["mlp", "cnn", "resnet", "gru"])
def test_pytorchs_exports_at_any_batch_size(s, name, exporter, secret, bits):
    path = MODELS / f"{name}{exporter}.onnx"
    model = opened(s, path, secret, fraction_bits=bits)
    ((batch, *extents),) = model.inputs.values()
    assert batch is None
    for rows in (1, 3):
        shape = rows, *extents
        x = (
            RANDOM.integers(11, size=shape)
            if name == "gru"
            else RANDOM.normal(size=shape).astype("f")
        )
        np.testing.assert_allclose(
            s.reveal(model(s.share(x, fraction_bits=bits))), runtime(path, x), atol=2e-3
        )


def fitted(folder, steps, labels, **options):
    model = pipeline.make_pipeline(*steps).fit(WINE, labels)
    onnx.save(to_onnx(model, WINE[:1], options=options or None), folder / "model.onnx")
    return model, folder / "model.onnx"


SCALERS = "StandardScaler MinMaxScaler RobustScaler MaxAbsScaler Normalizer".split()


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("scaler", SCALERS)
def test_scikit_learns_scalers(s, tmp_path, scaler, secret):
    model, path = fitted(tmp_path, [getattr(preprocessing, scaler)()], None)
    found = s.reveal(opened(s, path, secret)(s.share(WINE)))
    np.testing.assert_allclose(found, model.transform(WINE), atol=1e-3)


@pytest.mark.parametrize("norm", ["max", "l1", "l2"])
def test_a_normalizer_takes_negative_values_as_scikit_learn_does(s, tmp_path, norm):
    model, path = fitted(tmp_path, [preprocessing.Normalizer(norm)], None)
    x = np.stack([-WINE[0], WINE[1] - 900])
    found = s.reveal(tc.onnx.load(path)(s.share(x)))
    np.testing.assert_allclose(found, model.transform(x), atol=1e-3)


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("labels", [GROWER * 5, NAMES, GROWER % 2, NAMES == "bert"])
@pytest.mark.parametrize("zipmap", [False, True])
@pytest.mark.parametrize("kind", [linear_model.LogisticRegression, neural_network.MLPClassifier])
def test_scikit_learns_classifiers(s, tmp_path, kind, zipmap, labels, secret):
    steps = [preprocessing.StandardScaler(), kind(random_state=0, max_iter=30)]
    model, path = fitted(tmp_path, steps, labels, zipmap=zipmap)
    imported = opened(s, path, secret)
    label, scores = s.reveal(list(imported.run({"X": s.share(WINE[::9])}).values()))
    np.testing.assert_allclose(scores, model.predict_proba(WINE[::9]), atol=1e-3)
    names = np.array(imported.classes)
    assert (
        names == (model.classes_ if labels is NAMES else (model.classes_ * 1).astype(str))
    ).all()
    assert ((names[label] if labels is NAMES else label) == model.predict(WINE[::9])).all()


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize(
    "steps",
    [
        [linear_model.LinearRegression()],
        [linear_model.Ridge()],
        [preprocessing.MinMaxScaler(), neural_network.MLPRegressor(random_state=0, max_iter=30)],
    ],
)
def test_scikit_learns_regressors(s, tmp_path, steps, secret):
    model, path = fitted(tmp_path, steps, GROWER * 1.0)
    found = s.reveal(opened(s, path, secret)(s.share(WINE)))
    np.testing.assert_allclose(found[:, 0], model.predict(WINE), atol=1e-3)


def write_model(path, nodes, weights=(), extents=(None, 2), opset=18):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, extents) for name in "xy")
    tensors = [numpy_helper.from_array(np.array(v, "f"), name) for name, v in dict(weights).items()]
    graph = helper.make_graph(nodes, "graph", [x], [y], tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), path)
    return path


def test_a_huge_limit_of_clip_is_dropped_only_on_its_own_side(s, tmp_path):
    def clipped(low, high):
        nodes = [helper.make_node("Clip", ["x", "low", "high"], ["y"])]
        path = write_model(tmp_path / "clip.onnx", nodes, {"low": low, "high": high})
        return s.reveal(tc.onnx.load(path)(s.share([[-1.0, 2.0]]))).tolist()

    assert clipped(-1e30, 1e30) == [[-1, 2]]
    for limit in (1e30, -1e30):
        assert clipped(limit, limit) == [pytest.approx([limit] * 2)]
    for limit in (1e35, -1e35):
        with pytest.raises((tc.InputError, tc.RangeError)):
            clipped(limit, limit)


def test_every_unsupported_op_is_listed_at_once(tmp_path):
    nodes = [
        helper.make_node("LSTM", ["x"], ["a"]),
        helper.make_node("Relu", ["a"], ["b"], slope=2),
        helper.make_node("Add", ["b", "b"], ["c"], domain="com.example"),
        helper.make_node("MaxPool", ["c"], ["d", "where"], kernel_shape=[1]),
        helper.make_node("Pad", ["d"], ["e"], mode="mirror"),
        helper.make_node("LSTM", ["e"], ["y"]),
    ]
    with pytest.raises(tc.InputError) as refusal:
        tc.onnx.load(write_model(tmp_path / "odd.onnx", nodes, opset=99))
    assert (
        "LSTM, MaxPool with its output 1, Pad with mode=mirror, Relu with slope=2, "
        "com.example.Add, operator set 99;"
    ) in str(refusal.value)


def test_the_other_parties_learn_the_architecture_and_no_weight(tmp_path):
    """Under join, the parties must agree on the program, and only the owner has the file."""
    nodes = [
        helper.make_node("Exp", ["logs"], ["gains"]),
        helper.make_node("Mul", ["x", "gains"], ["a"]),
        helper.make_node("Pow", ["a", "two"], ["y"]),
    ]

    def told(logs):
        path = write_model(tmp_path / "model.onnx", nodes, {"logs": logs, "two": 2})

        def body(s):
            model = tc.onnx.share(s, path if s.party == 1 else None, owner=1)
            y = model(s.share([[1.0, 2.0]] if s.party == 0 else None, owner=0))
            return y.bounds, str(tc.explain(y)), s.reveal(y, to=2)

        return tc.simulate_parties(body)[2]

    first, second = told([0, np.log(3)]), told([np.log(5), 0])
    assert first[:2] == second[:2]
    np.testing.assert_allclose([first[2][0], second[2][0]], [[1, 36], [25, 4]], atol=1e-3)
    with pytest.raises(tc.InputError, match="absent.onnx"):
        tc.simulate_parties(lambda s: tc.onnx.share(s, tmp_path / "absent.onnx", owner=1))
    with pytest.raises(tc.PeerError, match="calls OnnxModel for party 1"):
        tc.simulate_parties(lambda s: s.publish(1) if s.owns(1) else tc.onnx.share(s, owner=1))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32])
def test_weights_stay_secret_through_casts_and_powers(s, tmp_path, dtype):
    nodes = [
        helper.make_node("Constant", [], ["two"], value_float=2.0),
        helper.make_node("Cast", ["w"], ["real"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Pow", ["two", "real"], ["gains"]),
        helper.make_node("Mul", ["x", "gains"], ["y"]),
    ]
    model = onnx.load(write_model(tmp_path / "model.onnx", nodes))
    model.graph.initializer.append(numpy_helper.from_array(np.array([1, 3], dtype), "w"))
    onnx.save(model, tmp_path / "model.onnx")
    gains = tc.onnx.share(s, tmp_path / "model.onnx", owner=1)(np.ones((1, 2)))
    assert gains.secret
    np.testing.assert_allclose(s.reveal(gains), [[2, 8]], atol=1e-4)


def test_a_small_coefficient_of_a_large_column_keeps_its_digits(s, tmp_path):
    x = RANDOM.random((9, 2)) * [1, 1e6]
    model = linear_model.LinearRegression().fit(x, x @ [2, 6e-6])
    onnx.save(to_onnx(model, x[:1]), tmp_path / "model.onnx")
    found = s.reveal(tc.onnx.share(s, tmp_path / "model.onnx", owner=1)(s.share(x)))
    np.testing.assert_allclose(found[:, 0], model.predict(x), atol=1e-3)


@pytest.mark.parametrize("secret", [False, True])
def test_a_column_too_narrow_for_stated_bits_to_scale_is_refused(s, tmp_path, secret):
    steps = [preprocessing.Normalizer(), preprocessing.StandardScaler()]
    model, path = fitted(tmp_path, steps, None)
    with pytest.raises(tc.InputError, match="16 fraction bits"):
        opened(s, path, secret, fraction_bits=16)(s.share(WINE, fraction_bits=16))
    found = s.reveal(opened(s, path, secret)(s.share(WINE)))
    np.testing.assert_allclose(found, model.transform(WINE), atol=1e-4)
    found = s.reveal(opened(s, path, secret, fraction_bits=30)(s.share(WINE, fraction_bits=30)))
    np.testing.assert_allclose(found, model.transform(WINE), atol=1e-3)


def test_weights_that_would_lose_their_digits_are_refused(s, tmp_path):
    nodes = [
        helper.make_node("Relu", ["x"], ["a"]),
        helper.make_node("MatMul", ["a", "w"], ["y"], name="tiny"),
    ]
    path = write_model(tmp_path / "model.onnx", nodes, {"w": np.eye(2) * 1e-5})
    with pytest.raises(tc.InputError, match="'tiny'.*16 fraction bits"):
        tc.onnx.share(s, path, owner=0, fraction_bits=16)
    shared = [tc.onnx.share(s, path, owner=0, fraction_bits=bits) for bits in (32, tc.PRECISE)]
    for model in (*shared, tc.onnx.load(path)):
        np.testing.assert_allclose(s.reveal(model(s.share([[1e5, 3e5]]))), [[1, 3]], atol=1e-3)


def test_wrong_inputs_name_the_input_or_the_node(s, tmp_path):
    model = tc.onnx.load(MODELS / "mlp_torchscript.onnx")
    with pytest.raises(tc.ShapeError, match=r"'x' has shape \[-1, 4\].*\[4\]"):
        model(s.share(np.zeros(4)))
    with pytest.raises(tc.InputError, match="'x'"):
        model.run({"y": s.share(np.zeros((1, 4)))})
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"], name="first")]
    path = write_model(tmp_path / "model.onnx", nodes, {"w": np.eye(2)}, extents=(None, None))
    with pytest.raises(tc.ShapeError, match=r"node 'first' \(MatMul\)"):
        tc.onnx.load(path)(s.share(np.zeros((1, 3))))


@pytest.mark.parametrize(
    "node",
    [
        helper.make_node("ArgMax", ["x"], ["y"], select_last_index=1),
        helper.make_node("GRU", ["x", "w", "w"], ["y"], hidden_size=1),
    ],
)
def test_a_huge_extent_is_refused_before_memory_is_taken_for_it(tmp_path, node):
    shape = 2**33, 1, 1
    path = write_model(tmp_path / "model.onnx", [node], {"w": np.ones((1, 3, 1))}, shape)
    with pytest.raises(tc.InputError, match=r"more than 2\^"):
        tc.onnx.load(path)(tc.input("x", shape, owner=0))


def test_external_weights_must_lie_beside_the_model(tmp_path):
    path = Path(shutil.copy(MODELS / "resnet.onnx", tmp_path))
    with pytest.raises(tc.InputError, match="resnet.onnx.data, which is missing"):
        tc.onnx.load(path)
    (tmp_path / "resnet.onnx.data").write_bytes((MODELS / "resnet.onnx.data").read_bytes()[:-1])
    with pytest.raises(tc.InputError, match="cut short"):
        tc.onnx.load(path)
    for location in (str(MODELS / "resnet.onnx.data"), "a/../../resnet.onnx.data"):
        model = onnx.load(path, load_external_data=False)
        for tensor in model.graph.initializer:
            for entry in tensor.external_data:
                entry.value = location if entry.key == "location" else entry.value
        (tmp_path / "other.onnx").write_bytes(model.SerializeToString())
        with pytest.raises(tc.InputError, match="outside the model's folder"):
            tc.onnx.load(tmp_path / "other.onnx")


@pytest.mark.parametrize("name", ["cnn", "gru", "mlp"])
def test_a_damaged_file_gives_an_error_or_a_model(tmp_path, name):
    whole, refused = (MODELS / f"{name}_torchscript.onnx").read_bytes(), 0
    random = np.random.default_rng(1)
    for _ in range(300):
        data = bytearray(whole)
        data[random.integers(len(data))] = random.choice([0, 1, 2, 7, 127, 255])
        (tmp_path / "model.onnx").write_bytes(data[: random.choice([None, None, len(data) // 2])])
        try:
            model = tc.onnx.load(tmp_path / "model.onnx")
            shapes = [[n or 2 for n in shape] for shape in model.inputs.values()]
            model(*(tc.input("x", shape, owner=0, dtype=int) for shape in shapes))
        except tc.Error:
            refused += 1
    assert 50 < refused < 300


def predict(*words, status=0):
    out = command("predict", *words, "--json", status=status)
    return json.loads(out) if status == 0 else out


@pytest.mark.parametrize("flags", [[], ["--model-owner", "2", "--to", "left"]])
def test_predict_joins_files_for_a_classifier(tmp_path, flags):
    steps = [preprocessing.StandardScaler(), linear_model.LogisticRegression()]
    model, path = fitted(tmp_path, steps, NAMES)
    frame = pd.DataFrame(WINE[::20], columns=[f"c{i}" for i in range(13)]).rename_axis("id")
    frame.iloc[:, :5].mask(frame == frame.iloc[1, 1]).to_csv(tmp_path / "left.csv")
    frame.iloc[:0:-1, 5:].to_csv(tmp_path / "right.csv")
    files = tmp_path / "left.csv", tmp_path / "right.csv"
    found = predict(*files, "--key", "id", "--model", path, "--columns", ",".join(frame), *flags)
    assert found["predictions"] == [None, None, *model.predict(WINE[40::20])]
    np.testing.assert_allclose(
        found["probabilities"][2:], model.predict_proba(WINE[40::20]), atol=1e-4
    )
    assert ("the model, but not its weights" in found["learned"]["everyone"]) == bool(flags)


def test_predict_finds_named_inputs_and_gives_a_probability_or_a_quantity(tmp_path):
    from sklearn.compose import ColumnTransformer

    frame = pd.DataFrame({"acid": WINE[:, 1], "proline": WINE[:, 12].astype(np.int64)})
    frame.iloc[::30, ::-1].assign(note="x").to_csv(tmp_path / "rows.csv", index=False)
    columns = ColumnTransformer([(x, preprocessing.StandardScaler(), [x]) for x in frame])
    for last in (linear_model.LogisticRegression(), linear_model.LinearRegression()):
        model = pipeline.make_pipeline(columns, last).fit(frame, GROWER % 2)
        onnx.save(to_onnx(model, frame[:1]), tmp_path / "model.onnx")
        found = predict(tmp_path / "rows.csv", "--model", tmp_path / "model.onnx")["predictions"]
        rows = frame[::30]
        expected = model.predict_proba(rows)[:, 1] if hasattr(last, "C") else model.predict(rows)
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_predict_needs_to_be_told_of_logits_and_of_spare_columns(tmp_path):
    x = RANDOM.normal(size=(3, 4)).astype("f")
    pd.DataFrame(x, columns=list("abcd")).assign(label=1).iloc[:, ::-1].to_csv(
        tmp_path / "rows.csv", index=False
    )
    words = tmp_path / "rows.csv", "--model", MODELS / "mlp.onnx"
    assert "takes 4 column(s), and there are 5" in predict(*words, status=2)
    assert "--logits" in predict(*words, "--columns", "a,b,c,d", status=2)
    found = predict(*words, "--columns", "a,b,c,d", "--logits")
    scores = np.exp(runtime(MODELS / "mlp.onnx", x))
    np.testing.assert_allclose(
        found["probabilities"], scores / scores.sum(1, keepdims=True), atol=1e-4
    )
    assert "not an ONNX model" in predict(
        tmp_path / "rows.csv", "--model", tmp_path / "rows.csv", status=2
    )


def test_predict_never_fills_an_input_by_the_order_of_files_or_columns(tmp_path):
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    path = write_model(tmp_path / "model.onnx", nodes, {"w": [[100], [1]]})
    for name, text in {"a": "rooms\n2\n", "b": "area\n50\n", "c": "area,rooms\n50,2\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    for names in ("ab", "ba", "c"):
        words = *(tmp_path / f"{name}.csv" for name in names), "--model", path
        assert "--columns" in predict(*words, status=2)
        assert predict(*words, "--columns", "rooms,area")["predictions"] == [250]


def test_predict_gives_a_lone_input_the_column_of_its_name_or_the_only_one(tmp_path):
    path = write_model(tmp_path / "m.onnx", [helper.make_node("Neg", ["x"], ["y"])], (), (None, 1))
    for text in ("other\n2\n", "other,x\n1,2\n"):
        (tmp_path / "rows.csv").write_text(text)
        assert predict(tmp_path / "rows.csv", "--model", path)["predictions"] == [-2]


def exported_with_rows(folder, model, labels, dtype="f", **options):
    x = np.random.default_rng(2).normal(size=(len(labels), 2)).astype(dtype)
    onnx.save(to_onnx(model.fit(x, labels), x[:1], options=options), folder / "model.onnx")
    pd.DataFrame(x[:5], columns=["a", "b"]).to_csv(folder / "rows.csv", index=False)
    return x[:5], (folder / "rows.csv", "--model", folder / "model.onnx", "--columns", "a,b")


@pytest.mark.parametrize(
    ("model", "dtype", "flags"),
    [
        (linear_model.LogisticRegression(), "f", []),
        (linear_model.LogisticRegression(), "d", ["--model-owner", "1"]),
        (linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0), "f", []),
    ],
)
def test_logits_of_two_classes_give_scikit_learns_probability(tmp_path, model, dtype, flags):
    x, words = exported_with_rows(tmp_path, model, NAMES[::9] == "bert", dtype, raw_scores=True)
    found = predict(*words, "--logits", *flags)["predictions"]
    np.testing.assert_allclose(found, model.predict_proba(x)[:, 1], atol=1e-4)


@pytest.mark.parametrize("weights", [[[1, -1], [2, -2]], [[1, 3], [2, 0]]])
def test_two_logits_of_a_network_go_through_a_softmax(tmp_path, weights):
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    path = write_model(tmp_path / "model.onnx", nodes, {"w": weights})
    (tmp_path / "rows.csv").write_text("a,b\n0.5,0.25\n")
    found = predict(tmp_path / "rows.csv", "--model", path, "--columns", "a,b", "--logits")
    powers = np.exp(np.array([0.5, 0.25]) @ weights)
    assert found["predictions"] == pytest.approx([powers[1] / powers.sum()], abs=1e-4)


def test_probabilities_are_found_before_a_list_of_classes_and_are_no_logits(tmp_path):
    model = linear_model.LogisticRegression()
    options = {"zipmap": False, "output_class_labels": True}
    x, words = exported_with_rows(tmp_path, model, GROWER[::9] % 2, **options)
    np.testing.assert_allclose(
        predict(*words)["predictions"], model.predict_proba(x)[:, 1], atol=1e-4
    )
    assert "leave out --logits" in predict(*words, "--logits", status=2)


def test_a_deviation_is_not_taken_for_the_prediction(s, tmp_path):
    model = linear_model.BayesianRidge()
    x, words = exported_with_rows(tmp_path, model, WINE[::9, 0], return_std=True)
    np.testing.assert_allclose(predict(*words)["predictions"], model.predict(x), atol=1e-4)
    found = s.reveal(tc.onnx.load(tmp_path / "model.onnx")(s.share(x)))
    np.testing.assert_allclose(found[:, 0], model.predict(x), atol=1e-3)


def test_predict_must_be_told_which_of_several_outputs_is_meant(tmp_path):
    model = linear_model.LogisticRegression()
    x, words = exported_with_rows(tmp_path, model, GROWER[::9], zipmap="columns")
    assert "i0, i1, i2; choose one with --model-output" in predict(*words, status=2)
    assert "no output 'i3'" in predict(*words, "--model-output", "i3", status=2)
    found = predict(*words, "--model-output", "i1")["predictions"]
    np.testing.assert_allclose(found, model.predict_proba(x)[:, 1], atol=1e-4)
