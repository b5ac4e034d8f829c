"""Totals, products and statistics.

`where` holds secret booleans that broadcast to the tensor's shape. An element whose boolean is
false is skipped, and how many remain stays secret. If too few do, the run ends with RangeError.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _elementwise
from ._convert import to_axis, to_extents
from ._elementwise import astype
from ._errors import InputError, ShapeError
from ._layout import expand_dims, moveaxis, ravel, reshape, squeeze, stack, vstack
from ._tensor import Cells, Operand, Tensor, as_tensor, maybe_node, node, number

Axis = int | Sequence[int] | None
Mask = Operand | None


def _sample(a: Operand) -> Operand:
    """As in pandas, a statistic of a column skips its missing cells."""
    return a._without_gaps() if isinstance(a, Cells) else a


def _over(
    a: Operand,
    axis: Axis,
    where: Mask,
    reduce: Callable[[_core.Node, list[int], _core.Node | None], _core.Node],
    keeps_axes: bool,
) -> Tensor:
    """The library takes an empty list of axes for all of them, and NumPy for none."""
    a = _sample(a)
    if axis is None or to_extents(axis):
        return Tensor(
            reduce(number(a), [] if axis is None else to_extents(axis), maybe_node(where))
        )
    mask = None if where is None else expand_dims(where, -1)._node
    result = Tensor(reduce(number(expand_dims(a, -1)), [-1], mask))
    return squeeze(result, -1) if keeps_axes else result


def _reduce(name: str, a: Operand, axis: Axis, keepdims: bool, where: Mask = None) -> Tensor:
    return _over(
        a, axis, where, lambda x, axes, mask: _core.reduce(name, x, axes, keepdims, mask), keepdims
    )


def sum(a: Operand, axis: Axis = None, *, keepdims: bool = False, where: Mask = None) -> Tensor:
    """The exact total of a secret's elements."""
    terms = a if where is None else _elementwise.where(where, a, 0)
    return _reduce("sum", terms, axis, keepdims)


def mean(a: Operand, axis: Axis = None, *, keepdims: bool = False, where: Mask = None) -> Tensor:
    """The mean of a secret's elements."""
    return _reduce("mean", a, axis, keepdims, where)


def _extreme(name: str, a: Operand, axis: Axis, keepdims: bool, where: Mask) -> Tensor:
    found: Tensor = astype(_reduce(name, a, axis, keepdims, where), as_tensor(a).dtype)
    return found


def min(a: Operand, axis: Axis = None, *, keepdims: bool = False, where: Mask = None) -> Tensor:
    """The least element."""
    return _extreme("min", a, axis, keepdims, where)


def max(a: Operand, axis: Axis = None, *, keepdims: bool = False, where: Mask = None) -> Tensor:
    """The greatest element."""
    return _extreme("max", a, axis, keepdims, where)


amin = min
amax = max


def argmin(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The index of the first least element."""
    return _reduce("argmin", a, axis, keepdims)


def argmax(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The index of the first greatest element."""
    return _reduce("argmax", a, axis, keepdims)


def count_nonzero(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """How many of a secret's elements are not 0."""
    return sum(astype(a, bool), axis, keepdims=keepdims)


def any(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """Whether some element of a secret is not 0."""
    return count_nonzero(a, axis, keepdims=keepdims) > 0


def all(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """Whether no element of a secret is 0."""
    return ~any(~astype(a, bool), axis, keepdims=keepdims)


def _as_rows(a: Operand, axis: Axis, keepdims: bool) -> tuple[Tensor, list[int]]:
    """A matrix with a column for each result, and the results' shape."""
    tensor = as_tensor(a)
    named = range(tensor.ndim) if axis is None else to_extents(axis)
    axes = [to_axis(each, tensor.ndim) for each in named]
    kept = [1 if i in axes else n for i, n in enumerate(tensor.shape) if keepdims or i not in axes]
    rows = int(np.prod([tensor.shape[i] for i in axes]))
    return reshape(moveaxis(tensor, axes, range(len(axes))), (rows, int(np.prod(kept)))), kept


def prod(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The product of the elements. Of reals, each partial product is rounded."""
    return _reduce("prod", as_tensor(a), axis, keepdims)


def cumsum(a: Operand, axis: int | None = None) -> Tensor:
    """The running totals along an axis, or of the flattened tensor."""
    return Tensor(_core.cumsum(number(ravel(a) if axis is None else a), axis or 0))


def matmul(x1: Operand, x2: Operand, /) -> Tensor:
    """The matrix product, with each entry rounded once."""
    return Tensor(_core.binary("matmul", number(x1), number(x2)))


def dot(a: Operand, b: Operand) -> Tensor:
    """The sum of products over the last axis of a, and the last but one of b."""
    left, right = as_tensor(a), as_tensor(b)
    if left.ndim == 0 or right.ndim == 0:
        return left * right
    if right.ndim <= 2:
        return matmul(left, right)
    columns, shape = _as_rows(right, -2, False)
    return reshape(matmul(left, columns), [*left.shape[:-1], *shape])


def outer(a: Operand, b: Operand) -> Tensor:
    """The product of each element of a with each of b."""
    return ravel(a)[:, None] * ravel(b)


def _spread(a: Operand, axis: Axis, ddof: int, keepdims: bool, where: Mask, root: bool) -> Tensor:
    def reduce(x: _core.Node, axes: list[int], mask: _core.Node | None) -> _core.Node:
        return _core.spread(x, axes, keepdims, ddof, mask, root)

    return _over(a, axis, where, reduce, keepdims)


def var(
    a: Operand, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False, where: Mask = None
) -> Tensor:
    """The variance of a secret, precise whatever its offset and spread."""
    return _spread(a, axis, ddof, keepdims, where, False)


def std(
    a: Operand, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False, where: Mask = None
) -> Tensor:
    """The standard deviation of a secret, precise whatever its offset and spread."""
    return _spread(a, axis, ddof, keepdims, where, True)


def standardize(a: Operand, axis: Axis = None, *, ddof: int = 0, where: Mask = None) -> Tensor:
    """(a - mean) / std. Skipped elements and constant columns give zeros."""
    return _over(a, axis, where, lambda x, axes, mask: _core.standardize(x, axes, ddof, mask), True)


def mean_normalize(a: Operand, axis: Axis = None, *, where: Mask = None) -> Tensor:
    """(a - mean) / (max - min), with zeros as for `standardize`."""
    return _over(a, axis, where, _core.mean_normalize, True)


def _variables(m: Operand, y: Operand | None, rowvar: bool) -> _core.Node:
    parts = [as_tensor(part) for part in (m, y) if part is not None]
    return number(vstack([part if rowvar or part.ndim < 2 else part.T for part in parts]).T)


def cov(
    m: Operand, y: Operand | None = None, rowvar: bool = True, *, ddof: int = 1, where: Mask = None
) -> Tensor:
    """The covariance matrix. As in NumPy, each row is a variable, and `ddof` is 1.

    `where` has a boolean for each observation.
    """
    return squeeze(Tensor(_core.covariance(_variables(m, y, rowvar), ddof, maybe_node(where))))


def corrcoef(
    x: Operand, y: Operand | None = None, rowvar: bool = True, *, where: Mask = None
) -> Tensor:
    """Pearson's correlations, laid out as by `cov`. A constant variable is a RangeError."""
    return squeeze(Tensor(_core.correlation(_variables(x, y, rowvar), maybe_node(where))))


def quantile(
    a: Operand,
    q: float | Sequence[float],
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Mask = None,
) -> Tensor:
    """The values that the fractions q lie below, interpolated as by NumPy."""
    a = _sample(a)
    if np.ndim(q) > 0:
        return stack([quantile(a, x, axis, keepdims=keepdims, where=where) for x in np.asarray(q)])
    rows, shape = _as_rows(a, axis, keepdims)
    if rows.size == 0:
        raise ShapeError("quantile: there are no elements")
    masks = None
    if where is not None:
        whole = Tensor(_core.broadcast_to(node(where), list(as_tensor(a).shape)))
        masks = _as_rows(whole, axis, keepdims)[0]
    fraction = float(np.asarray(q))
    found = [
        Tensor(
            _core.quantile(number(column), fraction, None if masks is None else node(masks[:, i]))
        )
        for i, column in enumerate(rows.T)
    ]
    return reshape(stack(found), shape)


def percentile(
    a: Operand,
    q: float | Sequence[float],
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Mask = None,
) -> Tensor:
    """`quantile`, with q from 0 to 100."""
    return quantile(a, (np.asarray(q) / 100).tolist(), axis, keepdims=keepdims, where=where)


def median(a: Operand, axis: Axis = None, *, keepdims: bool = False, where: Mask = None) -> Tensor:
    """The quantile at one half."""
    return quantile(a, 0.5, axis, keepdims=keepdims, where=where)


def histogram(
    a: Operand, bins: int | Sequence[float] = 10, range: tuple[float, float] | None = None
) -> tuple[Tensor, NDArray[Any]]:
    """The secret count of each bin, and their public edges, which never come from the data."""
    if np.ndim(bins) == 0 and range is None:
        raise InputError("histogram: give the bins' edges, or a range; the data's own is secret")
    edges = np.histogram_bin_edges([], bins, range)
    return Tensor(_core.histogram(number(ravel(_sample(a))), edges.astype(float).tolist())), edges
