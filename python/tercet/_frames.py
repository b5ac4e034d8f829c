"""From pandas' and NumPy's columns to the library's, and back."""

from __future__ import annotations

import datetime
import decimal
import hashlib
import importlib
import importlib.util
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import from_array, to_array
from ._errors import InputError, ShapeError

Time = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64
Type = _core.ColumnType


def time_text(cell: Any) -> str:
    """As Python writes a time of any type and unit, as far as its own types reach."""
    if cell != cell:
        return ""
    if hasattr(cell, "to_timedelta64"):
        cell = cell.to_timedelta64()
    if isinstance(cell, np.datetime64 | np.timedelta64):
        coarse = cell.astype(f"{cell.dtype.kind}8[us]")
        # Python's own types end at microseconds, and a month is no fixed duration.
        months = cell.dtype in ("m8[M]", "m8[Y]")
        if months or coarse != cell:
            return str(cell.astype("m8[M]") if months else cell).replace("T", " ")
        cell = coarse.item()
    if isinstance(cell, datetime.datetime):
        if cell.tzinfo is not None:
            cell = cell.astimezone(datetime.timezone.utc)
        elif cell.time() == datetime.time() and not getattr(cell, "nanosecond", 0):
            cell = cell.date()
    return str(cell)


def is_there(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(cell.strip(" \t\r\n\N{NO-BREAK SPACE}"))
    return cell is not None and type(cell).__name__ != "NAType" and bool(cell == cell)


def _text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return time_text(cell) if isinstance(cell, Time) else str(cell)


def _are_long_integers(cells: NDArray[Any]) -> bool:
    """Whether these decimals are whole, and a float would lose digits of some."""
    return all(x.is_finite() and x == int(x) for x in cells) and max(map(abs, cells)) >= 2**53


def _type_of(cells: NDArray[Any]) -> Type:
    """Of cells that are not missing. Integers that a word cannot hold can still be keys."""
    kinds = set(map(type, cells)) if cells.dtype.kind == "O" else {cells.dtype.type}

    def all_are(*bases: type) -> bool:
        return bool(kinds) and all(issubclass(kind, bases) for kind in kinds)

    # NumPy counts its durations among the integers.
    if any(issubclass(kind, Time) for kind in kinds):
        return Type.time
    if all_are(bool, np.bool_):
        return Type.boolean
    if all_are(numbers.Integral) or (all_are(decimal.Decimal) and _are_long_integers(cells)):
        fits = cells.size == 0 or -(2**63) <= int(cells.min()) <= int(cells.max()) < 2**63
        return Type.integer if fits else Type.text
    return Type.real if not kinds or all_are(numbers.Real, decimal.Decimal, np.bool_) else Type.text


def _series(name: str, given: Any) -> _core.Series:
    native = isinstance(getattr(given, "dtype", None), np.dtype)
    if np.ma.isMaskedArray(given):
        given, native = given.tolist(), False
    cells = np.array(given, dtype=None if native else object)
    if cells.ndim != 1:
        raise ShapeError(f"the column {name!r} has shape {cells.shape}, and must have one axis")
    if cells.dtype.kind in "biufmM":
        present = np.asarray(cells == cells)
    else:
        present = np.fromiter(map(is_there, cells), bool, len(cells))
    kind = _type_of(cells[present])
    if kind in (Type.text, Type.time):
        texts = [_text(cell) if there else "" for cell, there in zip(cells, present, strict=True)]
        return _core.Series(name, kind, texts)
    values = np.zeros(len(cells), np.float64 if kind == Type.real else np.int64)
    values[present] = cells[present]
    return _core.Series(name, kind, to_array(values), to_array(present))


def _labels(index: Any) -> str:
    """Stands for a pandas index, and is empty if that only numbers the rows."""
    labels = np.asarray(index)
    if labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels))):
        return ""
    data = repr(labels.tolist()).encode() if labels.dtype.kind == "O" else labels.tobytes()
    return hashlib.sha256(data).hexdigest()


def to_frame(source: Any) -> tuple[_core.DataFrame, str]:
    """The columns of a DataFrame or a dict, and what stands for the labels of their rows."""
    if not hasattr(source, "items") or hasattr(source, "dtype"):
        raise InputError("a table comes from a DataFrame, a dict of columns or a file")
    indexed = [source] if hasattr(source, "iloc") else source.values()
    labels = {_labels(each.index) for each in indexed if hasattr(each, "iloc")}
    if len(labels) > 1:
        raise InputError("the columns have different indexes; make a DataFrame, which aligns them")
    columns = [_series(str(name), cells) for name, cells in source.items()]
    return _core.DataFrame(columns), "".join(labels)


def _cells(series: _core.Series) -> NDArray[Any]:
    present = from_array(series.present()).astype(bool)
    if series.type in (Type.text, Type.time):
        cells = np.array(series.texts(), dtype=object)
    else:
        cells = from_array(series.numbers())
        cells = cells.astype(bool) if series.type == Type.boolean else cells
    if present.all():
        return cells
    if cells.dtype.kind == "f" or (cells.dtype.kind == "i" and np.abs(cells).max() <= 2**53):
        return np.where(present, cells, np.nan)
    cells = cells.astype(object)
    cells[~present] = None
    return cells


def from_frame(frame: _core.DataFrame) -> Any:
    """A DataFrame, or without pandas a dict of arrays."""
    arrays = {series.name: _cells(series) for series in frame.columns()}
    if importlib.util.find_spec("pandas"):
        return importlib.import_module("pandas").DataFrame(arrays)
    return arrays
