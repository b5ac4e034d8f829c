"""The ops that move elements. With public positions they cost no message."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._convert import ShapeLike, to_axis, to_extents
from ._errors import InputError, ShapeError
from ._tensor import Operand, Tensor, as_tensor, node


def _like_numpy(a: Operand, function: Callable[[NDArray[Any]], Any]) -> Any:
    """What `function` gives for an array of a's shape that takes no memory."""
    try:
        return function(np.broadcast_to(np.int8(0), as_tensor(a).shape))
    except ValueError as error:
        raise ShapeError(str(error)) from None


def rearranged(a: Operand, function: Callable[[NDArray[np.int64]], Any]) -> Tensor:
    """The elements of a, moved as a NumPy function moves their numbers."""
    tensor = as_tensor(a)
    positions = _like_numpy(a, lambda like: function(np.arange(like.size).reshape(like.shape)))
    return Tensor(_core.binary("take", ravel(tensor)._node, node(positions)))


def reshape(a: Operand, /, shape: ShapeLike) -> Tensor:
    """The same elements in another shape. One extent may be -1."""
    return Tensor(_core.reshape(node(a), to_extents(shape)))


def ravel(a: Operand) -> Tensor:
    """The elements as a vector."""
    return reshape(a, as_tensor(a).size)


def squeeze(a: Operand, axis: int | tuple[int, ...] | None = None) -> Tensor:
    """Without those axes of extent 1, or all such."""
    return reshape(a, _like_numpy(a, lambda like: np.squeeze(like, axis).shape))


def expand_dims(a: Operand, axis: int | tuple[int, ...]) -> Tensor:
    """With new axes of extent 1."""
    return reshape(a, _like_numpy(a, lambda like: np.expand_dims(like, axis).shape))


def broadcast_to(array: Operand, shape: ShapeLike) -> Tensor:
    """Repeated to fill `shape`."""
    return Tensor(_core.broadcast_to(node(array), to_extents(shape)))


def transpose(a: Operand, axes: ShapeLike | None = None) -> Tensor:
    """With its axes in that order, or reversed."""
    return Tensor(_core.transpose(node(a), [] if axes is None else to_extents(axes)))


def swapaxes(a: Operand, axis1: int, axis2: int) -> Tensor:
    """With two axes exchanged."""
    order = list(range(as_tensor(a).ndim))
    first, second = to_axis(axis1, len(order)), to_axis(axis2, len(order))
    order[first], order[second] = second, first
    return transpose(a, order)


def moveaxis(a: Operand, source: ShapeLike, destination: ShapeLike) -> Tensor:
    """With some axes in new places, and the others in their order."""
    numbered = np.broadcast_to(0, tuple(range(as_tensor(a).ndim)))
    order = _like_numpy(
        a, lambda _: np.moveaxis(numbered, to_extents(source), to_extents(destination)).shape
    )
    return transpose(a, order)


def concatenate(arrays: Sequence[Operand], /, axis: int | None = 0) -> Tensor:
    """The parts end to end along an axis, or flattened if that is None."""
    parts = [ravel(part) if axis is None else as_tensor(part) for part in arrays]
    return Tensor(_core.concat([part._node for part in parts], axis or 0))


def stack(arrays: Sequence[Operand], axis: int = 0) -> Tensor:
    """Parts of one shape, along a new axis."""
    return concatenate([expand_dims(part, axis) for part in arrays], axis)


def vstack(tup: Sequence[Operand]) -> Tensor:
    """Row under row, with a vector as one row."""
    return concatenate([reshape(x, _like_numpy(x, np.atleast_2d).shape) for x in tup])


def hstack(tup: Sequence[Operand]) -> Tensor:
    """Side by side, or end to end for vectors."""
    parts = [reshape(x, as_tensor(x).shape or 1) for x in tup]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0)


def column_stack(tup: Sequence[Operand]) -> Tensor:
    """Side by side, with a vector as one column."""
    parts = map(as_tensor, tup)
    return concatenate([x if x.ndim > 1 else reshape(x, (x.size, 1)) for x in parts], 1)


def split(ary: Operand, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """That many equal parts, or the parts between those positions."""
    tensor = as_tensor(ary)
    extent = tensor.shape[to_axis(axis, tensor.ndim)]
    if np.ndim(indices_or_sections) == 0:
        parts = _like_numpy(ary, lambda like: np.split(like, indices_or_sections, axis))
        cuts = [i * extent // len(parts) for i in range(1, len(parts))]
    else:
        cuts = to_extents(indices_or_sections)
    ends = itertools.pairwise([0, *cuts, extent])
    return [Tensor(_core.slice(tensor._node, axis, start, stop, 1)) for start, stop in ends]


def flip(m: Operand, axis: int | tuple[int, ...] | None = None) -> Tensor:
    """Backwards along those axes, or all."""
    return rearranged(m, lambda positions: np.flip(positions, axis))


def roll(a: Operand, shift: ArrayLike, axis: int | tuple[int, ...] | None = None) -> Tensor:
    """Shifted round by a public amount."""
    return rearranged(a, lambda positions: np.roll(positions, shift, axis))  # type: ignore[arg-type]


def tile(a: Operand, reps: int | Sequence[int]) -> Tensor:
    """The whole, that many times along each axis."""
    return rearranged(a, lambda positions: np.tile(positions, reps))


def repeat(a: Operand, repeats: int | Sequence[int], axis: int | None = None) -> Tensor:
    """Each element, a public number of times."""
    return rearranged(a, lambda positions: np.repeat(positions, repeats, axis))


def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of each matrix."""
    return rearranged(a, lambda positions: np.diagonal(positions, offset, axis1, axis2))


def pad(
    array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: float = 0
) -> Tensor:
    """With margins in NumPy's mode "constant", "edge", "reflect", "symmetric" or "wrap"."""
    if mode in ("edge", "reflect", "symmetric", "wrap"):
        return rearranged(array, lambda at: np.pad(at, pad_width, mode))  # type: ignore[call-overload]
    if mode != "constant" or np.ndim(constant_values) > 0:
        raise InputError(f"pad has no mode {mode!r} with constant_values={constant_values!r}")
    tensor = as_tensor(array)
    filled = concatenate([ravel(tensor), np.array([constant_values], tensor.dtype)])
    return rearranged(
        filled, lambda at: np.pad(at[:-1].reshape(tensor.shape), pad_width, constant_values=at[-1])
    )


def take(a: Operand, indices: Operand, axis: int | None = None) -> Tensor:
    """The elements at `indices` along an axis, or of the flattened tensor.

    A secret index costs a comparison for each position of the axis, and is a RangeError outside it.
    """
    tensor = ravel(a) if axis is None else as_tensor(a)
    axis = to_axis(axis or 0, tensor.ndim)
    if not isinstance(indices, Tensor):
        indices = np.take(np.arange(tensor.shape[axis]), indices)  # type: ignore[arg-type]
    ids = as_tensor(indices)
    if ids.dtype == np.int64 and ids.bounds[0] < 0:
        ids = ids + (ids < 0) * tensor.shape[axis]
    taken = Tensor(_core.binary("take", moveaxis(tensor, axis, 0)._node, ids._node))
    return moveaxis(taken, range(ids.ndim), range(axis, axis + ids.ndim))


def diff(a: Operand, n: int = 1, axis: int = -1) -> Tensor:
    """The differences of neighbours along an axis, n times over."""
    tensor = as_tensor(a)
    for _ in range(n):
        extent = tensor.shape[to_axis(axis, tensor.ndim)]
        later = Tensor(_core.slice(tensor._node, axis, 1, extent, 1))
        earlier = Tensor(_core.slice(tensor._node, axis, 0, -1, 1))
        tensor = later ^ earlier if tensor.dtype == bool else later - earlier
    return tensor
