"""The workloads of `tercet bench`, with inputs and right answers for the peers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import networks
from .measurement import Failure

FRACTION_BITS = 16
ULP = 2.0**-FRACTION_BITS
BOUND = 8

random = np.random.default_rng()


@dataclass(frozen=True)
class Problem:
    """A result is right if each element is within absolute + relative * |expected|."""

    inputs: list[np.ndarray]
    expected: np.ndarray
    absolute: float = 0
    relative: float = 0
    # The peers leave the last division of a mean to the clear: 1 / N is zero in their fixed point.
    divisor: int = 1

    def encoded_inputs(self) -> bytes:
        """One after the other as 64-bit integers, with reals in fixed point."""
        return b"".join(
            (np.rint(x / ULP) if x.dtype.kind == "f" else x).astype(np.int64).tobytes()
            for x in self.inputs
        )

    def decoded(self, result: bytes) -> np.ndarray:
        units = np.frombuffer(result, np.int64, len(result) // 8)
        return units * ULP if self.expected.dtype.kind == "f" else units

    def checked_error(self, result: np.ndarray) -> float:
        """The worst error of a right result."""
        expected, actual = self.expected.ravel(), result.ravel()
        if actual.size != expected.size:
            raise Failure(f"wrong: {actual.size} elements instead of {expected.size}")
        if self.divisor != 1:
            actual = actual / self.divisor
        errors = np.abs(actual.astype(float) - expected)
        allowed = self.absolute + self.relative * np.abs(expected.astype(float))
        # Doubles would hide the low bits of a 64-bit integer.
        right = errors <= allowed if self.absolute else actual == expected
        if not right.all():
            first = np.argmin(right)
            raise Failure(
                f"wrong in {np.sum(~right)} of {right.size} elements: element {first} is "
                f"{actual[first]} but should be within {allowed[first]:.2g} of {expected[first]}"
            )
        return float(errors.max())

    def tolerance(self) -> str:
        if not self.absolute:
            return "exact"
        return f"{self.absolute:.1e}" + (f" + {self.relative:.1%}" if self.relative else "")


def integers(*shape: int) -> np.ndarray:
    return random.integers(-BOUND, BOUND, shape, endpoint=True)


def reals(*shape: int, low: float = -BOUND, high: float = BOUND) -> np.ndarray:
    """Multiples of the ulp: encoding them is exact, and so are their products as doubles."""
    return random.integers(np.ceil(low / ULP), np.floor(high / ULP), shape, endpoint=True) * ULP


def integer_products(size: int, runs: int) -> Problem:
    x, y = integers(size), integers(size)
    return Problem([x, y], x * y)


def real_products(size: int, runs: int) -> Problem:
    x, y = reals(size), reals(size)
    return Problem([x, y], x * y, 4 * ULP)


def mean_squared_error(size: int, runs: int) -> Problem:
    x, y = reals(size), reals(size)
    return Problem([x, y], np.mean(np.square(x - y), keepdims=True), 4 * ULP, divisor=size)


def matrix_product(size: int, runs: int) -> Problem:
    x, y = reals(size, size), reals(size, size)
    return Problem([x, y], x @ y, 4 * ULP)


def product_chain(size: int, runs: int) -> Problem:
    signs = random.choice([-1, 1], size + 1)
    return Problem([signs], signs.prod(keepdims=True))


def rectified(size: int, runs: int) -> Problem:
    x = integers(size)
    return Problem([x], np.maximum(x, 0))


def sorted_keys(size: int, runs: int) -> Problem:
    keys = random.integers(-(2**63), 2**63, size)
    return Problem([keys], np.sort(keys))


def real_function(
    exact: Callable[[np.ndarray], np.ndarray], low: float, high: float
) -> Callable[[int, int], Problem]:
    def pose(size: int, runs: int) -> Problem:
        x = reals(size, low=low, high=high)
        return Problem([x], exact(x), 1e-3, 1e-3)

    return pose


def training(name: str) -> Callable[[int, int], Problem]:
    def pose(size: int, runs: int) -> Problem:
        images, labels, *drawn = networks.draw(networks.NETWORKS[name], size, random)
        parameters = [np.rint(x / ULP) * ULP for x in drawn]
        trained = networks.train(images, labels, parameters, steps=1 + runs)
        expected = np.concatenate([x.ravel() for x in trained])
        # The tolerance of `tercet bench`. The steps move the last layer by over 0.02.
        return Problem([images, labels, *parameters], expected, max(0.002, 0.016 / size))

    return pose


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    # Takes the size and the number of timed runs. Without it, the workload is Tercet's alone.
    pose: Callable[[int, int], Problem] | None = None
    # The peers' timed runs, after one to warm up: fewer where each takes seconds.
    runs: int = 7


WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("mul_int", 1_000_000, integer_products),
        Workload("mul", 1_000_000, real_products),
        Workload("mse", 1_000_000, mean_squared_error),
        Workload("matmul", 512, matrix_product),
        Workload("chain", 1000, product_chain),
        Workload("relu", 1_000_000, rectified),
        Workload("exp", 100_000, real_function(np.exp, -5, 5)),
        Workload("reciprocal", 100_000, real_function(np.reciprocal, 0.1, 100)),
        Workload("sigmoid", 100_000, real_function(lambda x: 1 / (1 + np.exp(-x)), -BOUND, BOUND)),
        Workload("sort", 100_000, sorted_keys, runs=3),
        Workload("join", 100_000),
        Workload("mlp", 128, training("mlp")),
        Workload("lenet", 128, training("lenet"), runs=3),
        Workload("aggregate", 100_000),
    ]
}
