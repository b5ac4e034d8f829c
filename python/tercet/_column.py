"""A column of a secret table."""

from __future__ import annotations

import datetime
import functools
import operator
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

import tercet as tc

from . import _core
from ._convert import as_names
from ._errors import InputError
from ._tensor import Tensor, as_tensor, node

Lazy = Callable[[], Tensor]
Time = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64
# The comparison that holds with its operands exchanged.
MIRRORED = {
    "equal": "equal",
    "not_equal": "not_equal",
    "less": "greater",
    "greater": "less",
    "less_equal": "greater_equal",
    "greater_equal": "less_equal",
}


def text_of(cell: Any) -> str:
    """As it would be read from a file. A time has one text, whatever its type and unit."""
    if isinstance(cell, Time) and cell != cell:
        return ""
    if isinstance(cell, datetime.timedelta) and hasattr(cell, "to_timedelta64"):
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
    return unicodedata.normalize("NFC", str(cell).strip(" \t\r\n\N{NO-BREAK SPACE}"))


def all_true(count: int) -> Tensor:
    """As a secret, since statistics take no public mask."""
    one = Tensor(_core.state("one", node(1), None, True, _core.Bounds(1, 1)))
    return tc.broadcast_to(one > 0, count)


@dataclass(frozen=True)
class Cells:
    """The forms of a column's cells. Each is shared, or computed, when it is first asked for."""

    present: Lazy
    """Booleans: the cell is not missing."""
    values: Lazy | None = None
    """Of numbers. A missing one is 0."""
    keys: Lazy | None = None
    """[rows, 3]: a hash of the cell's text, and 1 unless it is missing. None if it was computed."""
    labels: tuple[Lazy, ...] = ()
    """For each source, a row for each text: its hash, its count, and the text."""

    def moved(self, move: Callable[[Tensor], Tensor]) -> Cells:
        """In other rows."""

        def after(form: Lazy) -> Lazy:
            return functools.cache(lambda: move(form()))

        values, keys = self.values and after(self.values), self.keys and after(self.keys)
        return replace(self, present=after(self.present), values=values, keys=keys)


@dataclass(frozen=True, eq=False)
class Join:
    """What a join may have copied from one row to several."""

    people: Tensor
    """Integers that are equal in the rows of one key."""
    own: tuple[Cells, ...] = ()
    """The columns that it did not copy. Any other may hold copies, or be computed from them."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's room for rows. Only columns of one `origin` line up."""

    count: int
    origin: object
    kept: Tensor | None = None
    """Booleans: this place holds a row. None if all do."""
    order: tuple[Cells, ...] = ()
    """The keys that the rows are to be sorted by once they are open, if any of them is text."""
    joins: tuple[Join, ...] = ()
    """The joins that made the rows."""

    def within(self, condition: Tensor) -> Tensor:
        return condition if self.kept is None else self.kept & condition

    def meet(self, other: Rows) -> Rows:
        if other.origin is not self.origin:
            raise InputError("the columns are of different tables; use tercet.join or concat first")
        if other.kept is None or other.kept is self.kept:
            return self
        return replace(self, kept=self.within(other.kept))


def numbers(values: Tensor, present: Tensor) -> Cells:
    zeroed = tc.where(present, values, np.zeros((), values.dtype))
    return Cells(lambda: present, lambda: zeroed)


def _arithmetic(name: str, reflected: bool = False) -> Callable[[Column, Any], Column]:
    def apply(self: Column, other: Any) -> Column:
        rows, values, present = self._beside(other)
        # A gap must not be what divides by zero.
        mine = tc.where(rows.within(present), self.values, 1)
        if isinstance(other, Column):
            values = tc.where(rows.within(present), values, 1)
        function = getattr(tc, name)
        result = function(values, mine) if reflected else function(mine, values)
        return Column(self.name, rows, numbers(result, present))

    return apply


def _comparison(name: str) -> Callable[[Column, Any], Column]:
    def apply(self: Column, other: Any) -> Column:
        if name in ("equal", "not_equal") and (self.is_text or isinstance(other, str)):
            rows, holds = self._same_text(other)
        else:
            rows, values, present = self._beside(other)
            holds = present & getattr(tc, "equal" if name == "not_equal" else name)(
                self.values, values
            )
        return self._truths(~holds if name == "not_equal" else holds, rows)

    return apply


def _logic(name: str) -> Callable[[Column, Any], Column]:
    def apply(self: Column, other: Any) -> Column:
        rows, values, _ = self._beside(other)
        return self._truths(getattr(tc, name)(self.values, values), rows)

    return apply


class Column:
    """A lazy secret column, with pandas' names. Its statistics are tensors, and skip missing cells.

    A statistic that has too few values ends the run with RangeError.
    """

    def __init__(self, name: str, rows: Rows, cells: Cells) -> None:
        self.name = name
        self._rows = rows
        self._cells = cells
        # Not a cached_property: until Python 3.12 all instances share its lock, which one simulated
        # party would hold while it waits for the other two.
        self._mask = functools.cache(lambda: rows.within(cells.present()))

    @property
    def is_text(self) -> bool:
        return self._cells.values is None

    @property
    def values(self) -> Tensor:
        """A number for each place of the table. Use `mask`: a missing cell is 0."""
        if self._cells.values is None:
            raise InputError(f"the column {self.name!r} holds text; compare it, or group by it")
        return self._cells.values()

    @property
    def mask(self) -> Tensor:
        """Booleans: the place holds a row of the table, and its cell is not missing."""
        return self._mask()

    def _beside(self, other: Any) -> tuple[Rows, Any, Tensor]:
        if isinstance(other, Column):
            present = self._cells.present() & other._cells.present()
            return self._rows.meet(other._rows), other.values, present
        if self.is_text or as_tensor(other).ndim > 0:
            raise InputError(
                "text takes only == and !=; numbers go with a column, or with one number"
            )
        return self._rows, other, self._cells.present()

    def _keys(self) -> Tensor:
        if self._cells.keys is None:
            raise InputError(
                f"the column {self.name!r} was computed or uploaded, and so has no text to match"
            )
        return self._cells.keys()

    def _same_text(self, other: Any) -> tuple[Rows, Tensor]:
        if isinstance(other, Column):
            rows, theirs = self._rows.meet(other._rows), other._keys()
        elif isinstance(other, str | Time) and self.is_text:
            rows, theirs = self._rows, as_tensor([*tc.text_keys([text_of(other)])[0], 1])
        else:
            raise InputError(f"the column {self.name!r} cannot be compared with {other!r}")
        return rows, tc.all(self._keys() == theirs, axis=1) & self._cells.present()

    def _truths(self, holds: Tensor, rows: Rows) -> Column:
        return Column(self.name, rows, Cells(lambda: all_true(rows.count), lambda: holds))

    def notna(self) -> Column:
        """Whether each cell is there."""
        return self._truths(self._cells.present(), self._rows)

    def isna(self) -> Column:
        """Whether each cell is missing."""
        return ~self.notna()

    def isin(self, values: Iterable[Any]) -> Column:
        """Whether each cell is one of those public values."""
        values = as_names(values)
        nothing = self.notna() & False
        return functools.reduce(operator.or_, (self == value for value in values), nothing)

    def fillna(self, value: float | Tensor) -> Column:
        """With that number in each missing cell."""
        if isinstance(value, Column) or as_tensor(value).ndim > 0:
            raise InputError("fillna takes one number, which may be a secret such as a mean")
        return self._truths(tc.where(self._cells.present(), self.values, value), self._rows)

    def _each(self, function: Callable[[Tensor], Tensor]) -> Column:
        """The function must work element by element, since it is given 1 for each gap."""
        result = function(tc.where(self.mask, self.values, 1))
        return Column(self.name, self._rows, numbers(result, self._cells.present()))

    def clip(self, lower: float | None = None, upper: float | None = None) -> Column:
        """With each cell moved into that range."""
        return self._each(lambda values: tc.clip(values, lower, upper))

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or keywords or ufunc.signature or name not in tc.__all__:
            return NotImplemented
        if len(operands) == 1:
            return self._each(getattr(tc, name))
        reflected = operands[0] is not self
        if name in MIRRORED:
            return _comparison(MIRRORED[name] if reflected else name)(self, operands[not reflected])
        return _arithmetic(name, reflected)(self, operands[not reflected])

    def __getitem__(self, condition: Column) -> Column:
        """The cells of the rows where `condition` holds."""
        return Column(self.name, where_true(self._rows, condition), self._cells)

    def count(self) -> Tensor:
        """How many cells are not missing."""
        return tc.sum(self.mask)

    def sum(self) -> Tensor:
        """The exact total."""
        return tc.sum(self.values, where=self.mask)

    def mean(self) -> Tensor:
        """The mean."""
        return tc.mean(self.values, where=self.mask)

    def var(self, ddof: int = 1) -> Tensor:
        """The variance, by default a sample's."""
        return tc.var(self.values, ddof=ddof, where=self.mask)

    def std(self, ddof: int = 1) -> Tensor:
        """The standard deviation, by default a sample's."""
        return tc.std(self.values, ddof=ddof, where=self.mask)

    def min(self) -> Tensor:
        """The least value, which is some row's own."""
        return tc.min(self.values, where=self.mask)

    def max(self) -> Tensor:
        """The greatest value, which is some row's own."""
        return tc.max(self.values, where=self.mask)

    def quantile(self, q: float = 0.5) -> Tensor:
        """The value that the fraction q lies below. It costs a sort."""
        return tc.quantile(self.values, q, where=self.mask)

    def median(self) -> Tensor:
        """The quantile at one half."""
        return self.quantile()

    def cov(self, other: Column, ddof: int = 1) -> Tensor:
        """The covariance, over the rows that have both."""
        return tc.cov(self.values, other.values, ddof=ddof, where=(self + other).mask)[0, 1]

    def corr(self, other: Column) -> Tensor:
        """Pearson's correlation, over the rows that have both."""
        return tc.corrcoef(self.values, other.values, where=(self + other).mask)[0, 1]

    __add__ = _arithmetic("add")
    __radd__ = _arithmetic("add", True)
    __sub__ = _arithmetic("subtract")
    __rsub__ = _arithmetic("subtract", True)
    __mul__ = _arithmetic("multiply")
    __rmul__ = _arithmetic("multiply", True)
    __truediv__ = _arithmetic("divide")
    __rtruediv__ = _arithmetic("divide", True)
    __floordiv__ = _arithmetic("floor_divide")
    __mod__ = _arithmetic("remainder")
    __pow__ = _arithmetic("power")
    __lt__ = _comparison("less")
    __le__ = _comparison("less_equal")
    __gt__ = _comparison("greater")
    __ge__ = _comparison("greater_equal")
    __eq__ = _comparison("equal")  # type: ignore[assignment]
    __ne__ = _comparison("not_equal")  # type: ignore[assignment]
    __and__ = _logic("bitwise_and")
    __or__ = _logic("bitwise_or")
    __xor__ = _logic("bitwise_xor")

    def __invert__(self) -> Column:
        return Column(self.name, self._rows, numbers(~self.values, self._cells.present()))

    def __neg__(self) -> Column:
        return self._each(tc.negative)

    def __abs__(self) -> Column:
        return self._each(tc.abs)

    def __bool__(self) -> NoReturn:
        raise InputError("'if', 'and' and 'or' cannot look at a column; use & | ~, or tercet.where")

    def __iter__(self) -> NoReturn:
        raise InputError("a column has no values here; open it with Session.reveal")

    def __repr__(self) -> str:
        return f"<Column {self.name!r} of {'text' if self.is_text else 'numbers'}>"


def where_true(rows: Rows, condition: Column) -> Rows:
    if not isinstance(condition, Column) or condition.is_text or condition.values.dtype != bool:
        raise InputError("rows are picked by a condition on columns, such as t[t['age'] > 40]")
    rows = rows.meet(condition._rows)
    return replace(rows, kept=rows.within(condition.values))
