"""Where an ONNX file may keep a weight, and which of its numbers the other parties learn."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node
from onnx.reference import ReferenceEvaluator

import tercet as tc

X = np.array([[1.0, 2.0], [4.0, 0.0]], "f")


def constant(name, values, dtype="f"):
    return make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(values, dtype)))


def cast(source, target, to=TensorProto.FLOAT):
    return make_node("Cast", [source], [target], to=to)


def write(folder, nodes, tensors=(), opset=18, outputs=("y",)):
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 2])
    graph = helper.make_graph(
        nodes, "g", [x], [onnx.ValueInfoProto(name=y) for y in outputs], tensors
    )
    sets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(graph, opset_imports=sets, ir_version=9), folder / "model.onnx")
    return folder / "model.onnx"


def runtime(path, x):
    return onnxruntime.InferenceSession(path).run(None, {"x": x})[0]


def expect_secret(s, path):
    """Of public data, a result is secret only if a weight is."""
    model = tc.onnx.share(s, path, owner=1)
    assert model(X).secret
    assert model.classes == []
    np.testing.assert_allclose(s.reveal(model(s.share(X))), runtime(path, X), atol=1e-3)


@pytest.mark.parametrize("in_node", [True, False])
@pytest.mark.parametrize("values", [3, [3, 0]])
@pytest.mark.parametrize("dtype", "i1 u1 i2 u2 i4 i8 ? f2 f4 f8".split())
def test_a_weight_of_any_type_is_secret_in_a_node_or_an_initializer(
    s, tmp_path, dtype, values, in_node
):
    # The shape keeps the owner from computing the cast beforehand.
    nodes = [
        make_node("Shape", ["x"], ["shape"]),
        make_node("Expand", ["w", "shape"], ["spread"]),
        cast("spread", "gains"),
        make_node("Mul", ["x", "gains"], ["y"]),
    ]
    stored = [numpy_helper.from_array(np.array(values, dtype), "w")]
    path = write(tmp_path, [constant("w", values, dtype)] * in_node + nodes, stored * (not in_node))
    expect_secret(s, path)


def with_ints(*nodes):
    return [cast("x", "ids", TensorProto.INT64), *nodes]


SHAPE = make_node("Shape", ["x"], ["shape"])
HIDING_PLACES = {
    "a list of integers": with_ints(
        make_node("Constant", [], ["w"], value_ints=[5, -7]),
        make_node("MatMul", ["ids", "w"], ["y"]),
    ),
    "a table": with_ints(
        constant("w", [9, 8, 7, 6, 5], "i1"), make_node("Gather", ["w", "ids"], ["y"])
    ),
    "a table that looks like classes": with_ints(
        constant("w", [9, 8, 7, 6, 5], "i8"),
        make_node("ArrayFeatureExtractor", ["w", "ids"], ["y"], domain="ai.onnx.ml"),
    ),
    "quantised positions": [
        constant("codes", [1, 1, 0], "u1"),
        cast("codes", "at", TensorProto.INT64),
        make_node("Gather", ["x", "at"], ["y"], axis=1),
    ],
    "a mask": [
        constant("w", [True, False], "?"),
        make_node("Neg", ["x"], ["other"]),
        make_node("Where", ["w", "x", "other"], ["y"]),
    ],
    "a threshold": [
        make_node("Constant", [], ["w"], value_float=1.5),
        make_node("Greater", ["x", "w"], ["y"]),
    ],
    "a small divisor": [constant("w", 0.0123), make_node("Div", ["x", "w"], ["y"])],
    "a large divisor": [constant("w", 1e10), make_node("Div", ["x", "w"], ["y"])],
    "a limit": [
        constant("low", -3.4e38),
        constant("w", 1.25),
        make_node("Clip", ["x", "low", "w"], ["y"]),
    ],
    "an exponent": [constant("w", [2.7, 0.3]), make_node("Pow", ["x", "w"], ["y"])],
    "a margin": [
        constant("pads", [0, 1, 0, 0], "i8"),
        constant("w", 0.75),
        make_node("Pad", ["x", "pads", "w"], ["y"]),
    ],
    "a filling": [
        SHAPE,
        make_node(
            "ConstantOfShape", ["shape"], ["w"], value=numpy_helper.from_array(np.array([0.3], "f"))
        ),
        make_node("Add", ["x", "w"], ["y"]),
    ],
}
OLD_HIDING_PLACES = {
    "an old limit": [make_node("Clip", ["x"], ["y"], max=1.25)],
    "an old margin": [make_node("Pad", ["x"], ["y"], pads=[0, 1, 0, 0], value=0.75)],
}


@pytest.mark.parametrize("place", [*HIDING_PLACES, *OLD_HIDING_PLACES])
def test_a_number_that_is_computed_with_is_secret(s, tmp_path, place):
    nodes = (HIDING_PLACES | OLD_HIDING_PLACES)[place]
    expect_secret(s, write(tmp_path, nodes, opset=18 if place in HIDING_PLACES else 10))


def test_the_architecture_is_the_same_for_other_numbers(tmp_path):
    def told(gain, limit):
        nodes = [
            constant("codes", gain, "i2"),
            cast("codes", "gain"),
            constant("limit", limit),
            make_node("Mul", ["x", "gain"], ["a"]),
            make_node("Clip", ["a", "", "limit"], ["y"]),
        ]
        path = write(tmp_path, nodes)

        def body(s):
            model = tc.onnx.share(s, path if s.party == 1 else None, owner=1)
            y = model(s.share(X if s.party == 0 else None, owner=0, bounds=(0, 4)))
            return y.bounds, str(tc.explain(y)), s.reveal(y, to=2)

        *known, result = tc.simulate_parties(body)[2]
        np.testing.assert_allclose(result, np.minimum(X * gain, limit), atol=1e-3)
        return known

    assert told(3, 5.5) == told(-700, 0.25)


def test_the_weights_bounds_need_not_hold_a_literal(s, tmp_path):
    nodes = [
        constant("w", [0.5, -0.75]),
        constant("six", 6),
        make_node("Mul", ["x", "w"], ["a"]),
        make_node("Add", ["a", "six"], ["y"]),
    ]
    path = write(tmp_path, nodes)
    found = s.reveal(tc.onnx.share(s, path, owner=1, bounds=(-1, 1))(s.share(X)))
    np.testing.assert_allclose(found, runtime(path, X), atol=1e-4)
    with pytest.raises(tc.InputError, match="'w'"):
        tc.onnx.share(s, path, owner=1, bounds=(0, 1))


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("from_shape", [False, True])
@pytest.mark.parametrize("use", ["Add", "Slice"])
def test_arithmetic_on_constants_and_shapes_rounds_as_float32(s, tmp_path, use, from_shape, secret):
    rows = [make_node("Shape", ["x"], ["rows"], end=1), cast("rows", "ten")]
    nodes = [
        *(
            rows
            if from_shape
            else [make_node("Constant", [], ["n"], value_ints=[10]), cast("n", "ten")]
        ),
        constant("share", 0.7),
        make_node("Mul", ["ten", "share"], ["product"]),
        cast("product", "seven", TensorProto.INT64),
        constant("zero", [0], "i8"),
        cast("seven", "real"),
        make_node(use, ["x", "real"] if use == "Add" else ["x", "zero", "seven"], ["y"]),
    ]
    path, x = write(tmp_path, nodes), np.zeros((10, 2), "f")
    model = tc.onnx.share(s, path, owner=1) if secret else tc.onnx.load(path)
    np.testing.assert_array_equal(s.reveal(model(s.share(x))), runtime(path, x))


def test_arithmetic_on_doubles_is_not_rounded_as_float32(s, tmp_path):
    nodes = [
        constant("a", 2**24, "d"),
        constant("b", 1, "d"),
        make_node("Add", ["a", "b"], ["sum"]),
        cast("sum", "y", TensorProto.INT64),
    ]
    assert s.reveal(tc.onnx.load(write(tmp_path, nodes))(X)) == 2**24 + 1


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
def test_a_classifier_of_two_classes_may_have_one_row(s, tmp_path, transform, secret):
    node = make_node(
        "LinearClassifier",
        ["x"],
        ["label", "y"],
        domain="ai.onnx.ml",
        classlabels_ints=[3, 7],
        coefficients=[-1.0, 2.0],
        intercepts=[0.5],
        post_transform=transform,
    )
    path = write(tmp_path, [node], outputs=["label", "y"])
    model = tc.onnx.share(s, path, owner=1) if secret else tc.onnx.load(path)
    found = s.reveal(list(model.run({"x": s.share(X)}).values()))
    for got, expected in zip(found, ReferenceEvaluator(str(path)).run(None, {"x": X}), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-4)


@pytest.mark.parametrize("link", ["file", "folder", "inner"])
def test_a_link_cannot_make_weights_of_a_file_outside_the_models_folder(s, tmp_path, link):
    folder = tmp_path / "model"
    (folder / "blobs").mkdir(parents=True)
    home = folder / "blobs" if link == "inner" else tmp_path
    (home / "numbers").write_bytes(np.array([3, 4], "f").tobytes())
    (folder / "link").symlink_to(home if link == "folder" else home / "numbers")
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2], data_location="EXTERNAL")
    weight.external_data.add(key="location", value="link/numbers" if link == "folder" else "link")
    write(folder, [make_node("Mul", ["x", "w"], ["y"])], [weight])
    (tmp_path / "alias").symlink_to(folder)
    for path in (folder / "model.onnx", tmp_path / "alias/model.onnx"):
        if link == "inner":
            np.testing.assert_array_equal(s.reveal(tc.onnx.load(path)(X)), X * [3, 4])
            continue
        with pytest.raises(tc.InputError, match="outside the model's folder"):
            tc.onnx.load(path)
