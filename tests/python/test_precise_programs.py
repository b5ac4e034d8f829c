"""Seeded programs of precise reals, against arithmetic with 80 digits on the inputs as given."""

import decimal
import math
import os
import random
from decimal import Decimal
from itertools import accumulate

import numpy as np

import tercet as tc

PROGRAMS = int(
    os.environ.get("TERCET_PRECISE_PROGRAMS", 5000 if "TERCET_FULL" in os.environ else 300)
)
PI = Decimal("3.1415926535897932384626433832795028841971693993751")
DOUBLE = Decimal(2) ** -53


def each(function):
    return np.frompyfunc(function, 1, 1)


def sigmoid(x):
    return 1 / (1 + (-x).exp())


def erf(x):
    if abs(x) > 14:
        return Decimal(1).copy_sign(x)
    terms = accumulate(range(1, 700), lambda term, k: term * 2 * x * x / (2 * k + 1), initial=x)
    return 2 / PI.sqrt() * (-x * x).exp() * sum(terms)


def same(x):
    return np.full(x.shape, Decimal(1))


# For each op: Tercet's, the exact one, and the size of its slope for each operand.
OPS = {
    "add": (lambda x, y: x + y, lambda x, y: x + y, lambda x, y, _: (same(x), same(y))),
    "sub": (lambda x, y: x - y, lambda x, y: x - y, lambda x, y, _: (same(x), same(y))),
    "mul": (lambda x, y: x * y, lambda x, y: x * y, lambda x, y, _: (y, x)),
    "div": (lambda x, y: x / y, lambda x, y: x / y, lambda _, y, z: (1 / y, z / y)),
    "max": (tc.maximum, np.maximum, lambda x, y, _: (same(x), same(y))),
    "min": (tc.minimum, np.minimum, lambda x, y, _: (same(x), same(y))),
    "inverse": (lambda x: 1 / x, lambda x: 1 / x, lambda _, z: (z * z,)),
    "cube": (lambda x: x**3, lambda x: x**3, lambda x, _: (3 * x * x,)),
    "tanh": (tc.tanh, each(lambda x: 2 * sigmoid(2 * x) - 1), lambda _, z: (1 - z * z,)),
    "square": (tc.square, lambda x: x * x, lambda x, _: (2 * x,)),
    "relu": (tc.relu, each(lambda x: max(x, Decimal(0))), lambda x, _: (same(x),)),
    "root": (
        lambda x: tc.sqrt(abs(x)),
        each(lambda x: abs(x).sqrt()),
        lambda _, z: (each(lambda r: 1 / r if r else r)(z),),
    ),
    "log": (lambda x: tc.log(abs(x)), each(lambda x: abs(x).ln()), lambda x, _: (1 / x,)),
    "exp": (tc.exp, each(lambda x: x.exp()), lambda _, z: (z,)),
    "sigmoid": (tc.sigmoid, each(sigmoid), lambda _, z: (z * (1 - z),)),
    "erf": (
        tc.erf,
        each(erf),
        lambda x, _: (each(lambda v: 2 * (-min(v * v, Decimal(999))).exp())(x),),
    ),
}
# These turn on which side of 0 something lies: Tercet's, the exact one, and that something.
DECISIONS = {
    "floor": (tc.floor, each(lambda x: Decimal(math.floor(x))), each(lambda x: x - round(x))),
    "round": (
        tc.round,
        each(lambda x: Decimal(round(x))),
        each(lambda x: x - math.floor(x) - Decimal("0.5")),
    ),
    "sign": (tc.sign, each(lambda x: Decimal((x > 0) - (x < 0))), lambda x: x),
    "positive": (lambda x: (x > 0) * 1.0, each(lambda x: Decimal(x > 0)), lambda x: x),
}
# These add up their operand's elements, and so their errors.
TOTALS = {
    "sum": (tc.sum, lambda x: np.full(x.shape, x.sum())),
    "mean": (tc.mean, lambda x: np.full(x.shape, x.sum() / len(x))),
    "cumsum": (tc.cumsum, np.cumsum),
    "matmul": (
        lambda x: x @ (0.001 * np.tri(len(x))),
        lambda x: Decimal.from_float(0.001) * np.cumsum(x[::-1])[::-1],
    ),
}


class Value:
    """A tensor, its exact elements, and how far arithmetic in doubles could be from those."""

    def __init__(self, tensor, exact, lost, operands=()):
        self.tensor, self.exact, self.lost = tensor, exact, lost
        self.ordinary = all(x.ordinary for x in operands) and all(
            x == 0 or Decimal("1e-6") <= abs(x) <= Decimal("1e12") for x in exact
        )


def draw_input(draw, s, size, public):
    ends = sorted(
        draw.uniform(draw.choice([-9, -6, -6, -2]), draw.choice([0, 3, 6, 12])) for _ in "lh"
    )
    signs = draw.choice([[1], [1, -1], [1, -1, 0]])
    values = [draw.choice(signs) * 10 ** draw.uniform(*ends) for _ in range(1 if public else size)]
    exact = np.array([Decimal(x) for x in values] * (size if public else 1))
    if public:
        return Value(values[0], exact, exact * 0)
    bounds = draw.choice([None, (min(values), max(values)), (-1e12, 1e12)])
    tensor = s.share(np.array(values, float), bounds=bounds)
    return Value(tensor, exact, exact * 0)


def allowed_error(value):
    return Decimal("1e-6") * max(abs(value.exact)) + Decimal("1e-9") + value.lost


def apply(name, operands):
    x = operands[0]
    if name == "sort":
        return Value(tc.sort(x.tensor), np.sort(x.exact), np.full(x.exact.shape, max(x.lost)), [x])
    if name in DECISIONS:
        ours, exact, gap = DECISIONS[name]
        if any(abs(gap(x.exact)) <= allowed_error(x)):
            raise decimal.Inexact
        return Value(ours(x.tensor), exact(x.exact), x.exact * 0, [x])
    if name in TOTALS:
        ours, exact = TOTALS[name]
        tensor = tc.broadcast_to(ours(x.tensor), x.exact.shape)
        lost = exact(x.lost + DOUBLE * len(x.exact) * abs(x.exact))
        return Value(tensor, exact(x.exact), lost, operands)
    ours, exact, slopes = OPS[name]
    given = [x.exact for x in operands]
    result = exact(*given)
    if max(abs(result)) > Decimal("1e14"):
        raise decimal.Overflow
    passed = (
        abs(slope) * x.lost for slope, x in zip(slopes(*given, result), operands, strict=True)
    )
    return Value(
        ours(*(x.tensor for x in operands)), result, sum(passed) + DOUBLE * abs(result), operands
    )


def draw_program(draw, s):
    size = draw.choice([1, 3, 20])
    values = [draw_input(draw, s, size, False) for _ in range(3)]
    steps = []
    for _ in range(draw.randint(1, 10)):
        name = draw.choice([*OPS, *TOTALS, *DECISIONS, "sort", "mul", "mul", "div", "sub"])
        operands = [draw.choice([values[-1], draw.choice(values)])]
        if name in ("add", "sub", "mul", "div", "max", "min"):
            other = draw.choice(values) if draw.random() < 0.7 else draw_input(draw, s, size, True)
            operands.insert(draw.randint(0, 1), other)
        try:
            values.append(apply(name, operands))
        except decimal.DecimalException:
            continue
        steps.append(name)
    return values[-1], steps


def test_a_result_keeps_the_promise_and_only_extreme_programs_are_refused():
    ordinary = refused = 0
    with decimal.localcontext(
        prec=80,
        Emin=decimal.MIN_EMIN,
        Emax=decimal.MAX_EMAX,
        traps=[decimal.DivisionByZero, decimal.Overflow, decimal.InvalidOperation],
    ):
        for seed in range(PROGRAMS):
            with tc.Session.simulate(seed=seed) as s:
                value, steps = draw_program(random.Random(seed), s)
                ordinary += value.ordinary
                try:
                    found = s.reveal(value.tensor)
                except tc.RangeError as error:
                    assert not value.ordinary, (seed, steps, error)
                    refused += 1
                    continue
            errors = abs(each(Decimal)(found) - value.exact)
            assert all(errors <= allowed_error(value)), (seed, steps)
    print(f"{PROGRAMS} programs, {ordinary} of them ordinary; {refused} were refused")
    assert ordinary > PROGRAMS / 3 and refused < PROGRAMS / 10
