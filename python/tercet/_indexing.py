"""tensor[key], by NumPy's rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core
from ._errors import InputError
from ._layout import moveaxis, rearranged, reshape, take
from ._tensor import Tensor


def _is_integer(item: Any) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def _is_basic(item: Any) -> bool:
    return item is None or item is Ellipsis or isinstance(item, slice) or _is_integer(item)


def _by_axis(tensor: Tensor, items: tuple[Any, ...]) -> list[Any]:
    """One item for each axis, with the Nones between them."""
    spare = [slice(None)] * (tensor.ndim - sum(x is not None and x is not Ellipsis for x in items))
    at = next((i for i, item in enumerate(items) if item is Ellipsis), len(items))
    return [*items[:at], *spare, *items[at + 1 :]]


def _sliced(tensor: Tensor, items: tuple[Any, ...]) -> Tensor:
    shape = np.broadcast_to(np.int8(0), tensor.shape)[items].shape
    for axis, item in enumerate(x for x in _by_axis(tensor, items) if x is not None):
        chosen = range(tensor.shape[axis])[item]
        if isinstance(chosen, int):
            chosen = range(chosen, chosen + 1)
        if chosen.step < 0:
            tensor = take(tensor, np.array(chosen, dtype=np.int64), axis)
        elif len(chosen) < tensor.shape[axis]:
            step = min(chosen.step, tensor.shape[axis])
            tensor = Tensor(_core.slice(tensor._node, axis, chosen.start, chosen.stop, step))
    return tensor if tensor.shape == shape else reshape(tensor, shape)


def _looked_up(tensor: Tensor, items: tuple[Any, ...], ids: Tensor) -> Tensor:
    if ids.dtype == bool:
        raise InputError(
            "a tensor of booleans cannot pick elements, since the result's shape would show their "
            "number; use tercet.where, tercet.filter, or the `where` of a statistic"
        )
    others = [item for item in items if item is not ids]
    if len(others) != len(items) - 1 or not all(map(_is_basic, others)):
        raise InputError("beside a tensor of indices, an index may have only slices and integers")
    spread = _by_axis(tensor, items)
    at = next(i for i, item in enumerate(spread) if item is ids)
    axis = sum(not _is_integer(item) for item in spread[:at])
    whole = tuple(slice(None) if item is ids else item for item in items)
    taken = take(_sliced(tensor, whole), ids, axis)
    # NumPy puts the indices' axes first if a slice parts them from an integer.
    picking = [i for i, item in enumerate(items) if item is ids or _is_integer(item)]
    if picking[-1] - picking[0] < len(picking):
        return taken
    return moveaxis(taken, range(axis, axis + ids.ndim), range(ids.ndim))


def index(tensor: Tensor, key: Any) -> Tensor:
    items = key if isinstance(key, tuple) else (key,)
    if all(map(_is_basic, items)):
        return _sliced(tensor, items)
    for item in items:
        if isinstance(item, Tensor):
            return _looked_up(tensor, items, item)
    return rearranged(tensor, lambda positions: positions[items])
