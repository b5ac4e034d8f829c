"""The workloads for SPU, in JAX. Given NAME INPUTS.npz, compiles one to the file `executable`.

An output named like an input replaces it for the next run. The velocities start at zero, and all
other outputs make up the result.
"""

import functools
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from spu import libspu
from spu.utils import frontend

from .. import networks

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "mul_int": jnp.multiply,
    "mul": jnp.multiply,
    "mse": lambda x, y: jnp.sum(jnp.square(x - y)),
    "matmul": jnp.matmul,
    "chain": lambda factors: functools.reduce(operator.mul, factors),
    "relu": lambda x: jnp.maximum(x, 0),
    "exp": jnp.exp,
    "reciprocal": jnp.reciprocal,
    "sigmoid": jax.nn.sigmoid,
    "sort": lambda keys: lax.sort(keys, is_stable=False),
}


def logits(parameters: list[Any], x: Any) -> Any:
    for index in range(0, len(parameters), 2):
        weights, bias = parameters[index : index + 2]
        if index:
            x = jax.nn.relu(x)
        if weights.ndim == 4:
            layout = "NHWC", "OHWI", "NHWC"
            x = lax.conv_general_dilated(x, weights, (1, 1), "VALID", dimension_numbers=layout)
            x = lax.reduce_window(x + bias, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        else:
            x = x.reshape(len(x), -1) @ weights + bias
    return x


def training_step(images: Any, labels: Any, *state: Any) -> list[Any]:
    """The state is the parameters and then their velocities. The loss itself is not computed."""
    parameters, velocities = list(state[: len(state) // 2]), state[len(state) // 2 :]
    scores, backward = jax.vjp(lambda each: logits(each, images), parameters)
    (slopes,) = backward((jax.nn.softmax(scores) - labels) / len(images))
    moved = [networks.MOMENTUM * v + slope for v, slope in zip(velocities, slopes, strict=True)]
    return [p - networks.RATE * v for p, v in zip(parameters, moved, strict=True)] + moved


def main(name: str, inputs: list[np.ndarray]) -> None:
    jax.config.update("jax_enable_x64", True)
    names = [f"input{index}" for index in range(len(inputs))]
    if name in networks.NETWORKS:
        function: Callable[..., Any] = training_step
        names += [f"velocity of {parameter}" for parameter in names[2:]]
        inputs, outputs = inputs + inputs[2:], names[2:]
    else:
        function, outputs = FUNCTIONS[name], ["result"]
    options = libspu.CompilerOptions(enable_optimize_denominator_with_broadcast=True)
    secret = [libspu.Visibility.VIS_SECRET] * len(inputs)
    executable, _ = frontend.compile(
        frontend.Kind.JAX, function, inputs, {}, names, secret, lambda _: outputs, copts=options
    )
    Path("executable").write_bytes(executable.SerializeToString())


if __name__ == "__main__":
    main(sys.argv[1], list(np.load(sys.argv[2]).values()))
