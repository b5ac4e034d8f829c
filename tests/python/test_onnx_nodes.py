"""The ONNX project's own node tests, for every op that we claim."""

import dataclasses
import re
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT
from onnx import numpy_helper
from onnx.backend.test.case import node

import tercet as tc

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    np.random.seed(0)
    EVERY_CASE = node.collect_testcases()

SUPPORTED = set(tc.onnx.supported_ops())
# An "expanded" case is of another op, written out in plainer ones.
CASES = [
    case
    for case in EVERY_CASE
    if "_expanded" not in case.name
    and {each.op_type for each in case.model.graph.node} <= SUPPORTED
]
GUIDE = (ROOT / "docs/onnx.md").read_text()
# ONNX Runtime does not give this case's result either, and we give ONNX Runtime's.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
# The inputs that decide shapes or the work, and so are public.
SETTINGS = {
    **dict.fromkeys(["ConstantOfShape", "Range"], 0),
    **dict.fromkeys("Dropout Expand Pad Pow Reshape Slice Split Squeeze Tile Unsqueeze".split(), 1),
    **dict.fromkeys("ReduceMax ReduceMean ReduceMin ReduceSum".split(), 1),
}


def exceptions():
    """The patterns of the guide's table of exceptions."""
    table = GUIDE.split("### Exceptions")[1]
    cells = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return [name for cell in cells for name in re.findall("`(.+?)`", cell)]


def matches(pattern, case):
    return re.fullmatch("test_" + pattern.replace("*", ".*"), case.name)


def as_array(value):
    return (
        numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    )


def check(case, path):
    onnx.save(case.model, path)
    model = tc.onnx.load(path)
    op = case.model.graph.node[0]
    for inputs, outputs in case.data_sets:
        with tc.Session.simulate(seed=1) as s:
            tensors = {}
            for name, values in zip(model.inputs, map(as_array, inputs), strict=True):
                if values.dtype.name == "bfloat16":
                    values = values.astype(np.float32)
                first = 1 if op.op_type == "Div" and values.dtype.kind in "iu" else 99
                is_public = list(op.input).index(name) >= SETTINGS.get(op.op_type, first)
                tensors[name] = values if is_public else s.share(values, fraction_bits=20)
            found = s.reveal(list(model.run(tensors).values()))
        for got, expected in zip(found, map(as_array, outputs), strict=True):
            assert got.shape == expected.shape
            if expected.dtype.kind in "biu":
                assert got.dtype.kind != "f" and got.tolist() == expected.tolist()
            else:
                rtol = max(case.rtol, 2**-7 if expected.dtype.name == "bfloat16" else 0)
                np.testing.assert_allclose(got, expected.astype(float), rtol=rtol, atol=1e-4)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_passes_or_is_refused_as_the_guide_says(case, tmp_path):
    if case.name == DISPUTED:
        session = onnxruntime.InferenceSession(case.model.SerializeToString())
        inputs = case.data_sets[0][0]
        outputs = session.run(None, {"x": inputs[0]})
        check(dataclasses.replace(case, data_sets=[(inputs, outputs)]), tmp_path / "model.onnx")
    elif any(matches(pattern, case) for pattern in exceptions()):
        with pytest.raises(tc.Error):
            check(case, tmp_path / "model.onnx")
    else:
        check(case, tmp_path / "model.onnx")


def test_the_guide_lists_the_ops_and_counts_the_cases():
    listed = GUIDE.split("## Ops")[1].split("###")[0]
    rows = [line.split("|")[2] for line in listed.splitlines() if line.startswith("| ")][1:]
    assert {name.strip() for row in rows for name in row.split(",")} == SUPPORTED
    assert [x for x in exceptions() if not any(matches(x, case) for case in CASES)] == []
    refused = sum(any(matches(x, case) for x in exceptions()) for case in CASES)
    assert f"{len(CASES) - refused} of the {len(CASES)}" in GUIDE
