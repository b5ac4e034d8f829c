"""Statistics by group."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping, Sequence

import tercet as tc

from . import _core
from ._column import Cells, Column, Rows, all_true, numbers
from ._convert import as_names
from ._errors import InputError
from ._table import Table, finder
from ._tensor import Tensor, node, number

STATISTICS = ("count", "sum", "mean", "var", "std", "min", "max")


def _key_words(column: Column) -> Tensor:
    """Integers that are equal just where the cells are."""
    if column.is_text:
        return column._keys()[:, :2]
    values = column.values
    if values.dtype != float:
        return tc.astype(values, int)[:, None]
    whole = tc.floor(values)
    return tc.astype(tc.stack([whole, (values - whole) * 2**values.fraction_bits], 1), int)


def _groups_of(*keys: Tensor) -> _core.Groups:
    return _core.Groups([_core.SortKey(number(key), False) for key in keys])


class GroupBy:
    """The groups of a table, from `Table.groupby`. Rows that miss a key are left out.

    Each statistic gives a table of the keys and the results, as pandas does with `as_index=False`.
    A result that has too few values, or those of fewer than `min_group` people, is missing. How
    many groups there are stays secret.
    """

    def __init__(self, table: Table, by: Sequence[str], min_group: int) -> None:
        if not by:
            raise InputError("groupby needs a column")
        self._table = table.dropna(subset=by)
        self._by = list(by)
        self._least = min_group
        self._chosen = [name for name in table if name not in by]
        self._named = False
        counts = self._table.mask
        words = tc.column_stack([_key_words(table[name]) for name in by])
        self._words = tc.where(counts[:, None], words, 0)
        self._groups = _groups_of(~counts, *self._words.T)
        self._places = table._rows.count
        if all(table[name].is_text for name in by):
            slots = [sum(len(label()) for label in table[name]._cells.labels) for name in by]
            self._places = min(self._places, functools.reduce(int.__mul__, slots))
        self._sizes = self._total(counts)

    def __getitem__(self, names: str | Sequence[str]) -> GroupBy:
        """The same groups, for just those columns."""
        chosen = copy.copy(self)
        chosen._chosen = [self._table._name(name) for name in as_names(names)]
        chosen._named = True
        return chosen

    def _leading(self, result: _core.Node) -> Tensor:
        return Tensor(result)[: self._places]

    def _first(self, x: Tensor) -> Tensor:
        return self._leading(self._groups.first(node(x)))

    def _total(self, x: Tensor) -> Tensor:
        return self._leading(self._groups.sum(number(x)))

    def _large(self, counted: Tensor, names: Sequence[str]) -> Tensor:
        """Booleans: `counted` holds in `min_group` of its rows, less copies in those columns."""
        large = self._total(counted) >= max(self._least, 1)
        for join in self._table._rows.joins if self._least > 1 else ():
            if all(self._table[name]._cells in join.own for name in names):
                continue
            pairs = _groups_of(~self._table.mask, *self._words.T, join.people)
            has = Tensor(pairs.sum(number(counted))) > 0
            kept, words = (Tensor(pairs.first(node(x))) for x in (self._table.mask, self._words))
            large &= self._leading(_groups_of(~kept, *words.T).sum(number(has))) >= self._least
        return large

    def _deviation(self, column: Column, values: Tensor, count: Tensor, ddof: int) -> Tensor:
        """From gaps to each group's own mean, at a scale where their squares keep their digits."""
        find = finder(self._words, self._first(self._words), self._sizes > 0)
        means = find(self._total(values) / tc.maximum(count, 1))[0]
        gaps = tc.astype(tc.where(column.mask, values - means, 0), float, fraction_bits=28)
        scores = tc.where(column.mask, tc.standardize(gaps), 0)
        drift = self._total(scores)
        squares = self._total(scores * scores) - drift * (drift / tc.maximum(count, 1))
        deviation = tc.sqrt(tc.relu(squares) / tc.maximum(count - ddof, 1)) * tc.std(gaps)
        return tc.astype(deviation, float, fraction_bits=means.fraction_bits)

    def _statistic(self, name: str, statistic: str, ddof: int = 1) -> Cells:
        if statistic not in STATISTICS:
            raise InputError(f"there is no statistic {statistic!r}; choose one of {STATISTICS}")
        column = self._table[name]
        count = self._total(column.mask)
        least = {"count": 0, "sum": 0, "var": ddof + 1, "std": ddof + 1}.get(statistic, 1)
        present = count >= least
        if self._least > 1:
            present &= self._large(column.mask, [name])
        if statistic == "count":
            return numbers(count, present)
        values = tc.where(column.mask, Tensor(number(column.values)), 0)
        if statistic == "sum":
            result = self._total(values)
        elif statistic == "mean":
            result = Tensor(_core.mean_of(node(self._total(values)), node(tc.maximum(count, 1))))
        elif statistic == "min":
            filled = tc.where(column.mask, values, tc.max(values))
            result = self._leading(self._groups.min(node(filled)))
        elif statistic == "max":
            filled = tc.where(column.mask, values, tc.min(values))
            result = self._leading(self._groups.max(node(filled)))
        else:
            result = self._deviation(column, values, count, ddof)
        return numbers(result * result if statistic == "var" else result, present)

    def _result(self, cells: Mapping[str, Cells]) -> Table:
        keys = {name: self._table[name]._cells.moved(self._first) for name in self._by}
        if keys.keys() & cells.keys():
            raise InputError("a result would have the name of a key; name it through agg")
        # Texts lie in the order of their hashes.
        order = tuple(keys.values()) if any(key.values is None for key in keys.values()) else ()
        rows = Rows(self._places, object(), self._large(self._table.mask, self._by), order)
        return Table(rows, {**keys, **cells})

    def _each(self, statistic: str, ddof: int = 1) -> Table:
        takes_text = self._named or statistic == "count"
        names = [name for name in self._chosen if takes_text or not self._table[name].is_text]
        return self._result({name: self._statistic(name, statistic, ddof) for name in names})

    def agg(self, **results: tuple[str, str]) -> Table:
        """Named results, as in `agg(pay=("salary", "mean"), staff=("salary", "count"))`."""
        return self._result({name: self._statistic(*pair) for name, pair in results.items()})

    def size(self) -> Table:
        """How many rows each group has, as the column "size"."""
        return self._result({"size": numbers(self._sizes, all_true(self._places))})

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
        """The standard deviations, to a few ulps plus 3e-4 of that within all the groups."""
        return self._each("std", ddof)

    def min(self) -> Table:
        """The least values, each of which is some row's own."""
        return self._each("min")

    def max(self) -> Table:
        """The greatest values, each of which is some row's own."""
        return self._each("max")
