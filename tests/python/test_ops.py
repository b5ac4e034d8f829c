"""Each op against NumPy, on values that fixed point holds exactly."""

import math
import operator

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import tercet as tc

ULP = 2.0**-16
shapes = hnp.array_shapes(min_dims=0, max_dims=3, max_side=4)
full_shapes = hnp.array_shapes(min_dims=1, max_dims=3, max_side=4)


def reals(shape=shapes, low=-8, high=8):
    grid = st.integers(math.ceil(low * 256), int(high * 256)).map(lambda n: n / 256)
    return hnp.arrays(np.float64, shape, elements=grid, fill=st.nothing())


def integers(shape=shapes):
    return hnp.arrays(np.int64, shape, elements=st.integers(-9, 9), fill=st.nothing())


def numbers(shape=shapes):
    return reals(shape) | integers(shape)


def anything(shape=shapes):
    return numbers(shape) | hnp.arrays(bool, shape, fill=st.nothing())


def agree(function, *arrays, reference=None, ulps=4, same_dtype=True):
    """`function` is given the module and the operands. It runs on NumPy too, unless `reference`."""
    expected = np.asarray(reference(*arrays) if reference else function(np, *arrays))
    with tc.Session.simulate(seed=1) as s:
        tensor = function(tc, *(s.share(array, owner=i % 3) for i, array in enumerate(arrays)))
        found = s.reveal(tensor)
    assert tensor.shape == found.shape == expected.shape
    assert tensor.dtype == found.dtype
    assert not same_dtype or found.dtype == expected.dtype
    np.testing.assert_allclose(found * 1, expected * 1, rtol=2e-5, atol=ulps * ULP)


@pytest.mark.parametrize("name", "abs negative sign square floor ceil round".split())
@given(numbers())
def test_exact_functions(name, a):
    agree(lambda m, x: getattr(m, name)(x), a, ulps=0)


@pytest.mark.parametrize("name", "sqrt reciprocal exp log log2 log10 log1p tanh".split())
@given(reals(low=0.01))
def test_real_functions(name, a):
    agree(lambda m, x: getattr(m, name)(x), a, ulps=6)


REFERENCES = {
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": np.vectorize(math.erf),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "softmax": lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True),
    "log_softmax": lambda x: x - np.log(np.exp(x).sum(-1, keepdims=True)),
}


@pytest.mark.parametrize("name", REFERENCES)
@given(reals(full_shapes))
def test_activations(name, a):
    agree(lambda m, x: getattr(m, name)(x), a, reference=REFERENCES[name])


BINARY = (
    "add subtract multiply divide minimum maximum less less_equal greater greater_equal equal "
    "not_equal logical_and logical_or logical_xor"
)


@pytest.mark.parametrize("name", BINARY.split())
@given(st.data(), hnp.mutually_broadcastable_shapes(num_shapes=2, max_side=3))
def test_binary_functions_broadcast(name, data, both):
    a, b = (data.draw(numbers(shape)) for shape in both.input_shapes)
    if name == "divide":
        b = np.where(b == 0, 1, b)
    agree(lambda m, x, y: getattr(m, name)(x, y), a, b)


@pytest.mark.parametrize("name", "add sub mul truediv lt le gt ge eq ne".split())
@given(numbers((2, 3)), st.sampled_from([3, -0.5, np.float32(1.5), np.array([1, 2, -4]), [2.0]]))
def test_operators_take_public_values_on_either_side(name, a, public):
    apply, a = getattr(operator, name), np.where(a == 0, 1, a)
    agree(lambda m, x: apply(x, public), a)
    agree(lambda m, x: apply(public, x), a)


@given(hnp.arrays(bool, (2, 3)), hnp.arrays(bool, 3))
def test_boolean_operators(a, b):
    agree(lambda m, x, y: (x & y) ^ (~x | True) ^ (np.array([True, False, True]) & y), a, b)
    agree(lambda m, x, y: m.logical_not(x * 2 + y), a, b)


@given(hnp.arrays(np.int64, shapes), st.integers(-(2**53), 2**53))
def test_integer_division_is_exact_for_all_of_int64(a, divisor):
    assume(divisor not in (0, -1))
    with tc.Session.simulate() as s:
        x = s.share(a)
        quotient, remainder = s.reveal((x // divisor, x % divisor))
    np.testing.assert_array_equal(quotient, a // divisor, strict=True)
    np.testing.assert_array_equal(remainder, a % divisor, strict=True)


@given(integers(), reals(low=0.25, high=4), st.integers(0, 9), st.sampled_from([-2, 0.5, 2, 3.5]))
def test_powers(a, b, whole, exponent):
    agree(lambda m, x: x**whole, a, ulps=0)
    agree(lambda m, x: x**exponent, b)
    agree(lambda m, x: 1.5**x, b)


@given(anything((2, 3)), numbers(3), numbers((2, 1)))
def test_where_and_clip(condition, a, b):
    agree(lambda m, c, x, y: m.where(c, x, y), condition, a, b)
    agree(lambda m, x, y: m.clip(x, y, 3) + x.clip(None, 1) + m.clip(y, -1, None), a, b)


@given(anything(), st.sampled_from([float, int, bool]))
def test_astype(a, dtype):
    agree(lambda m, x: x.astype(dtype), a, ulps=0)


@pytest.mark.parametrize("name", "sum mean min max var std any all count_nonzero median".split())
@given(st.data(), anything(full_shapes), st.booleans())
def test_reductions(name, data, a, keepdims):
    axes = st.none() | st.integers(-a.ndim, a.ndim - 1) | hnp.valid_tuple_axes(a.ndim)
    axis = data.draw(axes)
    assume(name != "median" or (a.dtype != bool and axis != ()))
    agree(lambda m, x: getattr(m, name)(x, axis=axis, keepdims=keepdims), a)


@pytest.mark.parametrize("name", "argmin argmax cumsum sort argsort flip".split())
@given(st.data(), numbers(full_shapes))
def test_functions_along_one_axis(name, data, a):
    axis = data.draw(st.none() | st.integers(-a.ndim, a.ndim - 1))
    stable = {"kind": "stable"} if name == "argsort" else {}
    agree(
        lambda m, x: getattr(m, name)(x, axis=axis),
        a,
        reference=lambda x: getattr(np, name)(x, axis=axis, **stable),
        ulps=0,
    )


@pytest.mark.parametrize("name", "sum mean var std".split())
@given(reals((4, 3)), hnp.arrays(bool, (4, 3)))
def test_masked_statistics(name, a, mask):
    mask[0] = True
    agree(lambda m, x, keep: getattr(m, name)(x, axis=0, where=keep), a, mask)


@given(reals((3, 6)), st.floats(0, 1))
def test_statistics_of_several_variables(a, q):
    assume(a.std(axis=1).min() > 0.1)
    agree(lambda m, x: m.cov(x), a, ulps=40)
    agree(lambda m, x: m.cov(x.T, rowvar=False, ddof=0), a, ulps=40)
    agree(lambda m, x: m.corrcoef(x[0], x[1]), a)
    agree(lambda m, x: m.quantile(x, [q, 0.25], axis=1), a)
    agree(lambda m, x: m.percentile(x, 100 * q), a)
    agree(lambda m, x: m.histogram(x, 4, (-6, 6))[0], a)
    agree(lambda m, x: x.std(ddof=1), a)
    scores = (a - a.mean(1, keepdims=True)) / a.std(1, keepdims=True)
    agree(lambda m, x: m.standardize(x, 1), a, reference=lambda _: scores)


@given(st.data(), hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, max_side=3))
def test_products(data, both):
    a, b = (data.draw(numbers(shape)) for shape in both.input_shapes)
    agree(lambda m, x, y: x @ y, a, b)
    agree(lambda m, x: x @ b, a)
    agree(lambda m, y: a @ y, b)
    agree(lambda m, x, y: m.dot(x, y), a, b)
    agree(lambda m, x, y: m.outer(x, y), a, b)


MOVES = [
    lambda m, x: x.reshape(4, -1).T.flatten(),
    lambda m, x: x.transpose(1, 0, 2),
    lambda m, x: m.swapaxes(x, 0, -1),
    lambda m, x: m.moveaxis(x, (0, 1), (2, 0)),
    lambda m, x: m.expand_dims(x, (0, -1)).squeeze(0),
    lambda m, x: m.broadcast_to(x[:, :1], (2, 2, 5, 4)),
    lambda m, x: m.concatenate([x, x[:, :1]], axis=1),
    lambda m, x: m.concat([x, x[0]], axis=None),
    lambda m, x: m.stack([x, x[::-1]], axis=-1),
    lambda m, x: m.vstack([x[0], x[1, 1]]),
    lambda m, x: m.hstack([x[0, 0], x[1, 1, 1]]),
    lambda m, x: m.column_stack([x[0], x[1, :, 0]]),
    lambda m, x: m.split(x, 2, axis=-1)[1],
    lambda m, x: m.split(x, [1, 9], axis=1)[1],
    lambda m, x: m.roll(x, -1, axis=2),
    lambda m, x: m.tile(x[0], (2, 1, 2)),
    lambda m, x: x.repeat([0, 2], axis=0),
    lambda m, x: m.diagonal(x, 1, 1, 2),
    lambda m, x: m.pad(x, ((0, 1), (2, 0), (1, 1)), constant_values=1),
    lambda m, x: m.pad(x, 2, "reflect"),
    lambda m, x: m.take(x, [[0, -1]], axis=1),
    lambda m, x: m.diff(x, 2),
    lambda m, x: m.lexsort([x[0, 0], x[1, 1]]),
    lambda m, x: x[[1, 0], :, [3, -1]],
    lambda m, x: x[np.arange(24).reshape(2, 3, 4) % 5 == 0],
    lambda m, x: m.stack(list(x)),
]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("dtype", [float, int, bool])
def test_moving_elements(move, dtype):
    agree(move, (np.arange(24).reshape(2, 3, 4) * 7 % 11 - 3).astype(dtype), ulps=0)


@given(integers((2, 3)), st.sampled_from([None, 0, -1]))
def test_prod(a, axis):
    agree(lambda m, x: m.prod(x, axis=axis), a, ulps=0)


@given(st.data(), numbers())
def test_basic_indexing(data, a):
    for _ in range(4):
        key = data.draw(hnp.basic_indices(a.shape, allow_newaxis=True))
        agree(lambda m, x, key=key: x[key], a, ulps=0)


@given(reals((3, 3, 3)), hnp.arrays(np.int64, (2, 2), elements=st.integers(-3, 2)))
def test_secret_indices(a, ids):
    for pick in (
        lambda m, x, i: x[i],
        lambda m, x, i: x[None, 1:, i],
        lambda m, x, i: x[..., i, 0],
        lambda m, x, i: x[1, :, i],
    ):
        agree(pick, a, ids)


def test_numpys_own_functions_build_tensors(s):
    a = np.array([[1.0, 2.0], [3.0, 4.0]])
    x = s.share(a)
    found = s.reveal(np.sum(np.sqrt(np.concatenate([x, x])), axis=0))
    np.testing.assert_allclose(found, 2 * np.sqrt(a).sum(0), atol=1e-3)
    with pytest.raises(TypeError):
        np.linalg.inv(x)


def test_filters_joins_and_shuffles(s):
    x = s.share([5, 3, 9, 1])
    rows, present = s.reveal(tc.filter(x, x > 3))
    assert (rows.tolist(), present.tolist()) == ([5, 9, 0, 0], [True, True, False, False])
    sides = list("bzb"), list("abcd")
    keys = [s.share(tc.text_keys(texts), bounds=tc.text_key_bounds) for texts in sides]
    rows, present = s.reveal(tc.join_rows(*keys, x))
    assert (rows.tolist(), present.tolist()) == ([3, 0, 3], [True, False, True])
    assert [part.tolist() for part in s.reveal(tc.top_k(x, 2))] == [[9, 5], [2, 0]]
    assert s.reveal(tc.sort_by(x, x % 3, x, descending=True)).tolist() == [5, 1, 9, 3]
    first, second = s.reveal(tc.shuffle([x, -x]))
    assert sorted(first) == [1, 3, 5, 9] and (first == -second).all()


def test_gradients(s):
    x = s.share([1.0, -2.0])
    (slope,) = tc.gradients(tc.sum(x[::-1] * x * np.array([3, 0])), [x])
    np.testing.assert_allclose(s.reveal(slope), [-6, 3], atol=1e-4)
