#!/usr/bin/env python3
"""Fits the series of mpc/protocols/semi_honest/series.h, and writes mpc/protocols/common/tables.cc.

Usage: scripts/fit_series.py

Nothing is written unless every series, as rounded to integers, keeps its error bound and its range.
"""

import math
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

INPUT_BITS = 30
OUTPUT_BITS = 55
SLOPE_BITS = OUTPUT_BITS - INPUT_BITS
TABLE_BITS = 62
TABLE_SIZE = 64
FITTED_POINTS = 600
CHECKED_POINTS = 20_000

Function = Callable[[float], float]


@dataclass(frozen=True)
class Target:
    """A function, and the shape and the promises of its series."""

    name: str
    function: Function
    low: float
    high: float
    period: float
    harmonics: int
    tolerance: float
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class FourierSeries:
    """The integers that ship. Each harmonic is (cosine, sine, dealt bits)."""

    constant: int
    slope: int
    step: int
    harmonics: list[tuple[int, int, int]]

    def __call__(self, x: float) -> float:
        angle = x * frequency(self.step)
        waves = sum(
            cosine * math.cos(k * angle) + sine * math.sin(k * angle)
            for k, (cosine, sine, _) in enumerate(self.harmonics, 1)
        )
        return math.ldexp(self.constant + self.slope * x * 2**INPUT_BITS + waves, -OUTPUT_BITS)

    def rounding(self) -> float:
        """The most that rounding both factors of every harmonic can add, whatever the shares."""
        total = 0.0
        for cosine, sine, bits in self.harmonics:
            weight = math.ldexp(math.hypot(cosine, sine), -OUTPUT_BITS)
            total += (weight * 2.0**-bits + 2.0 ** (bits - OUTPUT_BITS)) / math.sqrt(2)
            total += weight * 1e-10  # The parties' own sines and cosines are better than this.
        return total


def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def gelu(x: float) -> float:
    return x * math.erfc(-x / math.sqrt(2)) / 2


def log2_of_one_plus(x: float) -> float:
    return math.log2(1 + x)


# Each interval ends where the function is within half an ulp of its asymptote. Each period is the
# one that needs the fewest harmonics.
TARGETS = [
    Target("sigmoid_16", sigmoid, -12, 12, 24, 13, 2**-16, (0, 1)),
    Target("sigmoid_20", sigmoid, -14.75, 14.75, 29.5, 20, 2**-20, (0, 1)),
    Target("tanh_16", math.tanh, -6.5, 6.5, 13, 15, 2**-16, (-1, 1)),
    Target("tanh_20", math.tanh, -7.75, 7.75, 15.5, 22, 2**-20, (-1, 1)),
    Target("erf_16", math.erf, -3.25, 3.25, 6.5, 6, 2**-16, (-1, 1)),
    Target("erf_20", math.erf, -3.625, 3.625, 7.2, 7, 2**-20, (-1, 1)),
    Target("gelu_16", gelu, -4.75, 4.75, 13.8, 8, 2**-16),
    Target("gelu_20", gelu, -5.25, 5.25, 15.2, 11, 2**-20),
    Target("log2_of_one_plus", log2_of_one_plus, 0, 1, 2.3, 8, 8e-9),
]


def frequency(step: int) -> float:
    """Radians for each unit of x, when 2^64 is a full turn and x has INPUT_BITS fraction bits."""
    return math.tau * math.ldexp(step, INPUT_BITS - 64)


def dot(x: Sequence[float], y: Sequence[float]) -> float:
    return math.fsum(a * b for a, b in zip(x, y, strict=True))


def least_squares(columns: list[list[float]], values: list[float]) -> list[float]:
    """By modified Gram-Schmidt, since the columns are far from orthogonal."""
    work = [*columns, values]
    size = len(columns)
    upper = [[0.0] * (size + 1) for _ in range(size)]
    for i in range(size):
        square = dot(work[i], work[i])
        for j in range(i + 1, size + 1):
            share = upper[i][j] = dot(work[i], work[j]) / square
            work[j] = [b - share * a for a, b in zip(work[i], work[j], strict=True)]
    solution = [0.0] * size
    for i in reversed(range(size)):
        solution[i] = upper[i][size] - dot(upper[i][i + 1 : size], solution[i + 1 :])
    return solution


def chebyshev_points(target: Target, count: int) -> list[float]:
    """They crowd towards the ends, where a fit's error changes fastest."""
    middle, radius = (target.low + target.high) / 2, (target.high - target.low) / 2
    return [middle + radius * math.cos(math.pi * i / (count - 1)) for i in range(count)]


def aim(target: Target, x: float) -> float:
    """The function, drawn in from its limits so that the fit's ripple stays inside them."""
    if target.limits is None:
        return target.function(x)
    low, high = target.limits
    middle = (low + high) / 2
    return middle + (target.function(x) - middle) * (1 - 0.5 * target.tolerance / (high - low))


def harmonic(cosine: float, sine: float) -> tuple[int, int, int]:
    """Divides the output's bits between the two factors so that their roundings weigh alike."""
    weight = max(math.hypot(cosine, sine), 2.0**-OUTPUT_BITS)
    bits = round((OUTPUT_BITS + math.log2(weight)) / 2)
    return round(cosine * 2**OUTPUT_BITS), round(sine * 2**OUTPUT_BITS), max(bits, 1)


def fit(target: Target) -> FourierSeries:
    step = round(2 ** (64 - INPUT_BITS) / target.period)
    points = chebyshev_points(target, FITTED_POINTS)
    values = [aim(target, x) for x in points]
    columns = [[1.0] * len(points)] + [
        [wave(k * frequency(step) * x) for x in points]
        for k in range(1, target.harmonics + 1)
        for wave in (math.cos, math.sin)
    ]
    # The slope has few bits, so it is rounded first and the rest makes up for that.
    slope = round(least_squares([*columns, points], values)[-1] * 2**SLOPE_BITS)
    rest = [y - math.ldexp(slope * x, -SLOPE_BITS) for x, y in zip(points, values, strict=True)]
    constant, *weights = least_squares(columns, rest)
    harmonics = [harmonic(*pair) for pair in zip(weights[::2], weights[1::2], strict=True)]
    return FourierSeries(round(constant * 2**OUTPUT_BITS), slope, step, harmonics)


def checked_error(target: Target, series: FourierSeries) -> float:
    """The largest error on shares. Exits if the series breaks a promise."""
    points = chebyshev_points(target, CHECKED_POINTS)
    values = [series(x) for x in points]
    # Hundreds of points fall on each ripple, so far less than a hundredth hides between them.
    slack = series.rounding() + target.tolerance / 100
    error = max(abs(y - target.function(x)) for x, y in zip(points, values, strict=True)) + slack
    if error > target.tolerance:
        raise SystemExit(f"{target.name}: the error {error:.2e} is over {target.tolerance:.2e}")
    low, high = target.limits or (-math.inf, math.inf)
    if min(values) - slack < low or max(values) + slack > high:
        raise SystemExit(f"{target.name}: the series leaves [{low}, {high}]")
    return error


def series_source(target: Target) -> str:
    series = fit(target)
    error = checked_error(target, series)
    rows = "".join(f"{{{cosine}, {sine}, {bits}}}," for cosine, sine, bits in series.harmonics)
    return (
        f"// The error is at most {error:.2e}.\n"
        f"constexpr std::array<Harmonic, {target.harmonics}>"
        f" {target.name}_harmonics{{{{{rows}}}}};\n"
        f"const FourierSeries {target.name}{{.low = {target.low}, .high = {target.high},"
        f" .constant = {series.constant}, .slope = {series.slope}, .step = {series.step},"
        f" .harmonics = {target.name}_harmonics}};\n"
    )


def table_source(name: str, function: Function) -> str:
    entries = (round(function(i / TABLE_SIZE) * 2**TABLE_BITS) for i in range(TABLE_SIZE))
    return f"const Table {name}{{{', '.join(map(str, entries))}}};\n"


def main() -> None:
    parts = [
        "// Written by scripts/fit_series.py. Change that, not this.",
        '#include "mpc/protocols/common/tables.h"\n',
        "namespace mpc::function_tables {\n",
        table_source("powers_of_two", lambda x: 2**x),
        table_source("sines", lambda x: math.sin(math.tau * x)),
        *map(series_source, TARGETS),
        "}  // namespace mpc::function_tables\n",
    ]
    path = Path(__file__).resolve().parent.parent / "mpc/protocols/common/tables.cc"
    path.write_text("\n".join(parts))
    subprocess.run(["clang-format-19", "-i", path], check=True)


if __name__ == "__main__":
    main()
