#!/usr/bin/env python3
"""Prints the tables of mpc/ops/precise/error_function.cc.

erf(x) / x on [-6, 6] is a series of Chebyshev polynomials T_k in w = x^2 / 18 - 1. Row j of the
table holds the factors of T_i T_(7j) for i below 7, so that few products make all of them.

With t = 11 x / 128, erf(x) - 2t is all but periodic. The second table holds the amplitudes of its
sines, which follow from the Fourier transform of a Gaussian.
"""

from decimal import Decimal, getcontext

getcontext().prec = 80
STEP, ROWS, NODES, HARMONICS = 7, 6, 128, 21
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459230781640628620899")


def cos(angle: Decimal) -> Decimal:
    angle %= 2 * PI
    total = term = Decimal(1)
    for k in range(2, 200, 2):
        term *= -angle * angle / (k * (k - 1))
        total += term
    return total


def erf_over_x(square: Decimal) -> Decimal:
    total = term = Decimal(1)
    for k in range(1, 400):
        term *= 2 * square / (2 * k + 1)
        total += term
    return 2 / PI.sqrt() * (-square).exp() * total


def main() -> None:
    angles = [PI * (2 * n + 1) / (2 * NODES) for n in range(NODES)]
    values = [erf_over_x(18 * (cos(angle) + 1)) for angle in angles]
    series = [
        sum((y * cos(k * angle) for y, angle in zip(values, angles, strict=True)), Decimal(0))
        * (2 if k else 1)
        / NODES
        for k in range(STEP * ROWS)
    ]
    # T_(7j + i) = 2 T_i T_(7j) - T_(7j - i).
    for k in reversed(range(STEP, STEP * ROWS)):
        if k % STEP:
            series[k - 2 * (k % STEP)] -= series[k]
            series[k] *= 2
    for row in range(ROWS):
        numbers = series[STEP * row : STEP * (row + 1)]
        print("{" + ", ".join(float(number).hex() for number in numbers) + "},")
    print()
    for k in range(1, HARMONICS + 1):
        print(float(2 / (k * PI) * (-((k * PI * 11 / 128) ** 2)).exp()).hex() + ",")


if __name__ == "__main__":
    main()
