"""The ready-made modules, with PyTorch's arguments, keys and first values.

Parameters are secret, and `fraction_bits` is their precision.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from .. import _core
from .._convert import ShapeLike, to_axis, to_extents
from .._errors import InputError
from .._layout import reshape
from .._tensor import Operand, Tensor, as_tensor, maybe_node, node
from . import functional
from ._module import Module
from .functional import Reduction, Size2d, pair


class _Layer(Module):
    """A module of the library. Its settings are attributes, which each call reads.

    No other attribute can be assigned, since it would be ignored. A subclass may add its own.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        kind = type(self)
        known = name in vars(self) or hasattr(kind, name) or name.startswith("_")
        if kind.__module__ == __name__ and not known:
            settings = ", ".join(key for key in vars(self) if key[0] != "_" and key != "training")
            raise AttributeError(
                f"{kind.__name__} would ignore {name!r}: it has "
                + (f"only the settings {settings}" if settings else "no setting to change")
            )
        super().__setattr__(name, value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class _Native(_Layer):
    """A layer that `build` makes from its settings. Its states are attributes, such as `weight`."""

    def __init__(self, build: Callable[..., Any], **settings: Any) -> None:
        vars(self).update(settings)
        native = build(**settings)
        held = native.state_dict()
        # Optimisers save their own states by the position of each parameter.
        first = [parameter.name.rpartition("/")[2] for parameter in native.parameters()]
        states = {name: Tensor(held[name]) for name in [*first, *held]}
        vars(self).update(_native=native, _held=states, _build=build, _settings=[*settings])

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_held", ()):
            raise AttributeError(f"{type(self).__name__} has no {name!r}")
        return self._held[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._held:
            raise InputError(f"{name!r} cannot be replaced; give it values with load_state_dict")
        if name in self._settings:
            settings = {key: getattr(self, key) for key in self._settings} | {name: value}
            vars(self)["_native"] = self._build(**settings).with_states_of(self._native)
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
        super().__init__(lambda: _core.Linear(in_features, out_features, bias, fraction_bits))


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
        def build(stride: Size2d, padding: Size2d, dilation: Size2d) -> _core.Conv2d:
            sizes = pair(kernel_size), pair(stride), pair(padding), pair(dilation)
            return _core.Conv2d(in_channels, out_channels, *sizes, groups, bias, fraction_bits)

        super().__init__(build, stride=stride, padding=padding, dilation=dilation)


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
        def build(eps: float, momentum: float) -> _core.BatchNorm:
            return _core.BatchNorm(
                num_features, eps, momentum, affine, track_running_stats, fraction_bits
            )

        super().__init__(build, eps=eps, momentum=momentum)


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
        super().__init__(
            lambda eps: _core.LayerNorm(shape, eps, elementwise_affine, fraction_bits), eps=eps
        )


class Dropout(_Native):
    """In training, zeroes each element with probability p. The mask is public."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(lambda p: _core.Dropout(p), p=p)


class LeakyReLU(_Native):
    """x where it is positive, and negative_slope * x elsewhere."""

    def __init__(self, negative_slope: float = 0.01) -> None:
        super().__init__(
            lambda negative_slope: _core.LeakyRelu(negative_slope), negative_slope=negative_slope
        )


class Embedding(_Native):
    """A row for each id. Secret ids stay secret, and so each costs work for every row."""

    def __init__(self, num_embeddings: int, embedding_dim: int, *, fraction_bits: int = 16) -> None:
        super().__init__(lambda: _core.Embedding(num_embeddings, embedding_dim, fraction_bits))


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
        def build(batch_first: bool) -> _core.Gru:
            return _core.Gru(input_size, hidden_size, num_layers, bias, batch_first, fraction_bits)

        super().__init__(build, batch_first=batch_first)

    def forward(self, input: Operand, hx: Operand | None = None) -> tuple[Tensor, Tensor]:
        output, last = self._native.unroll(node(input), maybe_node(hx))
        return Tensor(output), Tensor(last)


class _Pool(_Layer):
    def __init__(
        self, kernel_size: Size2d, stride: Size2d | None = None, padding: Size2d = 0
    ) -> None:
        vars(self).update(kernel_size=kernel_size, stride=stride or kernel_size, padding=padding)


class MaxPool2d(_Pool):
    """The greatest element of each window."""

    def forward(self, input: Operand) -> Tensor:
        return functional.max_pool2d(input, self.kernel_size, self.stride, self.padding)


class AvgPool2d(_Pool):
    """The mean of each window, in which padding counts as zeros."""

    def forward(self, input: Operand) -> Tensor:
        return functional.avg_pool2d(input, self.kernel_size, self.stride, self.padding)


class Flatten(_Layer):
    """Merges axes into one: by default, all but the first."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        vars(self).update(start_dim=start_dim, end_dim=end_dim)

    def forward(self, input: Operand) -> Tensor:
        shape = as_tensor(input).shape
        start, end = (to_axis(axis, len(shape)) for axis in (self.start_dim, self.end_dim))
        return reshape(input, (*shape[:start], -1, *shape[end + 1 :]))


class Identity(_Layer):
    """Its input."""

    def forward(self, input: Any) -> Any:
        return input


class ReLU(_Layer):
    """maximum(x, 0). `inplace` changes nothing, since tensors are immutable."""

    def __init__(self, inplace: bool = False) -> None:
        vars(self).update(inplace=inplace)

    def forward(self, input: Operand) -> Tensor:
        return functional.relu(input)


class Sigmoid(_Layer):
    """1 / (1 + exp(-x))."""

    def forward(self, input: Operand) -> Tensor:
        return functional.sigmoid(input)


class Tanh(_Layer):
    """The hyperbolic tangent."""

    def forward(self, input: Operand) -> Tensor:
        return functional.tanh(input)


class GELU(_Layer):
    """x times the normal distribution function of x."""

    def forward(self, input: Operand) -> Tensor:
        return functional.gelu(input)


class _AlongDim(_Layer):
    def __init__(self, dim: int) -> None:
        vars(self).update(dim=dim)


class Softmax(_AlongDim):
    """exp(x) over its sum along `dim`."""

    def forward(self, input: Operand) -> Tensor:
        return functional.softmax(input, self.dim)


class LogSoftmax(_AlongDim):
    """The logarithm of that."""

    def forward(self, input: Operand) -> Tensor:
        return functional.log_softmax(input, self.dim)


class _Loss(_Layer):
    def __init__(self, *, reduction: Reduction = "mean") -> None:
        vars(self).update(reduction=reduction)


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
