"""Sorts, shuffles, filters and joins. They open only uniformly random orders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

from numpy.typing import NDArray

from . import _core
from ._convert import as_names, from_array
from ._elementwise import astype
from ._layout import ravel
from ._tensor import Operand, Tensor, node, number


def sort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tensor:
    """The elements in order along an axis, or flattened."""
    return Tensor(_core.sort(node(ravel(a) if axis is None else a), axis or 0, descending))


def argsort(a: Operand, axis: int | None = -1, *, descending: bool = False) -> Tensor:
    """The indices that sort along an axis. Ties keep their order."""
    return Tensor(_core.sort_indices(node(ravel(a) if axis is None else a), axis or 0, descending))


def lexsort(keys: Sequence[Operand]) -> Tensor:
    """The indices that sort by several vectors. As in NumPy, the last decides first."""
    return Tensor(_core.argsort([_core.SortKey(number(key), False) for key in reversed(keys)]))


def sort_by(x: Operand, *keys: Operand, descending: bool = False) -> Tensor:
    """The rows of x in the order of the first key, then of the second. Ties keep their order."""
    return Tensor(_core.sort_by(node(x), [_core.SortKey(number(key), descending) for key in keys]))


def top_k(x: Operand, k: int, *, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The k largest elements along the last axis, from the largest, and their indices."""
    values, indices = _core.top_k(node(x), k, largest)
    return Tensor(values), Tensor(indices)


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
