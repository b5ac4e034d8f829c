"""A column of a secret table."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeAlias, Union

import numpy as np

from . import _core
from ._convert import as_names
from ._elementwise import astype, clip
from ._errors import InputError
from ._frames import Time, is_there, time_text
from ._reductions import quantile
from ._tensor import FUNCTIONS, Cells, Tensor, call_as_numpy, node

Bound: TypeAlias = Union[float, Tensor, "Column", None]
ORDERS = ("less", "less_equal", "greater", "greater_equal")


def operand(x: Any) -> _core.Column | _core.Node | str:
    if isinstance(x, Column):
        return x._native
    return x if isinstance(x, str) else node(x)


def _column_first(x: Any, y: Any) -> tuple[Column, Any]:
    return (x, y) if isinstance(x, Column) else (y, x)


def _equal(x: Any, y: Any) -> Column:
    column, other = _column_first(x, y)
    if isinstance(other, Time):
        return Column(_core.equals_time(column._native, time_text(other)))
    return Column(_core.equal_cells(column._native, operand(other)))


def _inverted(x: Column) -> Column:
    return Column(x._native.inverted())


def _logic(name: str) -> Callable[[Any, Any], Column]:
    def combine(x: Any, y: Any) -> Column:
        column, other = _column_first(x, y)
        return Column(_core.combine_cells(name, column._native, operand(other)))

    return combine


def _truths(name: str) -> Callable[[Any, Any], Column]:
    return lambda x, y: _logic(name)(astype(x, bool), astype(y, bool))


def _where(condition: Any, x: Any, y: Any) -> Column:
    return Column(_core.choose_cells(operand(astype(condition, bool)), operand(x), operand(y)))


# The functions for which a missing cell does not simply give a missing result.
SPECIAL: dict[str, Callable[..., Column]] = {
    "equal": _equal,
    "not_equal": lambda x, y: _inverted(_equal(x, y)),
    "invert": _inverted,
    "where": _where,
    **{f"bitwise_{name}": _logic(name) for name in ("and", "or", "xor")},
    **{f"logical_{name}": _truths(name) for name in ("and", "or", "xor")},
}


def _operator(name: str, reflected: bool = False) -> Callable[..., Column]:
    def apply(self: Column, *others: Any) -> Column:
        result: Column = (
            FUNCTIONS[name](*others, self) if reflected else FUNCTIONS[name](self, *others)
        )
        return result

    return apply


def _require_rows(axis: int | str | None) -> None:
    if axis not in (0, "index", None):
        raise InputError(f"a column has only the axis 0, and not {axis!r}; write ddof= for that")


class Column(Cells):
    """A lazy secret column, with pandas' names. Its statistics are tensors, and skip missing cells.

    A statistic that has too few values ends the run with RangeError.
    """

    def __init__(self, native: _core.Column) -> None:
        self._native = native

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def is_text(self) -> bool:
        return self._native.type in (_core.ColumnType.text, _core.ColumnType.time)

    @property
    def values(self) -> Tensor:
        """The cells as a vector, as `Table.to_tensor` gives them."""
        return Tensor(self._native.values())

    @property
    def mask(self) -> Tensor:
        """Booleans: the place holds a row of the table, and its cell is not missing."""
        return Tensor(self._native.mask())

    def _as_tensor(self) -> Tensor:
        return self.values

    def _without_gaps(self) -> Tensor:
        return Tensor(self._native.counted_numbers())

    def _each(self, function: Callable[..., Tensor], *arguments: Any, **keywords: Any) -> Column:
        if function.__name__ in SPECIAL:
            return SPECIAL[function.__name__](*arguments, **keywords)
        others = [x for x in arguments if not isinstance(x, Column)]
        if any(np.ndim(x) > 0 for x in (*others, *keywords.values())):
            raise InputError("a column goes with another of its table, or with one number")

        def on_tensors(cells: Sequence[_core.Node]) -> _core.Node:
            each = map(Tensor, cells)
            return function(
                *(next(each) if isinstance(x, Column) else x for x in arguments), **keywords
            )._node

        apply = _core.test_cells if function.__name__ in ORDERS else _core.map_cells
        return Column(apply([x._native for x in arguments if isinstance(x, Column)], on_tensors))

    def notna(self) -> Column:
        """Whether each cell is there."""
        return Column(self._native.notna())

    def isna(self) -> Column:
        """Whether each cell is missing."""
        return _inverted(self.notna())

    def isin(self, values: Iterable[Any]) -> Column:
        """Whether each cell is one of those public values."""
        tests = [
            (_equal(self, x) if is_there(x) else self.isna())._native for x in as_names(values)
        ]
        return Column(_core.any_of(tests) if tests else self._native.isin_nothing())

    def fillna(self, value: float | Tensor | Column) -> Column:
        """With that in each missing cell. It may be a secret, such as a mean, or another column."""
        return Column(self._native.fillna(operand(value)))

    def clip(self, lower: Bound = None, upper: Bound = None) -> Column:
        """With each cell moved into that range. A bound that is missing is no bound."""
        clipped = self
        if isinstance(lower, numbers.Real) and isinstance(upper, numbers.Real) and upper < lower:
            lower, upper = upper, lower
        for ends in ((lower, None), (None, upper)):
            bounded: Column = clip(clipped, *ends)
            clipped = (
                bounded.fillna(clipped) if any(isinstance(x, Column) for x in ends) else bounded
            )
        return clipped

    def __getitem__(self, condition: Column) -> Column:
        """The cells of the rows where `condition` holds."""
        return Column(self._native.where(as_condition(condition)))

    def count(self) -> Tensor:
        """How many cells are not missing."""
        return Tensor(self._native.count())

    def sum(self) -> Tensor:
        """The exact total."""
        return Tensor(self._native.sum())

    def mean(self) -> Tensor:
        """The mean."""
        return Tensor(self._native.mean())

    def var(self, axis: int | None = None, *, ddof: int = 1) -> Tensor:
        """The variance, by default a sample's."""
        _require_rows(axis)
        return Tensor(self._native.var(ddof))

    def std(self, axis: int | None = None, *, ddof: int = 1) -> Tensor:
        """The standard deviation, by default a sample's."""
        _require_rows(axis)
        return Tensor(self._native.stddev(ddof))

    def min(self) -> Tensor:
        """The least value, which is some row's own."""
        return Tensor(self._native.min())

    def max(self) -> Tensor:
        """The greatest value, which is some row's own."""
        return Tensor(self._native.max())

    def quantile(self, q: float | Sequence[float] = 0.5) -> Tensor:
        """The value that the fraction q lies below. It costs a sort."""
        return quantile(self, q)

    def median(self) -> Tensor:
        """The quantile at one half."""
        return self.quantile()

    def cov(self, other: Column, *, ddof: int = 1) -> Tensor:
        """The covariance, over the rows that have both."""
        return Tensor(self._native.cov(other._native, ddof))

    def corr(self, other: Column) -> Tensor:
        """Pearson's correlation, over the rows that have both."""
        return Tensor(self._native.corr(other._native))

    __add__ = _operator("add")
    __radd__ = _operator("add", True)
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", True)
    __mul__ = _operator("multiply")
    __rmul__ = _operator("multiply", True)
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", True)
    __floordiv__ = _operator("floor_divide")
    __mod__ = _operator("remainder")
    __pow__ = _operator("power")
    __rpow__ = _operator("power", True)
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __and__ = _operator("bitwise_and")
    __rand__ = _operator("bitwise_and", True)
    __or__ = _operator("bitwise_or")
    __ror__ = _operator("bitwise_or", True)
    __xor__ = _operator("bitwise_xor")
    __rxor__ = _operator("bitwise_xor", True)
    __invert__ = _operator("invert")
    __neg__ = _operator("negative")
    __abs__ = _operator("abs")

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        return call_as_numpy(function, arguments, keywords)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **keywords: Any) -> Any:
        return (
            NotImplemented
            if method != "__call__" or keywords
            else call_as_numpy(ufunc, arguments, {})
        )

    def __bool__(self) -> NoReturn:
        raise InputError("'if', 'and' and 'or' cannot look at a column; use & | ~, or tercet.where")

    def __iter__(self) -> NoReturn:
        raise InputError("a column has no values here; open it with Session.reveal")

    def __repr__(self) -> str:
        return repr(self._native)


def as_condition(condition: Any) -> _core.Column:
    if not isinstance(condition, Column):
        raise InputError("rows are picked by a condition on columns, such as t[t['age'] > 40]")
    return condition._native
