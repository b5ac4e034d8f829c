"""Textbook formulas on realistic magnitudes, with no options, against NumPy."""

import inspect
import types

import numpy as np
import pytest
from scipy import special

import tercet as tc

RANDOM = np.random.default_rng(50)
ROWS = 40
NUMPY = types.SimpleNamespace(**{**vars(np), "erf": special.erf})


def between(low, high):
    return np.exp(RANDOM.uniform(np.log(low), np.log(high), ROWS))


DATA = {
    "amount": between(1e3, 5e8),
    "revenue": between(1e6, 9e11),
    "rate": between(1e-4, 0.2),
    "years": between(0.1, 40),
    "spot": between(50, 200),
    "strike": between(50, 200),
    "sigma": between(0.05, 0.8),
    "default": between(1e-5, 0.2),
    "kg": between(3, 150),
    "cm": between(50, 200),
    "age": between(18, 95),
    "creatinine": between(0.4, 8),
    "molar": between(1e-9, 1e-4),
    "hours": between(0.1, 72),
    "prevalence": between(1e-6, 0.3),
    "p": between(1e-8, 0.99),
    "q": between(1e-3, 0.99),
    "count": np.ceil(between(1, 1e7)),
    "x": RANDOM.normal(1.7e9, 3e3, ROWS),
    "y": RANDOM.normal(2e-3, 4e-4, ROWS),
}


def normal_cdf(m, z):
    return (1 + m.erf(z / 2**0.5)) / 2


def black_scholes(m, spot, strike, rate, sigma, years):
    width = sigma * m.sqrt(years)
    d = (m.log(spot / strike) + (rate + sigma**2 / 2) * years) / width
    return spot * normal_cdf(m, d) - strike * m.exp(-rate * years) * normal_cdf(m, d - width)


def internal_rate(m, amount, rate):
    flows, price, guess = amount * rate * 3, amount * rate * 5, 0.1
    for _ in range(12):
        gap = flows / (1 + guess) + flows / (1 + guess) ** 2 - price
        guess = guess + gap / (flows / (1 + guess) ** 2 + 2 * flows / (1 + guess) ** 3)
    return guess


def scores(x):
    return (x - x.mean()) / x.std()


FORMULAS = {
    "simple interest": lambda m, amount, rate, years: amount * rate * years,
    "compound interest": lambda m, amount, rate: amount * (1 + rate / 12) ** 24,
    "continuous interest": lambda m, amount, rate, years: amount * m.exp(rate * years),
    "present value": lambda m, amount, rate, years: amount * m.exp(-years * m.log1p(rate)),
    "mortgage": lambda m, amount, rate: amount * rate / 12 / (1 - m.exp(-360 * m.log1p(rate / 12))),
    "annuity": lambda m, amount, rate: amount * (1 - (1 + rate) ** -20) / rate,
    "growth rate": lambda m, spot, strike: (spot / strike) ** (1 / 7) - 1,
    "log return": lambda m, spot: m.log(spot[1:] / spot[:-1]),
    "sharpe ratio": lambda m, rate: (rate.mean() - 0.002) / rate.std(ddof=1) * 252**0.5,
    "black-scholes": black_scholes,
    "internal rate": internal_rate,
    "expected loss": lambda m, amount, default, q: (amount * default * q).sum(),
    "market share": lambda m, revenue: revenue / revenue.sum(),
    "herfindahl": lambda m, revenue: ((revenue / revenue.sum()) ** 2).sum(),
    "basis points": lambda m, amount, revenue: amount / revenue * 1e4,
    "weighted rate": lambda m, amount, rate: (amount * rate).sum() / amount.sum(),
    "spread of revenue": lambda m, revenue: revenue.std(),
    "body mass index": lambda m, kg, cm: kg / (cm / 100) ** 2,
    "body surface": lambda m, kg, cm: 0.007184 * kg**0.425 * cm**0.725,
    "cockcroft-gault": lambda m, age, kg, creatinine: (140 - age) * kg / (72 * creatinine),
    "filtration rate": lambda m, age, creatinine: (
        142
        * m.minimum(creatinine / 0.9, 1) ** -0.302
        * m.maximum(creatinine / 0.9, 1) ** -1.2
        * 0.9938**age
    ),
    "acidity": lambda m, molar: -m.log10(molar),
    "michaelis-menten": lambda m, molar: 3e-3 * molar / (2e-6 + molar),
    "hill": lambda m, molar: 1 / (1 + (5e-7 / molar) ** 2.8),
    "elimination": lambda m, molar, hours: molar * 1e9 * m.exp(-0.173 * hours),
    "half-life": lambda m, rate: np.log(2) / rate,
    "predictive value": lambda m, prevalence, q: (
        q * prevalence / (q * prevalence + 0.001 * (1 - prevalence))
    ),
    "incidence": lambda m, count, revenue: count / revenue * 1e5,
    "number to treat": lambda m, prevalence: 1 / (prevalence - 0.8 * prevalence),
    "odds ratio": lambda m, p, q: p / (1 - p) / (q / (1 - q)),
    "allometry": lambda m, kg: 70 * kg**0.75,
    "nernst": lambda m, molar: 8.314 * 310 / 96485 * m.log(molar / 1e-7),
    "survival": lambda m, default: m.exp(m.cumsum(m.log1p(-default))),
    "z-score": lambda m, x: scores(x),
    "skewness": lambda m, y: (scores(y) ** 3).mean(),
    "kurtosis": lambda m, revenue: (scores(revenue) ** 4).mean() - 3,
    "slope": lambda m, x, y: 1e9
    * ((x - x.mean()) * (y - y.mean())).sum()
    / ((x - x.mean()) ** 2).sum(),
    "correlation": lambda m, x, y: m.corrcoef(x, y),
    "t statistic": lambda m, y: (y.mean() - 2e-3) / (y.std(ddof=1) / ROWS**0.5),
    "chi-square": lambda m, count: ((count - count.mean()) ** 2 / count.mean()).sum(),
    "geometric mean": lambda m, revenue: m.exp(m.log(revenue).mean()),
    "harmonic mean": lambda m, rate: ROWS / (1 / rate).sum(),
    "entropy": lambda m, p: -(p / p.sum() * m.log2(p / p.sum())).sum(),
    "divergence": lambda m, p, q: (p * m.log(p / q)).sum(),
    "logit": lambda m, p: m.log(p / (1 - p)),
    "fisher's method": lambda m, p: -2 * m.log(p).sum(),
    "standard error": lambda m, q, count: m.sqrt(q * (1 - q) / count),
    "normal density": lambda m, y: m.exp(-((y - 2e-3) ** 2) / (2 * 1e-4**2))
    / (1e-4 * (2 * np.pi) ** 0.5),
    "tail probability": lambda m, y: 1 - normal_cdf(m, (y - 2e-3) / 4e-4),
    "root mean square": lambda m, x: m.sqrt(((x - 1.7e9) ** 2).mean()),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_agrees_with_numpy(name):
    formula = FORMULAS[name]
    given = [DATA[column] for column in list(inspect.signature(formula).parameters)[1:]]
    expected = formula(NUMPY, *given)
    with tc.Session.simulate(seed=1) as s:
        found = s.reveal(formula(tc, *(s.share(x) for x in given)))
    # NumPy rounds the mean of times near 1.7e9 by 1e-10 of their spread.
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-10 * np.abs(expected).max())
