"""Secret tables, and how they are combined."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NoReturn, overload

import numpy as np

import tercet as tc

from . import _core
from ._column import Cells, Column, Join, Lazy, Rows, all_true, where_true
from ._convert import as_names
from ._errors import InputError
from ._tensor import Operand, Tensor


def find_name(names: Collection[str], wanted: str) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if _core.name_key(name) == _core.name_key(str(wanted)):
            return name
    raise InputError(f"there is no column {wanted!r}; choose one of {list(names)}")


class Table:
    """A lazy secret table, with pandas' names. It comes from `Session.table`.

    No shape depends on a secret: a filter, a join or a grouping keeps a place for every row, and
    which places hold one stays secret. Names match whatever their case and spacing.
    """

    def __init__(self, rows: Rows, cells: Mapping[str, Cells]) -> None:
        self._rows = rows
        self._cells = dict(cells)
        self._names = {_core.name_key(name) for name in cells}
        if len(self._names) < len(cells):
            raise InputError(f"two of the columns {list(cells)} differ only in case or spacing")

    @property
    def columns(self) -> list[str]:
        return list(self._cells)

    @property
    def mask(self) -> Tensor:
        """Booleans: this place holds a row."""
        return all_true(self._rows.count) if self._rows.kept is None else self._rows.kept

    def _name(self, name: str) -> str:
        return find_name(self._cells, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and _core.name_key(name) in self._names

    def __len__(self) -> NoReturn:
        raise TypeError("a table's number of rows may be secret; reveal table.mask.sum()")

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    @overload
    def __getitem__(self, key: str) -> Column: ...
    @overload
    def __getitem__(self, key: list[str] | Column) -> Table: ...
    def __getitem__(self, key: Any) -> Column | Table:
        """A column, a list of columns, or the rows where a condition holds."""
        if isinstance(key, str):
            return Column(self._name(key), self._rows, self._cells[self._name(key)])
        if isinstance(key, list):
            return Table(self._rows, {name: self._cells[name] for name in map(self._name, key)})
        return Table(where_true(self._rows, key), self._cells)

    def assign(self, **columns: Column | Callable[[Table], Column]) -> Table:
        """With more columns, or others under the same names. Each is missing outside its rows."""
        cells = dict(self._cells)
        for name, column in columns.items():
            if callable(column):
                column = column(Table(self._rows, cells))
            if not isinstance(column, Column):
                raise InputError(f"{name!r} must be computed from the table's columns")
            filtered = self._rows.meet(column._rows) is not self._rows
            cells[self._name(name) if name in self else name] = (
                _only_where(column._cells, column.mask) if filtered else column._cells
            )
        return Table(self._rows, cells)

    def rename(self, *, columns: Mapping[str, str]) -> Table:
        """With new names for some columns."""
        names = {self._name(old): new for old, new in columns.items()}
        cells = {names.get(name, name): each for name, each in self._cells.items()}
        if len(cells) < len(self._cells):
            raise InputError("rename would give two columns one name")
        return Table(self._rows, cells)

    def drop(self, *, columns: str | Sequence[str]) -> Table:
        """Without those columns."""
        dropped = set(map(self._name, as_names(columns)))
        return self[[name for name in self if name not in dropped]]

    def dropna(self, *, subset: str | Sequence[str] | None = None) -> Table:
        """The rows that miss no cell, of those columns or of all."""
        names = self.columns if subset is None else as_names(subset)
        return functools.reduce(lambda table, name: table[table[name].notna()], names, self)

    def groupby(self, by: str | Sequence[str], *, min_group: int = 5) -> tc.GroupBy:
        """The rows that have the same values there. Groups of under `min_group` are left out.

        Where a join copies a value to the rows of one key, it counts once towards that size.
        """
        return tc.GroupBy(self, [self._name(name) for name in as_names(by)], min_group)

    def to_tensor(self) -> Tensor:
        """A matrix with a row for each place. Missing cells and empty places are 0.

        `mask` tells only the empty places, so call `dropna` or `fillna` first.
        """
        return tc.column_stack([tc.where(self[name].mask, self[name].values, 0) for name in self])

    def __repr__(self) -> str:
        return f"<Table of up to {self._rows.count} rows: {', '.join(self)}>"


def _only_where(cells: Cells, present: Tensor) -> Cells:
    return cells.moved(lambda x: tc.where(present, x.T, np.zeros((), x.dtype)).T)


def _stacked(name: str, parts: Sequence[Cells]) -> Cells:
    if len({part.values is None for part in parts}) > 1:
        raise InputError(f"the column {name!r} holds text in one table, and numbers in another")

    def joined(forms: Sequence[Lazy | None]) -> Lazy | None:
        found = [form for form in forms if form]
        if len(found) < len(forms):
            return None
        return functools.cache(lambda: tc.concatenate([form() for form in found]))

    return Cells(
        functools.cache(lambda: tc.concatenate([part.present() for part in parts])),
        joined([part.values for part in parts]),
        joined([part.keys for part in parts]),
        tuple(label for part in parts for label in part.labels),
    )


def _side_by_side(tables: Sequence[Table]) -> Table:
    first = tables[0]._rows
    if any(table._rows.count != first.count or table._rows.kept is not None for table in tables):
        raise InputError("tables side by side need equally many rows, and no filter; or use join")
    cells = {name: each for table in tables for name, each in table._cells.items()}
    if len(cells) < sum(len(table.columns) for table in tables):
        raise InputError("tables side by side cannot share a column; rename it, or join on it")
    joins = tuple(join for table in tables for join in table._rows.joins)
    return Table(Rows(first.count, object(), joins=joins), cells)


def _stacked_join(tables: Sequence[Table], cells: Mapping[str, Cells], level: int) -> Join:
    """Each row of a table that lacks that join is another person, with a number that no key has."""
    people, own, start = [], set(cells), 0
    for table in tables:
        if level < len(table._rows.joins):
            join = table._rows.joins[level]
            people.append(join.people)
            own = {name for name in own if table[name]._cells in join.own}
        else:
            people.append(tc.zeros((), int) - np.arange(1, table._rows.count + 1) - start)
        start += table._rows.count
    return Join(tc.concatenate(people), tuple(cells[name] for name in own))


@overload
def concat(objs: Sequence[Table], axis: int = 0) -> Table: ...
@overload
def concat(objs: Sequence[Operand], axis: int | None = 0) -> Tensor: ...
def concat(objs: Sequence[Any], axis: int | None = 0) -> Table | Tensor:
    """Tables with the same columns under each other, or with `axis=1` row for row side by side.

    Of tensors, it is `concatenate`.
    """
    if not any(isinstance(each, Table) for each in objs):
        return tc.concatenate(objs, axis)
    if axis not in (0, 1) or not all(isinstance(each, Table) for each in objs):
        raise InputError("concat joins tables only to tables, along axis 0 or 1")
    if axis == 1:
        return _side_by_side(objs)
    for table in objs:
        if table._names != objs[0]._names:
            raise InputError(f"the columns {objs[0].columns} and {table.columns} are not the same")
    filtered = any(table._rows.kept is not None for table in objs)
    kept = tc.concatenate([table.mask for table in objs]) if filtered else None
    cells = {x: _stacked(x, [table[x]._cells for table in objs]) for x in objs[0]}
    levels = max(len(table._rows.joins) for table in objs)
    joins = tuple(_stacked_join(objs, cells, level) for level in range(levels))
    return Table(Rows(sum(table._rows.count for table in objs), object(), kept, joins=joins), cells)


def finder(
    left: Tensor, right: Tensor, counts: Tensor
) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """`join_rows` against just the right keys where `counts` holds. The rest may repeat."""
    apart = tc.where(counts, 0, np.arange(1, len(right) + 1))
    keys = tc.column_stack([left, tc.zeros(len(left), int)]), tc.column_stack([right, apart])
    return functools.partial(tc.join_rows, *keys)


def _match_keys(table: Table, names: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The hashes of each place's key, and whether it holds a row that has all of its key."""
    keys = [table[name]._keys() for name in names]
    whole = functools.reduce(tc.logical_and, [key[:, 2] > 0 for key in keys])
    return tc.column_stack([key[:, :2] for key in keys]), table._rows.within(whole)


def join(
    left: Table, *others: Table, on: str | Sequence[str], how: Literal["inner", "left"] = "inner"
) -> Table:
    """Each row of `left` beside the row of each other table that has its key.

    Keys are compared as text, and a missing one matches nothing. They may repeat only in `left`:
    elsewhere that is a RangeError. No party learns which rows match.
    """
    if how not in ("inner", "left") or not others:
        raise InputError("join takes two tables or more, and how='inner' or how='left'")
    names = as_names(on)
    keys, has_key = _match_keys(left, names)
    # Each key column has its own weight, so that (a, b) and (b, a) are two people.
    people = keys[:, ::2] @ np.arange(1, len(names) + 1)
    joins = (*left._rows.joins, Join(people, tuple(left._cells.values())))
    rows, cells = replace(left._rows, origin=object(), joins=joins), dict(left._cells)
    for right in others:
        find = finder(keys, *_match_keys(right, names))
        matched = has_key & find(tc.zeros(right._rows.count, int))[1]
        if how == "inner":
            rows = replace(rows, kept=rows.within(matched))
        for name, each in right.drop(columns=names)._cells.items():
            if name in Table(rows, cells):
                raise InputError(f"two of the tables have a column {name!r}; rename or drop one")
            found = each.moved(lambda x, find=find: find(x)[0])  # type: ignore[misc]
            cells[name] = _only_where(found, matched)
        earlier = (Join(find(x.people)[0], joins[-1].own) for x in right._rows.joins)
        rows = replace(rows, joins=(*rows.joins, *earlier))
    return Table(rows, cells)
