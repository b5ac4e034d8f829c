"""Secret tables, and how they are combined and grouped."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NoReturn, overload

from . import _core
from ._column import Column, as_condition, operand
from ._convert import as_names
from ._errors import InputError
from ._layout import concatenate
from ._tensor import Operand, Tabular, Tensor


class Table(Tabular):
    """A lazy secret table, with pandas' names. It comes from `Session.table`.

    No shape depends on a secret: a filter, a join or a grouping keeps a place for every row, and
    which places hold one stays secret. Names match whatever their case and spacing.
    """

    def __init__(self, native: _core.Table) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        return self._native.columns()

    @property
    def mask(self) -> Tensor:
        """Booleans: this place holds a row."""
        return Tensor(self._native.mask())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._native.contains(name)

    def __len__(self) -> NoReturn:
        raise TypeError("a table's number of rows may be secret; reveal table.mask.sum()")

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @overload
    def __getitem__(self, key: str) -> Column: ...
    @overload
    def __getitem__(self, key: list[str] | Column) -> Table: ...
    def __getitem__(self, key: Any) -> Column | Table:
        """A column, a list of columns, or the rows where a condition holds."""
        if isinstance(key, str):
            return Column(self._native.column(key))
        if isinstance(key, list):
            return Table(self._native.select(_names(key)))
        return Table(self._native.where(as_condition(key)))

    def assign(self, /, **columns: Column | float | Tensor | Callable[[Table], Column]) -> Table:
        """With more columns, or others under the same names. Each is missing outside its rows."""
        table = self
        for name, column in columns.items():
            cells = column(table) if callable(column) else column
            table = Table(table._native.assign(name, operand(cells)))
        return table

    def rename(self, *, columns: Mapping[str, str]) -> Table:
        """With new names for some columns."""
        return Table(self._native.rename({str(old): new for old, new in columns.items()}))

    def drop(self, *, columns: str | Sequence[str]) -> Table:
        """Without those columns."""
        return Table(self._native.drop(_names(columns)))

    def dropna(self, *, subset: str | Sequence[str] | None = None) -> Table:
        """The rows that miss no cell, of those columns or of all."""
        return Table(self._native.dropna(self.columns if subset is None else _names(subset)))

    def groupby(self, by: str | Sequence[str], *, min_group: int = 5) -> GroupBy:
        """The rows that have the same values there. Groups of under `min_group` are left out.

        After a join, the rows that have one key count once towards that size.
        """
        return GroupBy(self._native.groupby(_names(by), min_group))

    def to_tensor(self) -> Tensor:
        """A matrix with a row for each place. A missing cell ends the run with RangeError.

        Places that hold no row never count. Statistics, metrics, losses, batches and
        `Session.reveal` skip them, in the matrix and in all that is computed from it row by row.
        """
        return Tensor(self._native.to_tensor())

    def _as_tensor(self) -> Tensor:
        return self.to_tensor()

    def __repr__(self) -> str:
        return repr(self._native)


def _names(names: str | Sequence[str]) -> list[str]:
    return [str(name) for name in as_names(names)]


def native_table(what: Table | Column) -> _core.Table:
    return what._native if isinstance(what, Table) else what._native.as_table()


STATISTICS = {
    "std" if name == "stddev" else name: value
    for name, value in _core.Statistic.__members__.items()
}


class GroupBy:
    """The groups of a table, from `Table.groupby`. Rows that miss a key are left out.

    Each statistic gives a table of the keys and the results, as pandas does with `as_index=False`.
    A result that has too few values, or those of fewer than `min_group` people, is missing. How
    many groups there are stays secret.
    """

    def __init__(self, native: _core.GroupBy) -> None:
        self._native = native

    def __getitem__(self, names: str | Sequence[str]) -> GroupBy:
        """The same groups, for just those columns."""
        return GroupBy(self._native.select(_names(names)))

    def _each(self, statistic: str, ddof: int = 1) -> Table:
        return Table(self._native.each(STATISTICS[statistic], ddof))

    def agg(self, /, **results: tuple[str, str]) -> Table:
        """Named results, as in `agg(pay=("salary", "mean"), staff=("salary", "count"))`."""
        for _, statistic in results.values():
            if statistic not in STATISTICS:
                raise InputError(
                    f"there is no statistic {statistic!r}; choose one of {[*STATISTICS]}"
                )
        return Table(
            self._native.agg([(name, x, STATISTICS[how]) for name, (x, how) in results.items()])
        )

    def size(self) -> Table:
        """How many rows each group has, as the column "size"."""
        return Table(self._native.size())

    def count(self) -> Table:
        """How many cells are not missing."""
        return self._each("count")

    def sum(self) -> Table:
        """The exact totals. It and those below skip columns of text."""
        return self._each("sum")

    def mean(self) -> Table:
        """The means, to a few ulps plus 1e-11 of each."""
        return self._each("mean")

    def var(self, ddof: int = 1) -> Table:
        """The variances, by default a sample's."""
        return self._each("var", ddof)

    def std(self, ddof: int = 1) -> Table:
        """The standard deviations, to a few ulps plus 1e-5 of each."""
        return self._each("std", ddof)

    def min(self) -> Table:
        """The least values, each of which is some row's own."""
        return self._each("min")

    def max(self) -> Table:
        """The greatest values, each of which is some row's own."""
        return self._each("max")


@overload
def concat(objs: Sequence[Table], axis: int = 0) -> Table: ...  # type: ignore[overload-overlap]
@overload
def concat(objs: Sequence[Operand], axis: int | None = 0) -> Tensor: ...
def concat(objs: Sequence[Any], axis: int | None = 0) -> Table | Tensor:
    """Tables with the same columns under each other, or with `axis=1` row for row side by side.

    Of tensors, it is `concatenate`.
    """
    if not any(isinstance(each, Table) for each in objs):
        return concatenate(objs, axis)
    if axis is None or not all(isinstance(each, Table) for each in objs):
        raise InputError("concat joins tables only to tables, along axis 0 or 1")
    return Table(_core.concat_tables([table._native for table in objs], axis))


def join(
    left: Table, *others: Table, on: str | Sequence[str], how: Literal["inner", "left"] = "inner"
) -> Table:
    """Each row of `left` beside the row of each other table that has its key.

    Two columns of numbers are compared as numbers, and any others as text. A missing key matches
    nothing. Keys may repeat only in `left`: elsewhere that is a RangeError. No party learns which
    rows match.
    """
    if how not in _core.JoinKind.__members__:
        raise InputError(f"join takes how='inner' or how='left', not {how!r}")
    tables = [table._native for table in (left, *others)]
    return Table(_core.join_tables(tables, _names(on), _core.JoinKind[how]))
