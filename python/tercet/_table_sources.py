"""Where tables come from: the owner's memory, its files, and the daemons."""

from __future__ import annotations

import collections
import functools
import numbers
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import tercet as tc

from . import _core
from ._column import Cells, Rows, all_true, text_of
from ._convert import Bounds, as_names, to_numpy
from ._errors import InputError, LimitError, ShapeError
from ._files import File, to_file
from ._table import Table, find_name
from ._tensor import Tensor

if TYPE_CHECKING:
    from ._session import Session

Form = _core.Form
WORD_BYTES = 7
LABEL_WIDTH = 3 + _core.text_words()

# Shares one form of a column, given its shape and the keywords of an input.
Supply = Callable[[str, Form, tuple[int, ...], dict[str, Any]], Tensor]


@dataclass(frozen=True)
class Declaration:
    """What the caller says of a table. It is all public."""

    bounds: Mapping[str, Bounds]
    integers: Collection[str]
    fraction_bits: int
    max_categories: int


def _is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return not text_of(cell)
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


class _Memory:
    """The columns of a DataFrame or a dict, at their owner."""

    def __init__(self, source: Any) -> None:
        if not hasattr(source, "items") or hasattr(source, "dtype"):
            raise InputError("a table comes from a DataFrame, a dict of columns or a file")
        self._columns: dict[str, NDArray[Any]] = {}
        for name, cells in source.items():
            native = isinstance(getattr(cells, "dtype", None), np.dtype)
            if np.ma.isMaskedArray(cells):
                cells, native = cells.tolist(), False
            if str(name) in self._columns:
                raise InputError(f"the table has two columns {name!r}; rename one")
            self._columns[str(name)] = np.array(cells, dtype=None if native else object)
        shapes = {cells.shape for cells in self._columns.values()}
        if len(shapes) != 1 or len(min(shapes)) != 1 or min(shapes) == (0,):
            raise ShapeError("a table needs rows, and columns of one length")
        self.rows = min(shapes)[0]

    def _present(self, name: str) -> NDArray[np.bool_]:
        cells = self._columns[name]
        if cells.dtype.kind in "biufmM":
            return np.asarray(cells == cells)
        return np.array([not _is_missing(cell) for cell in cells])

    def kinds(self) -> dict[str, str]:
        return {name: self._kind(name) for name in self._columns}

    def _kind(self, name: str) -> str:
        cells = self._columns[name][self._present(name)]
        kinds = {type(cell) for cell in (cells if cells.dtype.kind == "O" else cells[:1])}
        # NumPy counts its durations among the integers.
        is_time = cells.dtype.kind in "mM" or np.timedelta64 in kinds
        if is_time or not all(issubclass(kind, numbers.Number | np.bool_) for kind in kinds):
            return "text"
        if kinds and all(issubclass(kind, bool | np.bool_) for kind in kinds):
            return "bool"
        return "int" if kinds and all(issubclass(x, numbers.Integral) for x in kinds) else "float"

    def _texts(self, name: str) -> list[str]:
        """pandas turns whole numbers into floats beside a missing one."""

        def text(cell: Any) -> str:
            if not isinstance(cell, float | np.floating) or not cell.is_integer():
                return text_of(cell)
            if abs(float(cell)) >= 2**53:
                raise InputError(f"the keys of {name!r} are floats that have lost digits; use text")
            return str(int(cell))

        pairs = zip(self._columns[name], self._present(name), strict=True)
        return [text(cell) if present else "" for cell, present in pairs]

    def _labels(self, name: str, slots: int) -> NDArray[np.int64]:
        counts = collections.Counter(text for text in self._texts(name) if text)
        if len(counts) >= slots:
            raise LimitError(f"{name!r} has over {slots - 1} different texts; raise max_categories")
        table = np.zeros((slots, LABEL_WIDTH), np.int64)
        most = WORD_BYTES * _core.text_words()
        for row, (text, count) in zip(table, counts.items(), strict=False):
            data = text.encode()
            if len(data) > most:
                raise LimitError(f"a text of {name!r} is over {most} bytes, the limit; shorten it")
            words = [data[i : i + WORD_BYTES] for i in range(0, most, WORD_BYTES)]
            row[:] = [
                *tc.text_keys([text])[0],
                count,
                *(int.from_bytes(x, "little") for x in words),
            ]
        return table

    def read(self, name: str, form: Form, shape: tuple[int, ...]) -> NDArray[Any]:
        present = self._present(name)
        if form == Form.complete:
            return present.astype(np.int64).reshape(shape)
        if form == Form.keys:
            return np.column_stack([tc.text_keys(self._texts(name)), present])
        if form == Form.categories:
            return self._labels(name, shape[0])
        found = to_numpy(self._columns[name][present])
        values = np.zeros(self.rows, found.dtype)
        values[present] = found
        return values.reshape(shape)


def _from_memory(
    session: Session, source: Any, owner: int, label: str
) -> tuple[int, dict[str, str], Supply]:
    held: list[_Memory] = []

    def describe() -> tuple[int, dict[str, str]]:
        held.append(_Memory(source))
        return held[0].rows, held[0].kinds()

    def supply(name: str, form: Form, shape: tuple[int, ...], options: dict[str, Any]) -> Tensor:
        arrays: list[NDArray[Any] | None] = [None]
        call = f"{label}[{name!a}].{form.name}"
        try:
            session._at_owner(call, owner, lambda: arrays.append(held[0].read(name, form, shape)))
            return session.share(arrays[-1], owner=owner, **options)
        except InputError as error:
            raise InputError(f"column {name!r}: {error}") from None

    return (*session._at_owner("Session.table", owner, describe), supply)


def _from_file(session: Session, file: File, owner: int, label: str) -> Supply:
    def supply(name: str, form: Form, shape: tuple[int, ...], options: dict[str, Any]) -> Tensor:
        fed = tc.input(f"{label}/{name}/{form.name}", shape, owner=owner, **options)
        if session.owns(owner):
            _core.feed_column(session._native, fed._node, to_file(file), name, form)
        return fed

    return supply


def _cells(
    name: str, kind: str, rows: int, supply: Supply, declared: Declaration, uploaded: bool
) -> Cells:
    def form(which: Form, shape: tuple[int, ...], **options: Any) -> Callable[[], Tensor]:
        return functools.cache(lambda: supply(name, which, shape, {"dtype": int, **options}))

    keys = form(Form.keys, (rows, 3), bounds=tc.text_key_bounds)
    if kind == "text":
        slots = min(rows, declared.max_categories) + 1
        labels = form(Form.categories, (slots, LABEL_WIDTH), bounds=(-(2**56), 2**56))
        return Cells(functools.cache(lambda: keys()[:, 2] > 0), None, keys, (labels,))

    bounds = declared.bounds.get(name)
    if bounds is not None and not uploaded:
        bounds = min(bounds[0], 0), max(bounds[1], 0)  # A missing cell is 0.
    dtype = int if name in declared.integers else kind
    given = form(
        Form.values, (rows, 1), dtype=dtype, bounds=bounds, fraction_bits=declared.fraction_bits
    )
    values = functools.cache(lambda: given()[:, 0])
    if uploaded:
        return Cells(lambda: all_true(rows), values)
    complete = form(Form.complete, (rows, 1), bounds=(0, 1))
    return Cells(functools.cache(lambda: complete()[:, 0] > 0), values, keys)


@dataclass(frozen=True)
class _Source:
    rows: int
    kinds: dict[str, str]
    supply: Supply
    uploaded: bool = False


def _open_file(session: Session, file: File, owner: int, label: str) -> _Source:
    if file.scale != 1:
        raise InputError("a table's file takes no scale; multiply its columns")
    datasets, uploaded = session._datasets(), False
    if datasets is None:
        inspect = functools.partial(_core.inspect_table, session._native, owner, to_file(file))
        rows, names, texts = session._at_owner("Session.table", owner, inspect)
    else:
        tables = {name: each for name, each in datasets.items() if each.columns}
        if file.path not in tables:
            raise InputError(f"there is no table {file.path!r}; choose one of {list(tables)}")
        found = tables[str(file.path)]
        rows, names, texts = found.shape[0], list(found.columns), list(found.text_columns)
        owner, uploaded = found.owner, found.kind == "upload"
    kinds = {name: "text" if name in texts else "float" for name in names}
    return _Source(rows, kinds, _from_file(session, file, owner, label), uploaded)


def open_table(
    session: Session, source: Any, owner: int | None, declared: Declaration, label: str
) -> Table:
    file = File(source) if isinstance(source, str | os.PathLike) else source
    is_file = isinstance(file, File)
    party = session._owner(owner, source is not None and not is_file)
    columns = session._at_owner(
        "Session.table", party, lambda: as_names(file.columns) if is_file else None
    )
    if columns is None:
        opened = _Source(*_from_memory(session, source, party, label))
    else:
        opened = _open_file(session, file if is_file else File(""), party, label)

    declared = replace(
        declared,
        bounds={find_name(opened.kinds, name): ends for name, ends in declared.bounds.items()},
        integers=[find_name(opened.kinds, name) for name in as_names(declared.integers)],
    )
    cells = {
        name: _cells(name, kind, opened.rows, opened.supply, declared, opened.uploaded)
        for name, kind in opened.kinds.items()
    }
    table = Table(Rows(opened.rows, object()), cells)
    return table[columns] if columns else table
