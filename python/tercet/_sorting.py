"""Sorts, shuffles, filters and joins. They open only uniformly random orders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import as_names, from_array, to_axis
from ._elementwise import astype
from ._errors import ShapeError
from ._layout import moveaxis, ravel, reshape
from ._tensor import Operand, Tensor, as_tensor, node, number


def _sorted_lanes(a: Operand, axis: int | None, descending: bool, positions: bool) -> Tensor:
    """One sort serves every lane, with the lane's number as its first key."""
    tensor = ravel(a) if axis is None else as_tensor(a)
    axis = to_axis(axis or 0, tensor.ndim)
    lanes = moveaxis(tensor, axis, -1)
    if lanes.size == 0:
        return astype(tensor, int) if positions else tensor
    flat = ravel(lanes)
    keys = [_core.SortKey(number(flat), descending)]
    starts: Operand = 0
    if lanes.size > lanes.shape[-1]:
        numbers = np.arange(lanes.size) // lanes.shape[-1]
        keys.insert(0, _core.SortKey(node(numbers), False))
        starts = numbers * lanes.shape[-1]
    if positions:
        result = Tensor(_core.argsort(keys)) - starts
    else:
        result = Tensor(_core.sort_by(flat._node, keys))
    return moveaxis(reshape(result, lanes.shape), -1, axis)


def sort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tensor:
    """The elements in order along an axis, or flattened."""
    return _sorted_lanes(a, axis, descending, positions=False)


def argsort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tensor:
    """The indices that sort along an axis. Ties keep their order."""
    return _sorted_lanes(a, axis, descending, positions=True)


def lexsort(keys: Sequence[Operand]) -> Tensor:
    """The indices that sort by several vectors. As in NumPy, the last decides first."""
    return Tensor(_core.argsort([_core.SortKey(number(key), False) for key in reversed(keys)]))


def sort_by(x: Operand, *keys: Operand, descending: bool = False) -> Tensor:
    """The rows of x in the order of the first key, then of the second. Ties keep their order."""
    return Tensor(_core.sort_by(node(x), [_core.SortKey(number(key), descending) for key in keys]))


def top_k(x: Operand, k: int, *, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The k largest elements along the last axis, from the largest, and their indices."""
    shape = as_tensor(x).shape
    if not shape or not 0 <= k <= shape[-1]:
        raise ShapeError(f"top_k cannot take {k} from the last axis of shape {shape}")
    return sort(x, descending=largest)[..., :k], argsort(x, descending=largest)[..., :k]


@overload
def shuffle(x: Tensor, *, each_run: bool = False) -> Tensor: ...
@overload
def shuffle(x: Sequence[Tensor], *, each_run: bool = False) -> list[Tensor]: ...
def shuffle(x: Tensor | Sequence[Tensor], *, each_run: bool = False) -> Tensor | list[Tensor]:
    """The rows in a random order that no party knows. Several tensors get one order.

    It is the same in all the runs of a session, or with `each_run` another in each.
    """
    if isinstance(x, Tensor):
        return shuffle([x], each_run=each_run)[0]
    draw = _core.shuffle_each_run if each_run else _core.shuffle
    return [Tensor(each) for each in draw([node(part) for part in x])]


def filter(x: Operand, keep: Operand) -> tuple[Tensor, Tensor]:
    """The rows of x at which `keep` holds and then zeros, with a boolean for each that is a row."""
    rows, present = _core.filter(node(x), astype(keep, bool)._node)
    return Tensor(rows), Tensor(present)


def join_rows(left_keys: Operand, right_keys: Operand, x: Operand) -> tuple[Tensor, Tensor]:
    """For each left key, the row of x with the same right key or zeros, and whether it has one.

    Keys are integers, with up to 32 columns. A right key that repeats is a RangeError.
    """
    rows, present = _core.join_rows(node(left_keys), node(right_keys), node(x))
    return Tensor(rows), Tensor(present)


def text_keys(texts: Sequence[str]) -> NDArray[Any]:
    """An 80-bit hash of each text, in two columns. Never reveal them: a guess can be checked."""
    return from_array(_core.text_keys(as_names(texts)))


text_key_bounds = (_core.text_key_bounds().low, _core.text_key_bounds().high)
