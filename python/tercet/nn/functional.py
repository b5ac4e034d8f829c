"""Layers and losses as functions, with PyTorch's names and arguments.

The shapes of a loss never broadcast, since [n, 1] against [n] would give a wrong one.
"""

from __future__ import annotations

from typing import Literal

from .. import _core
from .._elementwise import gelu, one_hot, relu, sigmoid, tanh
from .._elementwise import log_softmax as _log_softmax
from .._elementwise import softmax as _softmax
from .._errors import InputError
from .._layout import reshape
from .._tensor import Operand, Tensor, as_tensor, node

__all__ = [
    "avg_pool2d",
    "binary_cross_entropy_with_logits",
    "conv2d",
    "cross_entropy",
    "embedding",
    "gelu",
    "leaky_relu",
    "linear",
    "log_softmax",
    "max_pool2d",
    "mse_loss",
    "one_hot",
    "relu",
    "sigmoid",
    "softmax",
    "tanh",
]

Size2d = int | tuple[int, int]
Reduction = Literal["mean", "sum", "none"]


def pair(size: Size2d) -> list[int]:
    if isinstance(size, str):
        raise InputError(f"give a size in numbers, not as {size!r}")
    return list(size) if isinstance(size, tuple | list) else [size, size]


def _reduction(name: Reduction) -> _core.Reduction:
    if name not in ("mean", "sum", "none"):
        raise InputError(f"reduction is 'mean', 'sum' or 'none', not {name!r}")
    return _core.Reduction[name]


def linear(input: Operand, weight: Operand, bias: Operand | None = None) -> Tensor:
    """input @ weight.T + bias."""
    product = as_tensor(input) @ as_tensor(weight).T
    return product if bias is None else product + bias


def conv2d(
    input: Operand,
    weight: Operand,
    bias: Operand | None = None,
    stride: Size2d = 1,
    padding: Size2d = 0,
    dilation: Size2d = 1,
    groups: int = 1,
) -> Tensor:
    """The cross-correlation of images [batch, channels, height, width] with filters."""
    sizes = pair(stride), pair(padding), pair(dilation)
    result = Tensor(_core.conv2d(node(input), node(weight), *sizes, groups))
    return result if bias is None else result + reshape(bias, (-1, 1, 1))


def max_pool2d(
    input: Operand, kernel_size: Size2d, stride: Size2d | None = None, padding: Size2d = 0
) -> Tensor:
    """The greatest element of each window."""
    return Tensor(
        _core.pool2d(node(input), pair(kernel_size), pair(stride or 0), pair(padding), True)
    )


def avg_pool2d(
    input: Operand, kernel_size: Size2d, stride: Size2d | None = None, padding: Size2d = 0
) -> Tensor:
    """The mean of each window, in which padding counts as zeros."""
    return Tensor(
        _core.pool2d(node(input), pair(kernel_size), pair(stride or 0), pair(padding), False)
    )


def embedding(input: Operand, weight: Operand) -> Tensor:
    """The row of `weight` for each id."""
    return Tensor(_core.binary("take", node(weight), node(input)))


def leaky_relu(input: Operand, negative_slope: float = 0.01) -> Tensor:
    """x where it is positive, and negative_slope * x elsewhere."""
    return Tensor(_core.LeakyRelu(negative_slope).forward(node(input)))


def softmax(input: Operand, dim: int) -> Tensor:
    """exp(x) over its sum along `dim`."""
    return _softmax(input, dim)


def log_softmax(input: Operand, dim: int) -> Tensor:
    """The logarithm of `softmax`."""
    return _log_softmax(input, dim)


def mse_loss(input: Operand, target: Operand, *, reduction: Reduction = "mean") -> Tensor:
    """The squared error."""
    return Tensor(_core.mse_loss(node(input), node(target), _reduction(reduction)))


def binary_cross_entropy_with_logits(
    input: Operand, target: Operand, *, reduction: Reduction = "mean"
) -> Tensor:
    """The cross-entropy of sigmoid(input), precise for any logits."""
    return Tensor(_core.sigmoid_cross_entropy(node(input), node(target), _reduction(reduction)))


def cross_entropy(input: Operand, target: Operand, *, reduction: Reduction = "mean") -> Tensor:
    """Of logits [batch, classes, ...], against secret class ids or probabilities."""
    axis = min(as_tensor(input).ndim - 1, 1)
    return Tensor(
        _core.softmax_cross_entropy(node(input), node(target), axis, _reduction(reduction))
    )
