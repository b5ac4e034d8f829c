"""Precise reals against NumPy, on the numbers as they were given."""

import math
import re

import numpy as np
import pytest
from scipy import special

import tercet as tc
from tercet.nn import functional

RANDOM = np.random.default_rng(18)


@pytest.fixture
def s():
    with tc.Session.simulate(seed=1) as session:
        yield session


def share(s, values, **options):
    return s.share(np.asarray(values, float), **options)


def assert_agrees(found, expected, digits=1e-13):
    np.testing.assert_allclose(found, expected, rtol=digits, atol=1e-19)


def test_small_factors_and_small_products_keep_their_digits(s):
    assert s.reveal(share(s, 1e6) * share(s, 0.06)) == 60000
    a = share(s, 1e-4)
    assert_agrees(s.reveal((a * a) * 1e8), 1)
    assert_agrees(s.reveal(share(s, 30) / 1e7 * 1e5), 0.3)
    assert_agrees(s.reveal(share(s, 30) / share(s, 1e7) * 1e5), 0.3)


def test_long_sums_and_means_of_small_values_are_right(s):
    assert_agrees(s.reveal(share(s, np.full(1_000_000, 0.01)).sum()), 10000)
    assert_agrees(s.reveal(share(s, np.full(100_000, 5e-6)).sum()), 0.5)
    assert_agrees(s.reveal(share(s, [2e-6, 3e-6, 4e-6, 5e-6, 6e-6]).mean()), 4e-6)


def test_comparisons_are_those_of_doubles(s):
    assert s.reveal((share(s, [1e-9, 1e-6, 0.5]) < 5e-8).sum()) == 1
    rates = np.arange(1, 100) / 100
    x = share(s, rates)
    for operation in (np.less, np.less_equal, np.equal, np.greater_equal, np.greater):
        for threshold in (np.arange(1.0, 100), 20):
            found = s.reveal(operation(x * 100, threshold))
            np.testing.assert_array_equal(found, operation(rates * 100, threshold))
    near = [np.nextafter(0.3, 0), 0.3, np.nextafter(0.3, 1)]
    assert s.reveal(share(s, near) == 0.3).tolist() == [False, True, False]
    assert s.reveal(share(s, [-1e-300, 0, 1e-300]) > 0).tolist() == [False, False, True]


def test_equal_ratios_are_equal_and_no_change_is_zero(s):
    prices = RANDOM.lognormal(3, 4, 300).round(2) + 0.01
    counts = np.arange(1.0, 301)
    assert not s.reveal(share(s, prices) / share(s, prices) - 1).any()
    assert not s.reveal(tc.log(share(s, -prices) / share(s, -prices))).any()
    assert s.reveal(share(s, counts) / share(s, 3 * counts) == share(s, 1) / share(s, 3)).all()
    assert s.reveal(share(s, 1e9 * counts) / share(s, counts) == share(s, 1e9)).all()
    assert not s.reveal(tc.erf(share(s, 0 * counts))).any()
    for curve in (tc.sigmoid, tc.tanh, tc.erf):
        assert s.reveal(1 - curve(share(s, np.linspace(5, 60, 2000), bounds=(5, 60)))).min() >= 0


def test_the_order_of_values_that_have_all_underflowed_is_refused(s):
    likelihoods = tc.prod(share(s, [[0.1] * 30, [0.15] * 30]), axis=1)
    for order in (tc.argmax(likelihoods), tc.argsort(tc.exp(share(s, [-70, -60, -80])))):
        with pytest.raises(tc.RangeError, match="magnifies"):
            s.reveal(order)
    assert s.reveal(tc.argmax(tc.exp(share(s, [-70, -20, -80])))) == 1
    assert s.reveal(tc.argmax(share(s, [0, 0]) * share(s, 3))) == 0


def test_rounding_to_whole_numbers_follows_numpy(s):
    halves = np.arange(-7, 8) / 2
    values = np.concatenate(
        [halves, np.nextafter(halves, 9), np.nextafter(halves, -9), [1e12 + 0.5]]
    )
    for name in ("floor", "ceil", "round"):
        found = s.reveal(getattr(tc, name)(share(s, values)))
        np.testing.assert_array_equal(found, getattr(np, name)(values), name)
    np.testing.assert_array_equal(s.reveal(share(s, values).astype(int)), values.astype(int))
    whole = np.arange(1.0, 50)
    np.testing.assert_array_equal(s.reveal(tc.floor(share(s, 3 * whole) / share(s, 3))), whole)
    tenths = np.arange(-300, 300) / 10
    for name in ("floor", "ceil", "round"):
        ours, theirs = getattr(tc, name), getattr(np, name)
        found = s.reveal([ours(share(s, tenths) * 10), ours(share(s, 3 * halves) / share(s, 3))])
        np.testing.assert_array_equal(found[0], theirs(tenths * 10), name)
        np.testing.assert_array_equal(found[1], theirs(halves), name)
        large = s.reveal(ours(share(s, [-1e15, 1e15, 2.0**49 + 0.25]) * 512))
        np.testing.assert_array_equal(large, [-512e15, 512e15, 2.0**58 + 128], name)


@pytest.mark.parametrize(("centre", "deviation"), [(5, 0.002), (1e8, 2e7), (1e-6, 1e-9)])
def test_second_moments_are_right_at_any_scale(s, centre, deviation):
    x, y = RANDOM.normal(centre, deviation, (2, 200))
    a, b = share(s, x), share(s, y)
    assert_agrees(s.reveal(a.var()), x.var(), 1e-10)
    assert_agrees(s.reveal(a.std(ddof=1)), x.std(ddof=1), 1e-10)
    assert_agrees(s.reveal(tc.corrcoef(a, b)), np.corrcoef(x, y), 1e-9)
    assert_agrees(s.reveal(tc.median(a)), np.median(x))


@pytest.mark.parametrize("length", [50_257, 200_000])
def test_a_long_softmax_adds_up_to_one(s, length):
    assert_agrees(s.reveal(tc.softmax(share(s, np.zeros(length))).sum()), 1)


def test_reals_that_are_made_of_integers_and_bits_are_precise(s):
    values, counts = np.array([1.0, -2, 3]), np.array([1, 2, 1_000_003])
    x, n = s.share(values), s.share(counts)
    rates = tc.where(x > 0, 1e-6, 2e-6)
    assert_agrees(s.reveal(rates * x), np.where(values > 0, 1e-6, 2e-6) * values)
    assert_agrees(s.reveal([n / 7, n * 0.06, 1 / n]), [counts / 7, counts * 0.06, 1 / counts])
    assert_agrees(
        s.reveal([(x > 0).mean(), n.mean(), n.var()]), [2 / 3, counts.mean(), counts.var()]
    )
    assert s.reveal(n >= 1 + 1e-7).tolist() == [False, True, True]
    assert not s.reveal(n == 2 - 1e-9).any()


def test_every_integer_can_become_a_precise_real(s):
    ends = np.array([-(2**63), -(2**62), -1, 0, 2**62, 2**63 - 1])
    np.testing.assert_array_equal(s.reveal(s.share(ends) * 0.5), ends * 0.5)
    assert_agrees(s.reveal(s.share(2**63 - 1 - np.array([0, 6])).std()), 3)
    table = np.array([1e-9, 0.1])
    assert_agrees(s.reveal(tc.take(table, s.share([1, 0]))), table[::-1])


def test_those_that_come_from_fixed_point_alone_stay_fixed_point(s):
    fixed, precise = s.share([1.0, -2], fraction_bits=16), s.share([1.0, -2])
    assert tc.where(fixed > 0, 1, 0.1).fraction_bits == 16
    assert (s.share([1, 2], fraction_bits=16) / 7).fraction_bits == 16
    assert tc.where((fixed > 0) & (precise > 0), 1, 0.1).fraction_bits == tc.PRECISE


def test_a_logarithm_needs_no_inner_value_that_is_out_of_range(s):
    values = np.array([-300.0, 0, 12, 300])
    x = s.share(values)
    assert_agrees(s.reveal(tc.log(1 + tc.exp(x))), np.logaddexp(0, values))
    assert_agrees(s.reveal(tc.log(tc.softmax(x))), special.log_softmax(values))


def test_everyday_spreads_and_ratios_need_no_second_run(s):
    pay = RANDOM.lognormal(10, 1, 1000)
    column, x = s.table({"pay": pay})["pay"], s.share(pay)
    assert_agrees(s.reveal(column.std()), pay.std(ddof=1))
    assert_agrees(s.reveal(x / (x * x + 1)), pay / (pay * pay + 1))
    assert s.cost.reruns == 0


def test_explain_says_what_fraction_bits_and_bounds_would_save():
    def cost(label, **options):
        x = tc.input("x", (1000,), owner=0, **options)
        report = str(tc.Program("p").reveal("y", tc.log(x * x)).explain())
        return re.search(rf"{label} +[\d,]+ +([\d,]+)", report)[1]

    assert cost("a run with 16 fraction bits stated") == cost("a run", fraction_bits=16)
    assert cost("a run with bounds of 1000 declared") == cost("a run", bounds=(-1000, 1000))


def test_gradients_pass_through_small_slopes(s):
    x, y = share(s, 12), share(s, 1000)
    assert_agrees(s.reveal(tc.gradients(tc.log(1 + tc.exp(x)), [x])[0]), special.expit(12))
    assert_agrees(s.reveal(tc.gradients(tc.log(y * y), [y])[0]), 0.002)


def test_gradients_stay_precise_past_integers_and_masks(s):
    x, counts = share(s, [1, 2, 3]), np.array([3, 7, 1_000_000])
    for loss, slopes in [
        ((x / s.share(counts)).sum(), 1 / counts),
        (tc.mean(x, where=x > 0) * 1e-6, np.full(3, 1e-6 / 3)),
        (tc.median(x) * 1e-6, [0, 1e-6, 0]),
    ]:
        assert_agrees(s.reveal(tc.gradients(loss, [x])[0]), slopes)


def test_a_product_of_alternating_sizes_stays_in_range(s):
    assert_agrees(s.reveal(tc.prod(share(s, [1e-4, 1e4] * 4 + [3]))), 3)


def test_a_spread_that_underflows_is_not_taken_for_a_constant(s):
    with pytest.raises(tc.RangeError, match="magnifies"):
        s.reveal(tc.standardize(tc.exp(share(s, [-60, -61, -62]))))
    with pytest.raises(tc.RangeError, match="magnifies"):
        s.reveal(tc.mean_normalize(share(s, [1e-25, 2e-25, 4e-25])))
    constant = share(s, [0.3] * 3)
    assert s.reveal(tc.standardize(constant)).tolist() == [0, 0, 0]
    assert s.reveal(tc.mean_normalize(constant)).tolist() == [0, 0, 0]
    assert s.reveal(constant.std()) == 0


SIZES = 10.0 ** RANDOM.uniform(-6, 12, 300)
SIGNED = SIZES * RANDOM.choice([-1, 1], 300)
MODEST = np.concatenate([RANDOM.uniform(-12, 12, 300), [0, 1e-6, -1e-6]])
FUNCTIONS = {
    "exp": (tc.exp, np.exp, MODEST),
    "log": (tc.log, np.log, SIZES),
    "sqrt": (tc.sqrt, np.sqrt, np.append(SIZES, 0)),
    "reciprocal": (tc.reciprocal, np.reciprocal, SIGNED),
    "cube": (lambda x: x**3.0, lambda x: x**3, MODEST),
    "power": (lambda x: x**-0.3, lambda x: x**-0.3, SIZES),
    "sigmoid": (tc.sigmoid, special.expit, np.append(MODEST, SIGNED)),
    "tanh": (tc.tanh, np.tanh, np.append(MODEST, SIGNED)),
    "softmax": (tc.softmax, special.softmax, MODEST),
    "log_softmax": (tc.log_softmax, special.log_softmax, MODEST),
    "sort": (tc.sort, np.sort, np.append(SIGNED, np.nextafter(SIGNED, 0))),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("declared", [False, True])
def test_functions_have_the_digits_of_a_double(s, name, declared):
    ours, theirs, values = FUNCTIONS[name]
    bounds = (values.min(), values.max()) if declared else None
    found = s.reveal(ours(share(s, values, bounds=bounds)))
    np.testing.assert_allclose(found, theirs(values), rtol=4e-15, atol=1e-20)


def test_the_error_function_is_quick_unless_its_small_values_are_magnified(s):
    values = np.concatenate([np.linspace(-9, 9, 2001), SIGNED])
    x = share(s, values)
    np.testing.assert_allclose(s.reveal(tc.erf(x)), special.erf(values), rtol=0, atol=6e-15)
    expected = values * special.ndtr(values)
    np.testing.assert_allclose(s.reveal(functional.gelu(x)), expected, rtol=2e-15, atol=1e-14)
    assert s.cost.reruns == 0
    small = np.append(np.linspace(-9, 9, 101), SIGNED * 1e-12)
    found = s.reveal([tc.erf(share(s, small)), tc.erf(share(s, 1e-6)) * 1e12 - 1128379.1670951365])
    np.testing.assert_allclose(found[0], special.erf(small), rtol=4e-15, atol=1e-20)
    assert found[1] == pytest.approx(0, abs=2e-9)
    assert s.cost.reruns == 1


def test_products_far_beyond_the_inputs_range_are_right(s):
    x = share(s, SIGNED)
    assert_agrees(s.reveal(x * x), SIGNED * SIGNED, 1e-9)
    assert_agrees(s.reveal((x * x).mean()), (SIGNED * SIGNED).mean())
    with pytest.raises(tc.RangeError, match="mpc_elementwise_mul"):
        s.reveal(x * x * x)


def test_magnified_underflow_is_refused_by_name(s):
    tiny, large = share(s, 1e-15), share(s, 1e15)
    with pytest.raises(tc.RangeError, match="mpc_elementwise_mul: it magnifies"):
        s.reveal(tiny * tiny * large * large)
    with pytest.raises(tc.RangeError, match="magnifies"):
        s.reveal(tiny * tiny * large * large > 0.5)
    with pytest.raises(tc.RangeError, match="mpc_divide: it magnifies"):
        s.reveal(share(s, 1e-20) / share(s, 3e-20))
    with pytest.raises(tc.RangeError, match="mpc_log: it magnifies"):
        s.reveal(tc.log(share(s, 1e-9) / share(s, 1e10)))
    with pytest.raises(tc.RangeError, match="mpc_log"):
        s.reveal(tc.log(tc.exp(share(s, [-1, -45]))))
    with pytest.raises(tc.RangeError, match="magnifies"):
        s.reveal(tc.exp(share(s, -60)) * large * large)


def test_a_function_that_levels_off_does_not_hide_an_underflow(s):
    tiny, large = share(s, [1e-11, 1]) * share(s, [1e-10, 1]), share(s, [0, 3e3])
    for result in (tc.log(tiny), 1e-21 * (1e-15 / tiny) * 1e15, tc.tanh(tiny * [1e15, 0] * 1e6)):
        with pytest.raises(tc.RangeError, match="magnifies"):
            s.reveal(result + 3 * large)
    assert s.reveal((tiny * tc.log(tiny)).sum()) == pytest.approx(0, abs=1e-18)


def test_a_root_of_an_underflow_is_refused_where_it_matters(s):
    lost = tc.exp(share(s, [-55, 0]))
    for result in (tc.sqrt(tc.sqrt(lost)), lost**0.25, tc.sqrt(lost[:1]) * 1e4):
        with pytest.raises(tc.RangeError, match="magnifies"):
            s.reveal(result)
    assert s.reveal(tc.sqrt(lost[:1])) == pytest.approx(0, abs=1e-9)


def test_an_earlier_reveal_does_not_hide_an_underflow(s):
    tiny, large = share(s, 1e-15), share(s, 1e15)
    lost = tiny * tiny
    assert s.reveal(lost) == pytest.approx(0, abs=1e-21)
    with pytest.raises(tc.RangeError, match="magnifies"):
        s.reveal(lost * large * large)


def test_underflow_that_does_no_harm_is_not_refused(s):
    x = np.linspace(-30, 30, 101)
    weights = tc.exp(-tc.square(share(s, x)))
    assert_agrees(s.reveal(weights.sum() * 1e12), np.exp(-x * x).sum() * 1e12)
    large = share(s, 1e12)
    assert s.reveal(tc.relu(share(s, -1)) * large * large) == 0
    assert s.reveal(tc.log(share(s, 1)) * large * large) == 0
    for curve in (tc.sigmoid, tc.tanh, tc.erf):
        assert s.reveal(tc.sqrt(1 - curve(large))) == pytest.approx(0, abs=1e-9)


def test_newtons_method_is_not_refused_however_long_it_runs(s):
    x = root = share(s, [2, 1e-4, 9e4])
    for _ in range(40):
        root = root - (root * root - x) / (2 * root)
    assert_agrees(s.reveal(root), np.sqrt([2, 1e-4, 9e4]))


def test_it_mixes_with_fixed_point_and_integers(s):
    x, coarse, whole = share(s, [1e-7, 0.1]), s.share([0.5, 2.0]), s.share([3, 10**15])
    assert_agrees(s.reveal(x * coarse + whole), [3 + 5e-8, 1e15 + 0.2])
    assert_agrees(s.reveal(tc.where(coarse > 1, x, coarse)), [0.5, 0.1])
    fixed = tc.astype(x, float, fraction_bits=16)
    assert fixed.fraction_bits == 16
    np.testing.assert_allclose(s.reveal(fixed), [0, 0.1], atol=2**-16)


def test_a_state_keeps_every_digit_in_other_processes_and_in_a_checkpoint(tmp_path):
    def total_of(s):
        total = tc.state("total", [0.0, 0.0], fraction_bits=tc.PRECISE)
        return total, tc.Program("formula").update(total, total + share(s, [1e-9, math.pi]))

    with tc.Session.local() as s:
        total, step = total_of(s)
        s.run(step)
        s.save(tmp_path / "kept", {"total": total})
    with tc.Session.simulate() as s:
        total, step = total_of(s)
        s.load(tmp_path / "kept", {"total": total})
        s.run(step)
        assert_agrees(s.reveal(total, to=1), [2e-9, 2 * math.pi], 1e-12)


def test_daemons_compute_on_precise_reals(daemons):
    with tc.Session.connect(daemons.client) as s:
        assert_agrees(s.reveal(share(s, [1e6, 3e-4]) * share(s, 0.06)), [60000, 1.8e-5])


def traffic(formula, fraction_bits, bounds, size=20_000):
    x, y = (
        tc.input(name, (size,), owner=0, bounds=bounds, fraction_bits=fraction_bits)
        for name in "xy"
    )
    return tc.Program("formula").reveal("result", formula(x, y)).explain().bytes


COSTLY = {
    "product": lambda x, y: x * y,
    "comparison": lambda x, y: x < y,
    "threshold": lambda x, _: x < 0.3,
    "quotient": lambda x, y: x / y,
    "share": lambda x, y: x / y[0],
    "exp": lambda x, _: tc.exp(x),
    "log": lambda x, _: tc.log(x),
    "sqrt": lambda x, _: tc.sqrt(x),
    "reciprocal": lambda x, _: tc.reciprocal(x),
    "sigmoid": lambda x, _: tc.sigmoid(x),
    "tanh": lambda x, _: tc.tanh(x),
    "relu": lambda x, y: tc.relu(x - y),
    "softmax": lambda x, _: tc.softmax(x),
    "log_softmax": lambda x, _: tc.log_softmax(x),
    "softplus": lambda x, _: tc.log(1 + tc.exp(x)),
    "erf": lambda x, _: tc.erf(x),
    "gelu": lambda x, _: functional.gelu(x),
    "power": lambda x, _: x**1.7,
    "floor": lambda x, _: tc.floor(x),
    "ceil": lambda x, _: tc.ceil(x),
    "round": lambda x, _: tc.round(x),
    "integer": lambda x, _: x.astype(int),
    "sign": lambda x, _: tc.sign(x),
    "equal": lambda x, y: x == y,
    "maximum": tc.maximum,
    "sort": lambda x, _: tc.sort(x),
    "matmul": lambda x, y: x.reshape(200, 100) @ y.reshape(100, 200),
}


@pytest.mark.parametrize("name", COSTLY)
@pytest.mark.parametrize("bounds", [None, (0.25, 8), (-8, 8)])
def test_an_op_sends_at_most_four_times_what_fixed_point_does(name, bounds):
    assert traffic(COSTLY[name], tc.PRECISE, bounds) <= 4 * traffic(COSTLY[name], 16, bounds)


def test_a_mean_squared_error_sends_nothing_for_each_element():
    error = traffic(lambda x, y: tc.mean(tc.square(x - y)), tc.PRECISE, None, 1_000_000)
    assert error <= 100_000


def test_explain_says_how_each_output_is_held_to_the_promise():
    x = tc.input("x", (3,), owner=0, fraction_bits=tc.PRECISE)
    text = str(tc.Program("formula").reveal("double", x + x).reveal("cube", x * x * x).explain())
    assert "'double'  within 1.0e-20, by its bounds" in text
    assert "'cube'    checked in each run" in text
