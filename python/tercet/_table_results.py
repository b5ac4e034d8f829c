"""Opening a table: its rows, and not where they lay among its places."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tercet as tc

from ._column import Column
from ._errors import InputError
from ._table import Table, finder
from ._table_sources import WORD_BYTES
from ._tensor import Tensor

Arrays = dict[Any, NDArray[Any]]


def _words_of(column: Column) -> Tensor:
    """Each cell's text, as any of the column's sources has it."""
    words: Tensor = tc.zeros((), int)
    for label in column._cells.labels:
        table = label()
        found, matched = finder(column._keys()[:, :2], table[:, :2], table[:, 2] > 0)(table[:, 3:])
        words = tc.where(matched[:, None], found, words)
    return words


def _tensors_of(table: Table) -> dict[Any, Tensor]:
    tensors: dict[Any, Tensor] = {"rows": table.mask}
    for name in table:
        column = table[name]
        content = _words_of(column) if column.is_text else column.values
        tensors["present", name] = column.mask
        tensors["cells", name] = tc.where(column.mask, content.T, np.zeros((), content.dtype)).T
    if table._rows.kept is None:
        return tensors
    return {key: tc.filter(tensor, table.mask)[0] for key, tensor in tensors.items()}


def _with_gaps(cells: NDArray[Any], present: NDArray[Any]) -> NDArray[Any]:
    if cells.ndim == 2:
        data = cells.view(np.uint8).reshape(*cells.shape, 8)[..., :WORD_BYTES]
        cells = np.array([row.tobytes().rstrip(b"\0").decode() for row in data], dtype=object)
    if present.all():
        return cells
    if cells.dtype.kind in "if" and np.abs(cells).max() <= 2**53:
        return np.where(present, cells, np.nan)
    cells = cells.astype(object)
    cells[~present] = None
    return cells


def reveal_table(what: Table | Column, reveal: Callable[[dict[Any, Tensor]], Arrays | None]) -> Any:
    table = what if isinstance(what, Table) else Table(what._rows, {what.name: what._cells})
    names = {id(cells): name for name, cells in table._cells.items()}
    if any(id(key) not in names for key in table._rows.order):
        raise InputError("groups of text have an order only beside their keys; reveal those too")
    opened = reveal(_tensors_of(table))
    if opened is None:
        return None
    rows = opened["rows"]
    columns = {x: _with_gaps(opened["cells", x][rows], opened["present", x][rows]) for x in table}
    if table._rows.order:
        keys = list(zip(*(columns[names[id(key)]] for key in table._rows.order), strict=True))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        columns = {name: cells[order] for name, cells in columns.items()}
    result = columns
    if importlib.util.find_spec("pandas"):
        result = importlib.import_module("pandas").DataFrame(columns)
    return result if isinstance(what, Table) else result[what.name]
