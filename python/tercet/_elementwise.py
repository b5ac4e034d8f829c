"""The ops that work element by element. docs/ops.md gives each one's domain and error."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from numpy.typing import DTypeLike

from . import _core
from ._convert import to_kind, to_numpy
from ._errors import InputError
from ._tensor import Cells, Operand, Tensor, as_tensor, node, number

P = ParamSpec("P")
C = TypeVar("C", bound=Cells)


class Unary(Protocol):
    @overload
    def __call__(self, x: C, /) -> C: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x: Operand, /) -> Tensor: ...


class Binary(Protocol):
    @overload
    def __call__(self, x1: C, x2: Operand, /) -> C: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, x1: Operand, x2: Operand, /) -> Tensor: ...


def _on_columns(function: Callable[P, Tensor]) -> Callable[P, Any]:
    """Given a column of a table, the function gives a column."""

    @functools.wraps(function)
    def either(*arguments: P.args, **keywords: P.kwargs) -> Any:
        for argument in arguments:
            if isinstance(argument, Cells):
                return argument._each(function, *arguments, **keywords)
        return function(*arguments, **keywords)

    return either


def _unary(name: str, doc: str) -> Unary:
    def function(x: Operand, /) -> Tensor:
        return Tensor(_core.unary(name, number(x)))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return _on_columns(function)


def _binary(name: str, doc: str, native: str = "") -> Binary:
    def function(x1: Operand, x2: Operand, /) -> Tensor:
        return Tensor(_core.binary(native or name, number(x1), number(x2)))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return _on_columns(function)


def _logical(name: str, operation: str, strict: bool = False) -> Binary:
    def function(x1: Operand, x2: Operand, /) -> Tensor:
        both = [_require_bool(x) if strict else astype(x, bool) for x in (x1, x2)]
        return Tensor(_core.binary(f"logical_{operation}", *map(node, both)))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"x1 {operation} x2, of {'booleans' if strict else 'any dtype'}."
    return _on_columns(function)


def _rounding(name: str, doc: str) -> Unary:
    def function(x: Operand, /) -> Tensor:
        tensor = as_tensor(x)
        return Tensor(_core.unary(name, tensor._node)) if tensor.dtype == float else tensor

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return _on_columns(function)


def _require_bool(x: Operand) -> Tensor:
    tensor = as_tensor(x)
    if tensor.dtype != bool:
        raise InputError("&, |, ^ and ~ take booleans; put each comparison in parentheses")
    return tensor


@_on_columns
def astype(x: Operand, dtype: DTypeLike, /, *, fraction_bits: int | None = None) -> Tensor:
    """x as float, as int (rounded towards zero) or as bool. Narrower dtypes are widened."""
    tensor, kind = as_tensor(x), to_kind(dtype)
    if kind == tensor._node.type.kind and fraction_bits is None:
        return tensor
    if kind == _core.Kind.real:
        return Tensor(_core.to_real(tensor._node, fraction_bits))
    return Tensor(_core.unary("to_bit" if kind == _core.Kind.bit else "to_integer", tensor._node))


add = _binary("add", "x1 + x2. Booleans count as the integers 0 and 1.")
subtract = _binary("subtract", "x1 - x2.")
multiply = _binary("multiply", "x1 * x2.", "mul")
divide = _binary("divide", "x1 / x2, as a real. A divisor of 0 is a RangeError.")
minimum = _binary("minimum", "The smaller of each pair of elements.")
maximum = _binary("maximum", "The larger of each pair of elements.")
less = _binary("less", "x1 < x2. A public real is first rounded as if it had been shared.")
less_equal = _binary("less_equal", "x1 <= x2.")
greater = _binary("greater", "x1 > x2.")
greater_equal = _binary("greater_equal", "x1 >= x2.")
equal = _binary("equal", "x1 == x2.")
not_equal = _binary("not_equal", "x1 != x2.")
logical_and = _logical("logical_and", "and")
logical_or = _logical("logical_or", "or")
logical_xor = _logical("logical_xor", "xor")
bitwise_and = _logical("bitwise_and", "and", strict=True)
bitwise_or = _logical("bitwise_or", "or", strict=True)
bitwise_xor = _logical("bitwise_xor", "xor", strict=True)

abs = _unary("abs", "The size of each element.")
sign = _unary("sign", "-1, 0 or 1.")
square = _unary("square", "x * x, of a secret.")
sqrt = _unary("sqrt", "The square root. A negative element is a RangeError.")
rsqrt = _unary("rsqrt", "1 / sqrt(x), for x > 0.")
reciprocal = _unary("reciprocal", "1 / x, as a real.")
exp = _unary("exp", "e ** x, of a secret.")
log = _unary("log", "The natural logarithm of a secret above 0.")
tanh = _unary("tanh", "The hyperbolic tangent of a secret.")
erf = _unary("erf", "The error function of a secret.")
sigmoid = _unary("sigmoid", "1 / (1 + exp(-x)), of a secret.")
relu = _unary("relu", "maximum(x, 0).")
gelu = _unary("gelu", "x times the normal distribution function of x, of a secret.")
wrapping = _unary("wrapping", "The same integers, whose sums and products wrap around modulo 2^64.")
floor = _rounding("floor", "The whole number below, exactly.")
ceil = _rounding("ceil", "The whole number above, exactly.")
round = _rounding("round", "The nearest whole number, or the even one on a tie.")
absolute = abs
rint = round
true_divide = divide


@_on_columns
def negative(x: Operand, /) -> Tensor:
    """-x."""
    return Tensor(_core.negative(number(x)))


@_on_columns
def logical_not(x: Operand, /) -> Tensor:
    """x == 0."""
    return Tensor(_core.unary("logical_not", astype(x, bool)._node))


@_on_columns
def invert(x: Operand, /) -> Tensor:
    """~x, of booleans."""
    return Tensor(_core.unary("logical_not", _require_bool(x)._node))


def log2(x: Operand, /) -> Tensor:
    """log(x) / log(2)."""
    return log(x) / math.log(2)


def log10(x: Operand, /) -> Tensor:
    """log(x) / log(10)."""
    return log(x) / math.log(10)


def log1p(x: Operand, /) -> Tensor:
    """log(1 + x). Its error is absolute, as that of `log` is."""
    return log(add(x, 1))


def _divisor(x: Operand) -> int:
    if not isinstance(x, numbers.Integral):
        raise InputError(
            "// and % take a plain integer as their divisor; otherwise use / and floor"
        )
    return int(to_numpy(int(x)))


@_on_columns
def floor_divide(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 // x2 exactly, for integers x1 and a plain integer x2."""
    return Tensor(_core.floor_divide(number(x1), _divisor(x2)))


@_on_columns
def remainder(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 % x2 exactly, for integers x1 and a plain integer x2."""
    return Tensor(_core.remainder(number(x1), _divisor(x2)))


mod = remainder


@_on_columns
def power(x1: Operand, x2: Operand, /) -> Tensor:
    """x1 ** x2, for a plain exponent from -32 to 32, or a plain base above 0.

    Integers stay exact for an exponent that is a natural number. With a plain base the result is a
    real, and good to one ulp of itself.
    """
    if not isinstance(x2, numbers.Real):
        if not isinstance(x1, numbers.Real) or not float(x1) > 0:
            raise InputError("** needs a plain exponent, or a plain base above 0; use exp and log")
        return exp(multiply(x2, math.log(x1)))
    base = Tensor(number(x1))
    if base.dtype == float or not isinstance(x2, numbers.Integral) or not 0 <= int(x2) <= 64:
        return Tensor(_core.pow(base._node, float(x2)))
    return Tensor(_core.integer_power(base._node, int(x2)))


@_on_columns
def where(condition: Operand, x: Operand, y: Operand, /) -> Tensor:
    """x where `condition` holds, and y elsewhere. It takes the place of `if`.

    Both are computed, so a RangeError in either ends the run.
    """
    return Tensor(_core.where(astype(condition, bool)._node, node(x), node(y)))


@_on_columns
def clip(a: Operand, a_min: Operand | None = None, a_max: Operand | None = None) -> Tensor:
    """a, moved into the range from a_min to a_max. None or an infinity is no limit."""
    a_min = None if isinstance(a_min, float) and a_min == -math.inf else a_min
    a_max = None if isinstance(a_max, float) and a_max == math.inf else a_max
    if a_min is None:
        return as_tensor(a) if a_max is None else minimum(a, a_max)
    if a_max is None:
        return maximum(a, a_min)
    return Tensor(_core.clip(number(a), number(a_min), number(a_max)))


def softmax(x: Operand, axis: int = -1) -> Tensor:
    """exp(x) over its sum along one axis, of a secret."""
    return Tensor(_core.softmax(number(x), axis, False))


def log_softmax(x: Operand, axis: int = -1) -> Tensor:
    """The logarithm of `softmax`, which does not underflow with it."""
    return Tensor(_core.softmax(number(x), axis, True))


def one_hot(ids: Operand, num_classes: int) -> Tensor:
    """Booleans along a new last axis, set at each id. Any other id is a RangeError."""
    return Tensor(_core.one_hot(number(ids), num_classes))
