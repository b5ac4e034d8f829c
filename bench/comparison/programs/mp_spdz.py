"""The workloads for MP-SPDZ. Given NAME SIZE RUNS, compiles one as the program `workload`.

Party 0 gives the inputs and takes the result, both as 64-bit integers in its binary files.
"""

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from Compiler import library, mpc_math
from Compiler.compilerLib import Compiler
from Compiler.types import Array, Matrix, MemValue, regint, sfix, sint

from .. import networks
from ..workloads import FRACTION_BITS

BUDGET = 100_000

# The work to time. It returns the result in parts: registers, or containers in memory.
Trial = Callable[[], list[Any]]


def read(container: Any) -> Any:
    """Fixed-point inputs are encoded already."""
    if hasattr(container, "alloc"):
        container.alloc()
    Array(container.total_size(), sint, address=container.address).input_from(0, binary=True)
    return container


def write(part: Any) -> None:
    vector = part.get_vector()
    regint((vector.v if isinstance(vector, sfix) else vector).reveal()).binary_output(0)
    library.break_point()


def on_vectors(kind: type, operands: int, function: Callable[..., Any], size: int) -> Trial:
    """In registers, so that copying from memory is not timed, and in chunks, which is faster."""
    inputs = [read(Array(size, kind)) for _ in range(operands)]
    counts = {base: min(BUDGET, size - base) for base in range(0, size, BUDGET)}
    chunks = [[x.get_vector(base, count) for x in inputs] for base, count in counts.items()]

    def work() -> list[Any]:
        results = []
        for chunk in chunks:
            results.append(function(*chunk))
            library.break_point()
        return results

    return work


def squared_error(size: int) -> Trial:
    squares = on_vectors(sfix, 2, lambda x, y: ((x - y) ** 2).sum(), size)
    return lambda: [sum(squares())]


def matrix_product(size: int) -> Trial:
    x, y = (read(Matrix(size, size, sfix)) for _ in range(2))
    return lambda: [x.direct_mul(y)]


def product_chain(size: int) -> Trial:
    factors = list(read(sint.Array(size + 1)))
    return lambda: [functools.reduce(operator.mul, factors)]


def sorted_keys(size: int) -> Trial:
    keys, result = read(sint.Array(size)), sint.Array(size)

    def work() -> list[Any]:
        result.assign(keys)
        result.sort(n_bits=64)
        return [result]

    return work


def machine_learning() -> Any:
    """The module keeps the program that is being compiled when it is imported."""
    from Compiler import ml

    return ml


def training_step(shapes: list[networks.Shape], size: int) -> Trial:
    ml = machine_learning()
    ml.Layer.back_batch_size = size
    ml.set_n_threads(None)
    layers: list[Any] = []
    for index, shape in enumerate(shapes):
        if len(shape) == 4:
            source = layers[-1].Y.sizes if layers else [size, networks.SIDE, networks.SIDE, 1]
            layers.append(ml.easyConv2d(source, size, shape[0], shape[1]))
            layers.append(ml.easyMaxPool(layers[-1].Y.sizes, 2))
            layers.append(ml.Relu(layers[-1].Y.sizes))
        else:
            is_last = index == len(shapes) - 1
            layers.append(ml.Dense(size, *shape, activation="id" if is_last else "relu"))
    loss = ml.MultiOutput(size, networks.CLASSES)
    loss.compute_loss = False
    sgd = ml.SGD([*layers, loss])
    sgd.momentum = networks.MOMENTUM
    # It divides the gradient by the batch size rounded down to a power of two.
    sgd.set_learning_rate(networks.RATE * 2 ** int(math.log2(size)) / size)
    sgd.reset()

    read(layers[0].X)
    read(loss.Y)
    for parameter in sgd.thetas:
        read(parameter)
    batch = Array.create_from(regint.inc(size))

    def work() -> list[Any]:
        sgd.forward(batch=batch, training=True)
        sgd.backward(batch=batch)
        sgd.update(0, 0, batch=batch)
        return sgd.thetas

    return work


TRIALS: dict[str, Callable[[int], Trial]] = {
    "mul_int": lambda size: on_vectors(sint, 2, lambda x, y: x * y, size),
    "mul": lambda size: on_vectors(sfix, 2, lambda x, y: x * y, size),
    "mse": squared_error,
    "matmul": matrix_product,
    "chain": product_chain,
    # Comparing two values of 63 bits takes the sign of all 64.
    "relu": lambda size: on_vectors(sint, 1, lambda x: x.less_than(0, 63).if_else(0, x), size),
    "exp": lambda size: on_vectors(sfix, 1, lambda x: mpc_math.pow_fx(math.e, x), size),
    "reciprocal": lambda size: on_vectors(sfix, 1, lambda x: 1 / x, size),
    "sigmoid": lambda size: on_vectors(sfix, 1, machine_learning().sigmoid, size),
    "sort": sorted_keys,
    "mlp": lambda size: training_step(networks.NETWORKS["mlp"], size),
    "lenet": lambda size: training_step(networks.NETWORKS["lenet"], size),
}


def wait_for_all() -> None:
    """Opening passes a message round the ring, so after two each party has heard from both."""
    token = MemValue(sint(0))
    for _ in range(2):
        token.write(sint(token.reveal()))
        library.break_point()


def main(name: str, size: int, runs: int) -> None:
    compiler = Compiler(custom_args=["--ring", "64", "--split", "3", "--budget", str(BUDGET)])

    @compiler.register_function("workload")
    def _() -> None:
        compiler.prog.use_trunc_pr = True
        compiler.prog.use_unsplit = 1
        sfix.set_precision(FRACTION_BITS, 31)
        work = TRIALS[name](size)

        @library.for_range(1 + runs)
        def _(run: Any) -> None:
            wait_for_all()
            library.start_timer(1)
            parts = work()
            library.stop_timer(1)

            @library.if_(run == runs)
            def _() -> None:
                for part in parts:
                    write(part)

    compiler.compile_func()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
