"""From Python's values to the library's, and back."""

from __future__ import annotations

import math
import numbers
import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._errors import InputError, ShapeError

Path = str | os.PathLike[str]
Bounds = tuple[float, float]
ShapeLike = SupportsIndex | Sequence[SupportsIndex]
Parties = int | Sequence[int] | None


def as_names(names: str | Iterable[str]) -> list[str]:
    """A string is one name, and not a list of letters."""
    return [names] if isinstance(names, str) else list(names)


def to_numpy(values: ArrayLike) -> NDArray[Any]:
    """As booleans, int64 or float64. Whatever would lose its meaning on the way is refused."""
    if np.ma.is_masked(values):
        raise InputError("the array has masked elements; fill them, and pass the mask by itself")
    try:
        array = np.asarray(values)
    except InputError:
        raise
    except ValueError as error:
        raise ShapeError(f"the values do not make an array: {error}") from None
    if array.dtype.kind == "O":
        array = _from_objects(array)
    elif array.dtype.kind == "f" and isinstance(values, list | tuple):
        # NumPy takes [2**63, -1] for floats.
        if array.size > 0 and np.abs(array).max() >= 2.0**63:
            array = _from_objects(np.asarray(values, dtype=object))
    if array.dtype.kind == "u" and array.size > 0 and array.max() > np.iinfo(np.int64).max:
        raise InputError("an unsigned integer is 2^63 or more, and integers are signed")
    if array.dtype.kind not in "biuf":
        raise InputError(f"values of dtype {array.dtype} are not real numbers; convert them first")
    wide = {"b": np.bool_, "f": np.float64}.get(array.dtype.kind, np.int64)
    return np.asarray(array, dtype=wide, order="C")


def _from_objects(array: NDArray[Any]) -> NDArray[Any]:
    if all(isinstance(each, numbers.Integral) for each in array.flat):
        try:
            return array.astype(np.int64)
        except OverflowError:
            raise InputError("an integer does not fit in 64 bits") from None
    for each in array.flat:
        if not isinstance(each, numbers.Number | np.bool_) or isinstance(each, complex):
            raise InputError(f"the values must be real numbers, not {type(each).__name__}")
    return array.astype(np.float64)


def to_array(values: ArrayLike) -> _core.Array:
    array = to_numpy(values)
    return _core.Array(array.astype(np.int64) if array.dtype == np.bool_ else array)


def from_array(array: _core.Array) -> NDArray[Any]:
    dtype = np.float64 if array.kind == _core.Kind.real else np.int64
    return np.frombuffer(array.bytes(), dtype=dtype).reshape(array.shape)


def to_bounds(bounds: Bounds | None) -> _core.Bounds:
    try:
        low, high = (-math.inf, math.inf) if bounds is None else bounds
        ends = float(low), float(high)
    except (TypeError, ValueError):
        raise InputError(f"bounds are a pair of numbers (low, high), not {bounds!r}") from None
    return _core.Bounds(*ends)


def to_kind(dtype: DTypeLike) -> _core.Kind:
    kinds = {"f": _core.Kind.real, "b": _core.Kind.bit, **dict.fromkeys("iu", _core.Kind.integer)}
    kind = np.dtype(dtype).kind
    if kind not in kinds:
        raise InputError(f"a tensor's dtype is float, int or bool, not {np.dtype(dtype)}")
    return kinds[kind]


def to_extents(shape: ShapeLike) -> list[int]:
    if isinstance(shape, Iterable) and np.ndim(shape) > 0:  # type: ignore[arg-type]
        return [operator.index(extent) for extent in shape]
    return [operator.index(shape)]  # type: ignore[arg-type]


def to_axis(axis: SupportsIndex, rank: int) -> int:
    """Counted from 0."""
    index = operator.index(axis)
    if not -rank <= index < rank:
        raise ShapeError(f"there is no axis {index} among {rank}")
    return index % rank


def to_party(party: int) -> int:
    if not isinstance(party, numbers.Integral) or not 0 <= party <= 2:
        raise InputError(f"a party is 0, 1 or 2, not {party!r}")
    return int(party)


def to_parties(to: Parties) -> list[int]:
    if to is None:
        return []
    if isinstance(to, Iterable) and not isinstance(to, str):
        return [to_party(party) for party in to]
    return [to_party(to)]


def input_options(
    owner: int | None, bounds: Bounds | None, dtype: DTypeLike | None, fraction_bits: int
) -> _core.InputOptions:
    return _core.InputOptions(
        None if owner is None else to_party(owner),
        to_bounds(bounds),
        None if dtype is None else to_kind(dtype),
        fraction_bits,
    )
