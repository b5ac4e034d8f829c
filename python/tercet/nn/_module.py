"""Modules, and those that hold others."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._convert import to_bounds, to_numpy
from .._errors import InputError, ShapeError
from .._program import Program
from .._session import Session
from .._tensor import Operand, Tensor, node

M = TypeVar("M", bound="Module")


class Parameter(Tensor):
    """A secret variable that training changes. As a module's attribute, it is one of its own.

    Every party knows `initial`, unless that is a secret tensor. It is fixed point, with 16 fraction
    bits unless they are stated here or for `initial`.
    """

    __slots__ = ()

    def __init__(self, initial: Operand, *, fraction_bits: int | None = None) -> None:
        first = node(initial)
        bits = _core.parameter_bits(first) if fraction_bits is None else fraction_bits
        super().__init__(_core.state("parameter", first, bits, True, to_bounds(None)))


def _tensors_in(value: Any) -> Iterator[_core.Node]:
    if isinstance(value, Tensor):
        yield node(value)
    elif isinstance(value, tuple | list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(each)


def _each_tensor(change: Callable[[_core.Node], _core.Node], value: Any) -> Any:
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(_each_tensor(change, each) for each in value)
    if isinstance(value, dict):
        changed = copy.copy(value)
        changed.update((key, _each_tensor(change, each)) for key, each in value.items())
        return changed
    return Tensor(change(node(value))) if isinstance(value, Tensor) else value


class Module:
    """A part of a network. A subclass defines `forward`, and its gradient follows from the ops.

    Attributes that are modules or parameters belong to it, as in PyTorch.
    """

    training = True

    def forward(self, *inputs: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        """`forward` in mixed precision. Results are precise, unless the inputs are fixed point."""
        if _core.in_mixed_precision() or not (parameters := self.parameters()):
            return self.forward(*inputs, **keywords)
        return _core.with_mixed_precision(
            [node(parameter) for parameter in parameters],
            [*_tensors_in((inputs, keywords))],
            lambda finish: _each_tensor(finish, self.forward(*inputs, **keywords)),
        )

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The modules that it holds itself."""
        return ((name, each) for name, each in vars(self).items() if isinstance(each, Module))

    def _own_states(self) -> Iterator[tuple[str, Tensor, bool]]:
        """Each with its key, and whether training changes it."""
        return ((name, x, True) for name, x in vars(self).items() if isinstance(x, Parameter))

    def _states(self) -> Iterator[tuple[str, Tensor, bool]]:
        yield from self._own_states()
        for prefix, child in self.named_children():
            yield from ((f"{prefix}.{key}", x, trained) for key, x, trained in child._states())

    def named_parameters(self) -> list[tuple[str, Tensor]]:
        """The states that training changes, with their paths. A shared one is listed once."""
        first: dict[int, tuple[str, Tensor]] = {}
        for name, state, trained in self._states():
            if trained:
                first.setdefault(id(state), (name, state))
        return list(first.values())

    def parameters(self) -> list[Tensor]:
        """The states that training changes."""
        return [state for _, state in self.named_parameters()]

    def state_dict(self) -> dict[str, Tensor]:
        """Every parameter and buffer under its path, such as "0.weight"."""
        return {name: state for name, state, _ in self._states()}

    def load_state_dict(
        self,
        session: Session,
        state_dict: Mapping[str, ArrayLike] | None = None,
        *,
        owner: int | None = None,
    ) -> None:
        """Shares the owner's values, such as PyTorch's, as this module's in `session`."""
        states = self.state_dict()

        def check() -> None:
            given = {key for key in state_dict or {} if not key.endswith("num_batches_tracked")}
            if state_dict is None or given != states.keys():
                raise InputError(
                    f"these keys are missing or unknown: {sorted(given ^ states.keys())}"
                )
            for name, state in states.items():
                if (shape := np.shape(to_numpy(state_dict[name]))) != state.shape:
                    raise ShapeError(f"{name!r} has shape {state.shape}, and its values {shape}")

        session._at_owner("load_state_dict", session._owner(owner, state_dict is not None), check)
        program = Program("load_state_dict")
        for name, state in {id(x): (key, x) for key, x in states.items()}.values():
            values = None if state_dict is None else state_dict[name]
            bits = state.fraction_bits
            program.update(
                state, session.share(values, owner=owner, dtype=state.dtype, fraction_bits=bits)
            )
        session.run(program)

    def train(self: M, mode: bool = True) -> M:
        """Sets the mode, here and below, of what later calls build. Earlier tensors keep theirs."""
        self.training = mode
        for _, child in self.named_children():
            child.train(mode)
        return self

    def eval(self: M) -> M:
        """`train(False)`."""
        return self.train(False)

    def __repr__(self) -> str:
        children = ", ".join(f"{name}={child!r}" for name, child in self.named_children())
        return f"{type(self).__name__}({children})"


class ModuleList(Module):
    """Modules under the keys "0", "1" and so on. Those in a plain list would not be trained."""

    def __init__(self, modules: Iterable[Module] = ()) -> None:
        for module in modules:
            self.append(module)

    def append(self: M, module: Module) -> M:
        """Adds a module at the end."""
        if not isinstance(module, Module):
            raise InputError(f"{type(self).__name__} holds modules, not {type(module).__name__}")
        setattr(self, str(len(list(self.named_children()))), module)
        return self

    def __iter__(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, index: int) -> Module:
        return [*iter(self)][index]


class Sequential(ModuleList):
    """Modules that each take the result of the one before."""

    def __init__(self, *modules: Module) -> None:
        super().__init__(modules)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input
