"""The tensor, and where tensors come from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, SupportsIndex, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._convert import (
    Bounds,
    ShapeLike,
    input_options,
    to_array,
    to_bounds,
    to_extents,
    to_kind,
    to_numpy,
)
from ._errors import InputError

Operand: TypeAlias = Union["Tensor", "Tabular", ArrayLike]

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""The functions behind a tensor's methods, by name. They build on this file, so the package fills
it in once it has loaded them."""


class Tabular(ABC):
    """A table or a column, which stands for its tensor where a function needs one."""

    @abstractmethod
    def _as_tensor(self) -> Tensor: ...


class Cells(Tabular):
    """What the functions of tensors ask of a column."""

    @abstractmethod
    def _without_gaps(self) -> Tensor:
        """The numbers, in which statistics skip the missing cells."""

    @abstractmethod
    def _each(self, function: Callable[..., Tensor], *arguments: Any, **keywords: Any) -> Any:
        """The column of a function of elements, whose arguments include this one."""


def call_as_numpy(function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    """Calls the package's function of that name, if it is one of NumPy's own."""
    name = function.__name__
    if name not in FUNCTIONS or not (
        isinstance(function, np.ufunc) or getattr(np, name, None) is function
    ):
        return NotImplemented
    return FUNCTIONS[name](*arguments, **keywords)


def _operator(name: str, reflected: bool = False) -> Callable[[Tensor, Operand], Tensor]:
    def apply(self: Tensor, other: Operand) -> Tensor:
        if isinstance(other, Cells) or other is None or isinstance(other, str):
            return NotImplemented  # type: ignore[no-any-return]
        function: Callable[[Operand, Operand], Tensor] = FUNCTIONS[name]
        return function(other, self) if reflected else function(self, other)

    return apply


def _method(name: str) -> Callable[..., Tensor]:
    def apply(self: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        result: Tensor = FUNCTIONS[name](self, *arguments, **keywords)
        return result

    apply.__name__ = name
    apply.__doc__ = f"`tercet.{name}` of this tensor."
    return apply


class Tensor:
    """An immutable node of a lazy graph, secret or public.

    Building one checks shapes and computes nothing: only a `Session` does. Operators, broadcasting
    and indexing are NumPy's, and so NumPy's functions work on it where `tercet` has their names.
    """

    __slots__ = ("_node",)

    def __init__(self, node: _core.Node) -> None:
        if not isinstance(node, _core.Node):
            raise InputError("tensors come from Session.share, tercet.input and tercet.constant")
        self._node = node

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._node.type.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape, dtype=np.int64))

    @property
    def dtype(self) -> np.dtype[Any]:
        """float64 for fixed-point reals, int64 for exact integers, or bool."""
        kinds = {_core.Kind.real: "float64", _core.Kind.integer: "int64", _core.Kind.bit: "bool"}
        return np.dtype(kinds[self._node.type.kind])

    @property
    def secret(self) -> bool:
        """Whether it is held as shares, or known to every party."""
        return self._node.type.secret

    @property
    def bounds(self) -> Bounds:
        """What every party knows of its elements. An unknown end is infinite."""
        bounds = self._node.type.bounds
        return bounds.low, bounds.high

    @property
    def fraction_bits(self) -> int:
        """A secret real is a multiple of 2 ** -fraction_bits."""
        return self._node.type.fraction_bits

    @property
    def name(self) -> str:
        return self._node.name

    @property
    def T(self) -> Tensor:  # noqa: N802
        return self.transpose()

    def reshape(self, *shape: Any) -> Tensor:
        """`tercet.reshape`, to a tuple or to separate extents."""
        return _method("reshape")(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Tensor:
        """`tercet.transpose`, to a tuple or to separate axes."""
        return _method("transpose")(self, axes[0] if len(axes) == 1 else axes or None)

    all = _method("all")
    any = _method("any")
    argmax = _method("argmax")
    argmin = _method("argmin")
    argsort = _method("argsort")
    astype = _method("astype")
    clip = _method("clip")
    cumsum = _method("cumsum")
    dot = _method("dot")
    max = _method("max")
    mean = _method("mean")
    min = _method("min")
    prod = _method("prod")
    ravel = _method("ravel")
    repeat = _method("repeat")
    round = _method("round")
    squeeze = _method("squeeze")
    std = _method("std")
    sum = _method("sum")
    swapaxes = _method("swapaxes")
    take = _method("take")
    var = _method("var")

    def flatten(self) -> Tensor:
        """`tercet.ravel`. For PyTorch's `flatten(1)`, use `tercet.nn.Flatten`."""
        return self.ravel()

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
    __matmul__ = _operator("matmul")
    __rmatmul__ = _operator("matmul", True)
    __and__ = _operator("bitwise_and")
    __rand__ = _operator("bitwise_and", True)
    __or__ = _operator("bitwise_or")
    __ror__ = _operator("bitwise_or", True)
    __xor__ = _operator("bitwise_xor")
    __rxor__ = _operator("bitwise_xor", True)
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __hash__ = object.__hash__

    __neg__ = _method("negative")
    __abs__ = _method("abs")
    __invert__ = _method("invert")
    __getitem__ = _method("index")

    def __pos__(self) -> Tensor:
        return self

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise InputError("a tensor is immutable; build a new one with tercet.where or concatenate")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a tensor without axes")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise InputError(
            "'if', 'and', 'or' and 'not' cannot look at a tensor, which has no value here; choose "
            "between values with tercet.where(condition, x, y), and combine conditions with & | ~"
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise InputError(
            "a tensor has no value here; open it with Session.reveal, or join tensors with "
            "tercet.stack"
        )

    def __float__(self) -> NoReturn:
        self.__array__()

    def __array_function__(
        self, function: Any, types: Any, arguments: Any, keywords: dict[str, Any]
    ) -> Any:
        name = function.__name__
        if name in ("shape", "ndim", "size") and len(arguments) + len(keywords) == 1:
            return getattr(self, name)
        return call_as_numpy(function, arguments, keywords)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords:
            return NotImplemented
        return call_as_numpy(ufunc, arguments, {})

    def __copy__(self) -> Tensor:
        return self

    def __deepcopy__(self, memo: Any) -> NoReturn:
        raise InputError("a tensor cannot be copied into a new variable; use tercet.state")

    def __repr__(self) -> str:
        return f"<Tensor {self._node!r}>"


def as_tensor(x: Operand) -> Tensor:
    if isinstance(x, Tabular):
        return x._as_tensor()
    return x if isinstance(x, Tensor) else constant(x)


def node(x: Operand) -> _core.Node:
    return as_tensor(x)._node


def maybe_node(x: Operand | None) -> _core.Node | None:
    return None if x is None else node(x)


def number(x: Operand) -> _core.Node:
    """With booleans as the integers 0 and 1."""
    tensor = as_tensor(x)
    return _core.unary("to_integer", tensor._node) if tensor.dtype == bool else tensor._node


def constant(values: ArrayLike) -> Tensor:
    """Values that are written into the program, and so seen by every party."""
    array = to_numpy(values)
    made = _core.constant(to_array(array))
    return Tensor(_core.unary("to_bit", made) if array.dtype == bool else made)


def input(
    name: str,
    shape: ShapeLike,
    *,
    owner: int,
    bounds: Bounds | None = None,
    dtype: DTypeLike = float,
    fraction_bits: int = _core.PRECISE,
) -> Tensor:
    """A secret that its owner supplies through `Session.feed`. The declaration is public."""
    options = input_options(owner, bounds, dtype, fraction_bits)
    return Tensor(_core.input(name, to_extents(shape), options))


def public_input(
    name: str, shape: ShapeLike = (), *, bounds: Bounds, dtype: DTypeLike = float
) -> Tensor:
    """A value that every party feeds alike, and that may change between runs without a new plan."""
    return Tensor(_core.public_input(name, to_extents(shape), to_bounds(bounds), to_kind(dtype)))


def state(
    name: str, initial: Operand, *, bounds: Bounds | None = None, fraction_bits: int | None = None
) -> Tensor:
    """A secret variable whose shares a session keeps. States of one name are one variable."""
    return Tensor(_core.state(name, node(initial), fraction_bits, False, to_bounds(bounds)))


def public_state(name: str, initial: Operand, *, bounds: Bounds) -> Tensor:
    """A variable that every party knows, such as a step count."""
    return Tensor(_core.public_state(name, node(initial), to_bounds(bounds)))


def uniform(
    low: float = 0.0, high: float = 1.0, size: ShapeLike = (), *, each_run: bool = False
) -> Tensor:
    """PUBLIC uniform values, from a coin that the parties share.

    A session reveals and keeps one draw of them, but each run of a Program has its own, so values
    that a Program draws may not be put to another use in another run. With `each_run`, every run
    and every reveal draws afresh.
    """
    draw = _core.uniform_each_run if each_run else _core.uniform
    return Tensor(draw(to_extents(size), to_bounds((low, high))))


def zeros(shape: Sequence[SupportsIndex] | SupportsIndex, dtype: DTypeLike = float) -> Tensor:
    """Public zeros."""
    return Tensor(_core.broadcast_to(node(np.zeros((), dtype)), to_extents(shape)))


def ones(shape: Sequence[SupportsIndex] | SupportsIndex, dtype: DTypeLike = float) -> Tensor:
    """Public ones."""
    return Tensor(_core.broadcast_to(node(np.ones((), dtype)), to_extents(shape)))


def zeros_like(a: Operand) -> Tensor:
    """Public zeros of a's shape and dtype."""
    like = as_tensor(a)
    return Tensor(_core.in_rows_of(zeros(like.shape, like.dtype)._node, like._node))


def ones_like(a: Operand) -> Tensor:
    """Public ones of a's shape and dtype."""
    like = as_tensor(a)
    return Tensor(_core.in_rows_of(ones(like.shape, like.dtype)._node, like._node))


def gradients(loss: Tensor, variables: Sequence[Tensor]) -> list[Tensor]:
    """The gradient of a one-element `loss` with respect to each of `variables`, as more graph."""
    return [Tensor(each) for each in _core.gradients(node(loss), [node(x) for x in variables])]
