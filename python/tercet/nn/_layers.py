"""The ready-made modules, with PyTorch's arguments, keys and first values.

Parameters are secret, and `fraction_bits` is their precision.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import _core
from .._convert import ShapeLike, to_axis, to_extents
from .._errors import InputError
from .._layout import reshape
from .._tensor import Operand, Tensor, as_tensor, maybe_node, node
from . import functional
from ._module import Module
from .functional import Reduction, Size2d, pair


class _Native(Module):
    """A module of the library. Its states are attributes, such as `weight`."""

    def __init__(self, native: _core.Module) -> None:
        held = native.state_dict()
        # Optimisers save their own states by the position of each parameter.
        first = [parameter.name.rpartition("/")[2] for parameter in native.parameters()]
        states = {name: Tensor(held[name]) for name in [*first, *held]}
        vars(self).update(_native=native, _held=states)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_held", ()):
            raise AttributeError(f"{type(self).__name__} has no {name!r}")
        return self._held[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._held:
            raise InputError(f"{name!r} cannot be replaced; give it values with load_state_dict")
        super().__setattr__(name, value)

    def _own_states(self) -> Iterator[tuple[str, Tensor, bool]]:
        for name, state in self._held.items():
            yield name, state, not name.startswith("running_")
        yield from super()._own_states()

    def forward(self, input: Operand) -> Any:
        self._native.train(self.training)
        return Tensor(self._native.forward(node(input)))


class Linear(_Native):
    """input @ weight.T + bias."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, *, fraction_bits: int = 16
    ) -> None:
        super().__init__(_core.Linear(in_features, out_features, bias, fraction_bits))


class Conv2d(_Native):
    """A convolution of images [batch, in_channels, height, width], padded with zeros."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size2d,
        stride: Size2d = 1,
        padding: Size2d = 0,
        dilation: Size2d = 1,
        groups: int = 1,
        bias: bool = True,
        *,
        fraction_bits: int = 16,
    ) -> None:
        sizes = pair(kernel_size), pair(stride), pair(padding), pair(dilation)
        super().__init__(
            _core.Conv2d(in_channels, out_channels, *sizes, groups, bias, fraction_bits)
        )


class _BatchNorm(_Native):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *,
        fraction_bits: int = 16,
    ) -> None:
        super().__init__(
            _core.BatchNorm(num_features, eps, momentum, affine, track_running_stats, fraction_bits)
        )


class BatchNorm1d(_BatchNorm):
    """Normalises each channel. In training, each run that computes it updates its statistics."""


class BatchNorm2d(_BatchNorm):
    """The same for images."""


class LayerNorm(_Native):
    """Normalises the last axes, which have `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: ShapeLike,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        *,
        fraction_bits: int = 16,
    ) -> None:
        shape = to_extents(normalized_shape)
        super().__init__(_core.LayerNorm(shape, eps, elementwise_affine, fraction_bits))


class Dropout(_Native):
    """In training, zeroes each element with probability p. The mask is public."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(_core.Dropout(p))


class LeakyReLU(_Native):
    """x where it is positive, and negative_slope * x elsewhere."""

    def __init__(self, negative_slope: float = 0.01) -> None:
        super().__init__(_core.LeakyRelu(negative_slope))


class Embedding(_Native):
    """A row for each id. Secret ids stay secret, and so each costs work for every row."""

    def __init__(self, num_embeddings: int, embedding_dim: int, *, fraction_bits: int = 16) -> None:
        super().__init__(_core.Embedding(num_embeddings, embedding_dim, fraction_bits))


class GRU(_Native):
    """A gated recurrent unit. It returns the outputs, and each layer's last state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        *,
        fraction_bits: int = 16,
    ) -> None:
        super().__init__(
            _core.Gru(input_size, hidden_size, num_layers, bias, batch_first, fraction_bits)
        )

    def forward(self, input: Operand, hx: Operand | None = None) -> tuple[Tensor, Tensor]:
        output, last = self._native.unroll(node(input), maybe_node(hx))
        return Tensor(output), Tensor(last)


class MaxPool2d(Module):
    """The greatest element of each window."""

    def __init__(
        self, kernel_size: Size2d, stride: Size2d | None = None, padding: Size2d = 0
    ) -> None:
        self._sizes = kernel_size, stride, padding

    def forward(self, input: Operand) -> Tensor:
        return functional.max_pool2d(input, *self._sizes)


class AvgPool2d(Module):
    """The mean of each window, in which padding counts as zeros."""

    def __init__(
        self, kernel_size: Size2d, stride: Size2d | None = None, padding: Size2d = 0
    ) -> None:
        self._sizes = kernel_size, stride, padding

    def forward(self, input: Operand) -> Tensor:
        return functional.avg_pool2d(input, *self._sizes)


class Flatten(Module):
    """Merges axes into one: by default, all but the first."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self._ends = start_dim, end_dim

    def forward(self, input: Operand) -> Tensor:
        shape = as_tensor(input).shape
        start, end = (to_axis(axis, len(shape)) for axis in self._ends)
        return reshape(input, (*shape[:start], -1, *shape[end + 1 :]))


class Identity(Module):
    """Its input."""

    def forward(self, input: Any) -> Any:
        return input


class ReLU(Module):
    """maximum(x, 0). `inplace` changes nothing, since tensors are immutable."""

    def __init__(self, inplace: bool = False) -> None:
        pass

    def forward(self, input: Operand) -> Tensor:
        return functional.relu(input)


class Sigmoid(Module):
    """1 / (1 + exp(-x))."""

    def forward(self, input: Operand) -> Tensor:
        return functional.sigmoid(input)


class Tanh(Module):
    """The hyperbolic tangent."""

    def forward(self, input: Operand) -> Tensor:
        return functional.tanh(input)


class GELU(Module):
    """x times the normal distribution function of x."""

    def forward(self, input: Operand) -> Tensor:
        return functional.gelu(input)


class _AlongDim(Module):
    def __init__(self, dim: int) -> None:
        self.dim = dim


class Softmax(_AlongDim):
    """exp(x) over its sum along `dim`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.softmax(input, self.dim)


class LogSoftmax(_AlongDim):
    """The logarithm of that."""

    def forward(self, input: Operand) -> Tensor:
        return functional.log_softmax(input, self.dim)


class _Loss(Module):
    def __init__(self, *, reduction: Reduction = "mean") -> None:
        self.reduction = reduction


class MSELoss(_Loss):
    """The squared error against a target of the same shape."""

    def forward(self, input: Operand, target: Operand) -> Tensor:
        return functional.mse_loss(input, target, reduction=self.reduction)


class BCEWithLogitsLoss(_Loss):
    """The cross-entropy of sigmoid(input), precise for any logits."""

    def forward(self, input: Operand, target: Operand) -> Tensor:
        return functional.binary_cross_entropy_with_logits(input, target, reduction=self.reduction)


class CrossEntropyLoss(_Loss):
    """The cross-entropy of logits against secret class ids or probabilities."""

    def forward(self, input: Operand, target: Operand) -> Tensor:
        return functional.cross_entropy(input, target, reduction=self.reduction)
