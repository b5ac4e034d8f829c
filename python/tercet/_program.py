"""Programs, jobs, and what they give."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, overload

from numpy.typing import ArrayLike, NDArray

from . import _core
from ._column import Column
from ._convert import Parties, Path, from_array, to_array, to_parties
from ._files import File, to_file
from ._table import Table, native_table
from ._tensor import Operand, Tensor, as_tensor, node

Update = tuple[Tensor, Tensor]


class Stateful(Protocol):
    def state_dict(self) -> Mapping[str, Tensor]: ...


States = Mapping[str, Tensor] | Stateful


def to_states(part: States) -> dict[str, _core.Node]:
    states = part if isinstance(part, Mapping) else part.state_dict()
    return {name: node(state) for name, state in states.items()}


class Program:
    """What one run does: the states that it updates, and the values that it reveals."""

    def __init__(self, name: str) -> None:
        self._native = _core.Program(name)
        self._booleans: set[str] = set()

    @property
    def name(self) -> str:
        return self._native.name

    @overload
    def update(self, state: Tensor, value: Operand, /) -> Program: ...
    @overload
    def update(self, updates: Iterable[Update], /) -> Program: ...
    def update(self, first: Any, value: Any = None, /) -> Program:
        """Stores a value in a state when a run succeeds, or takes an optimiser's list of pairs.

        All of a run reads the values from before it.
        """
        for state, following in [(first, value)] if isinstance(first, Tensor) else first:
            self._native.update(node(state), node(following))
        return self

    def reveal(self, name: str, value: Operand, *, to: Parties = None) -> Program:
        """Opens a value in each run: to those parties, or else to the caller and to no party."""
        self._native.reveal(name, node(value), to_parties(to))
        if as_tensor(value).dtype == bool:
            self._booleans.add(name)
        return self

    def disable_pass(self, name: str) -> Program:
        """Turns off one of the built-in rewrites."""
        self._native.disable_pass(name)
        return self

    def explain(self) -> _core.Explanation:
        """What a run reads, reveals and costs. It needs no session and no data."""
        return self._native.explain()

    def __copy__(self) -> Program:
        other = Program(self.name)
        other._native = self._native.copy()
        other._booleans = set(self._booleans)
        return other

    def __repr__(self) -> str:
        return f"<Program {self.name!r}>"


def explain(what: Program | Tensor | Table | Column) -> _core.Explanation:
    """What running a program, or revealing anything else, reads, reveals and costs."""
    if isinstance(what, Table | Column):
        return native_table(what).explain()
    if isinstance(what, Program):
        return what.explain()
    return Program("reveal").reveal("value", what)._native.explain_as_reveal()


class Results(Mapping[str, NDArray[Any]]):
    """What one run revealed to this caller, by name."""

    def __init__(self, native: _core.Results, booleans: Iterable[str] = ()) -> None:
        self._native = native
        self._values = {name: from_array(native.at(name)) for name in native.names()}
        for name in self._values.keys() & booleans:
            self._values[name] = self._values[name].astype(bool)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def cost(self) -> _core.Cost:
        return self._native.cost()

    @property
    def profile(self) -> _core.Profile:
        """The cost of each op, if the run was asked for it."""
        return self._native.profile()

    def __repr__(self) -> str:
        return f"Results({self._values!r})"


class Job:
    """Calls of a session, written down for daemons to make. One approval covers them all."""

    def __init__(self, name: str) -> None:
        self._native = _core.Job(name)

    def feed(self, input: Tensor, values: File | str | ArrayLike) -> Job:
        """Gives a secret input a dataset, "OWNER:NAME", or a public input its values."""
        if isinstance(values, File | str):
            self._native.feed(node(input), to_file(values))
        else:
            self._native.feed(node(input), to_array(values))
        return self

    def run(self, program: Program, times: int = 1) -> Job:
        """Runs a program. Outputs of one name are joined along their first axis."""
        self._native.run(program._native, times)
        return self

    def load(self, model: str, *parts: States) -> Job:
        """As `Session.load`, from a stored model."""
        self._native.load(model, [to_states(part) for part in parts])
        return self

    def save(self, model: str, *parts: States, metadata: Mapping[str, str] | None = None) -> Job:
        """As `Session.save`. The model is stored only if the whole job succeeds."""
        self._native.save(model, [to_states(part) for part in parts], dict(metadata or {}))
        return self

    def write(self, path: Path) -> None:
        """Writes the file that `tercet submit` and `tercet explain` take."""
        self._native.write(os.fspath(path))
