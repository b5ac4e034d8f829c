"""top_k, quantiles and histograms against NumPy, and what they cost."""

import numpy as np
import pandas as pd
import pytest

import tercet as tc

KINDS = {
    "integers": (np.int64, {}),
    "fixed": (float, {"fraction_bits": 16}),
    "bounded": (float, {"fraction_bits": 8, "bounds": (-2000, 2000)}),
    "precise": (float, {}),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


def drawn(s, kind, shape, spread):
    """Multiples of 1/8, which every kind of real holds. A small spread gives many ties."""
    dtype, options = KINDS[kind]
    values = (np.random.default_rng(spread).integers(-spread, spread + 1, shape) / 8).astype(dtype)
    return values, s.share(values, **options)


@every_kind
@pytest.mark.parametrize("shape", [(1,), (2,), (3000,), (7, 1), (3, 200), (2, 3, 17), (0, 4)])
@pytest.mark.parametrize("spread", [0, 20, 10_000])
def test_top_k_is_the_start_of_a_stable_sort(s, kind, shape, spread):
    values, x = drawn(s, kind, shape, spread)
    for k, largest in [(0, True), (1, False), (min(5, shape[-1]), True), (shape[-1], False)]:
        order = np.argsort(-values if largest else values, kind="stable")[..., :k]
        found, indices = s.reveal(tc.top_k(x, k, largest=largest))
        np.testing.assert_array_equal(indices, order)
        np.testing.assert_array_equal(found, np.take_along_axis(values, order, -1))


def test_top_k_takes_every_value_of_its_type(s):
    ends = np.iinfo(np.int64)
    for values in (
        np.array([0, ends.max, ends.min, -1, ends.max - 1, ends.min + 1]),
        np.array([1e15, -1e15, 2.0**-60, 0, -(2.0**-60), 1 + 2.0**-52, 1]),
        np.array([True, False, True]),
    ):
        for largest in (True, False):
            found, _ = s.reveal(tc.top_k(s.share(values), len(values), largest=largest))
            assert found.tolist() == sorted(values.tolist(), reverse=largest)


@pytest.mark.parametrize("options", [{"fraction_bits": 16}, {}])
@pytest.mark.parametrize("k", [3, 17])
def test_the_gradient_of_top_k_reaches_the_chosen_elements(s, options, k):
    rng = np.random.default_rng(k)
    values, weights = rng.integers(0, 9, (2, 3, 40)) / 4, rng.integers(-8, 8, (2, 3, k)) / 4
    expected = np.zeros_like(values)
    np.put_along_axis(expected, np.argsort(-values, kind="stable")[..., :k], weights, -1)
    x = s.share(values, **options)
    for factors in (weights, s.share(weights, **options)):
        (slopes,) = tc.gradients(tc.sum(tc.top_k(x, k)[0] * factors), [x])
        np.testing.assert_array_equal(s.reveal(slopes), expected)


@every_kind
@pytest.mark.parametrize("spread", [20, 10_000])
def test_quantiles_along_any_axis(s, kind, spread):
    fractions = [0, 0.001, 0.25, 1 / 3, 0.5, 0.8, 0.999, 1]
    ulp = 2.0 ** -KINDS[kind][1].get("fraction_bits", 30)
    for shape, axis in [((1,), None), ((2000,), None), ((3, 150), 1), ((4, 2, 5), (0, 2))]:
        values, x = drawn(s, kind, shape, spread)
        found = s.reveal(tc.quantile(x, fractions, axis))
        np.testing.assert_allclose(found, np.quantile(values, fractions, axis), rtol=0, atol=ulp)


@every_kind
@pytest.mark.parametrize("kept", [1, 2, 3, 150, 299, 300])
def test_quantiles_among_the_elements_of_a_mask(s, kind, kept):
    fractions = [0, 0.001, 0.25, 1 / 3, 0.5, 0.8, 0.999, 1]
    values, x = drawn(s, kind, 300, 400)
    mask = np.random.default_rng(kept).permutation(300) < kept
    found = s.reveal(tc.quantile(x, fractions, where=s.share(mask)))
    ulp = 2.0 ** -KINDS[kind][1].get("fraction_bits", 30)
    np.testing.assert_allclose(found, np.quantile(values[mask], fractions), rtol=0, atol=ulp)
    assert s.cost.reruns == 0


def test_a_masked_quantile_spans_the_range_of_fixed_point_and_has_a_gradient(s):
    x = s.share([0, 6e13, -6e13], fraction_bits=16)
    found = tc.quantile(x, 0.75, where=x >= 0)
    assert s.reveal(found) == 4.5e13
    assert s.reveal(tc.gradients(found, [x])[0]).tolist() == [0.25, 0.75, 0]


@every_kind
@pytest.mark.parametrize("size", [0, 1, 500])
def test_a_histogram_of_many_bins(s, kind, size):
    values, x = drawn(s, kind, size, 60)
    quarters = np.arange(-20, 21) / 4
    for edges in (quarters, quarters + 100, quarters - 100, [-1e30, -1e18, *quarters, 1e18, 1e30]):
        np.testing.assert_array_equal(
            s.reveal(tc.histogram(x, edges)[0]), np.histogram(values, edges)[0]
        )


@pytest.mark.parametrize("session", [tc.Session.simulate, tc.Session.cleartext])
def test_a_histogram_tells_an_edge_from_the_next_double(session):
    edges = np.linspace(-3, 3, 61)
    away = edges[edges != 0]
    values = np.concatenate([edges, np.nextafter(away, 9), np.nextafter(away, -9), edges.round(1)])
    with session() as s:
        found = s.reveal(tc.histogram(s.share(values), edges)[0])
    np.testing.assert_array_equal(found, np.histogram(values, edges)[0])


@pytest.mark.parametrize("options", [{"fraction_bits": 16}, {}])
def test_a_histogram_puts_a_computed_value_where_comparisons_do(s, options):
    x = s.share(np.arange(-5, 36) / 10, **options) * 3
    edges = np.arange(31) * 3 / 10
    below = [tc.sum(x < edge) for edge in edges[:-1]] + [tc.sum(x <= edges[-1])]
    found, expected = s.reveal([tc.histogram(x, edges)[0], tc.stack(below)])
    np.testing.assert_array_equal(found, np.diff(expected))


@pytest.mark.parametrize("options", [{"fraction_bits": 16}, {}])
def test_dropped_rows_count_in_no_quantile_and_no_bin(s, options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(-40, 40, 400) / 8, "keep": rng.random(400) < 0.6})
    frame.loc[::7, "x"] = np.nan
    table = s.table(frame, **options)
    column, expected = table[table["keep"]]["x"], frame[frame["keep"]]["x"].dropna()
    np.testing.assert_allclose(
        s.reveal(column.quantile([0.1, 0.5])), expected.quantile([0.1, 0.5]), atol=2**-16
    )
    values = table[table["keep"]].dropna()["x"].values
    np.testing.assert_array_equal(
        s.reveal(tc.histogram(values, 32, (-4, 4))[0]), np.histogram(expected, 32, (-4, 4))[0]
    )
    with pytest.raises(tc.InputError, match="dropped"):
        tc.top_k(values, 3)


def cost_of(work, values, seed=1, **options):
    """The bytes for each element, with sharing them, and the rounds."""
    with tc.Session.simulate(seed=seed) as s:
        s.reveal(work(s.share(values, **options)))
        return s.cost.bytes / values.size, s.cost.rounds


def top_five(x):
    return tc.top_k(x, 5)


def quartiles(x):
    return tc.quantile(x, [0.25, 0.5, 0.75])


def median_of_most(x):
    return tc.median(x, where=x > -1)


def hundred_bins(x):
    return tc.histogram(x, 100, (-4, 4))[0]


# The traffic is random, as a sort's is. That takes 1,150 bytes in fixed point, and otherwise 2,640.
@pytest.mark.parametrize(
    ("work", "options", "most_bytes", "most_rounds"),
    [
        (top_five, {"fraction_bits": 16}, 250, 90),
        (tc.median, {"fraction_bits": 16}, 300, 160),
        (quartiles, {"fraction_bits": 16}, 380, 175),
        (median_of_most, {"fraction_bits": 16}, 460, 200),
        (hundred_bins, {"fraction_bits": 16}, 900, 260),
        (top_five, {}, 480, 100),
        (tc.median, {}, 560, 165),
        (hundred_bins, {}, 2000, 290),
    ],
)
def test_the_cost_of_100_000_elements(work, options, most_bytes, most_rounds):
    sent, rounds = cost_of(work, np.random.default_rng(0).normal(size=100_000), **options)
    assert sent <= most_bytes
    assert rounds <= most_rounds


@pytest.mark.parametrize("work", [top_five, tc.median])
def test_a_selection_costs_alike_on_any_values(work):
    rising = np.arange(2000)
    totals = [
        np.mean([cost_of(work, values, seed) for seed in range(40)], axis=0)
        for values in (np.random.default_rng(0).permutation(rising), rising, -rising, 0 * rising)
    ]
    np.testing.assert_allclose(totals, [totals[0]] * 4, rtol=0.15)
