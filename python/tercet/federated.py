"""Computations on the total of what many contributors hold. docs/federated.md is the guide."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._convert import (
    Bounds,
    Path,
    ShapeLike,
    as_names,
    to_array,
    to_bounds,
    to_extents,
    to_kind,
    to_party,
)
from ._core import Task, TaskFacts
from ._errors import InputError
from ._files import Dictionary, File, to_file
from ._program import Job, Program, Results, States, to_states
from ._session import Session
from ._tensor import Operand, Tensor, node

__all__ = [
    "Contributor",
    "FederatedComputation",
    "Task",
    "TaskEligibilityInfo",
    "TaskFacts",
    "contributor_count",
    "contributor_input",
    "create_task_eligibility_info",
    "federated_mean",
    "federated_sum",
    "rows_present",
]


def _data(data: Any) -> dict[str, _core.Array | _core.File | list[str]]:
    """An array, a file or a list of texts for each input by name, or one for them all."""

    def entry(given: Any) -> _core.Array | _core.File | list[str]:
        if isinstance(given, File | str | os.PathLike):
            return to_file(given)
        cells = np.asarray(given)
        if cells.dtype.kind in "UO" and all(isinstance(cell, str) for cell in cells.flat):
            return [str(cell) for cell in cells.flat]
        return to_array(given)

    named = data if isinstance(data, Mapping) else {"": data}
    return {name: entry(given) for name, given in named.items()}


def contributor_input(
    name: str,
    shape: ShapeLike,
    *,
    bounds: Bounds | None = None,
    dtype: DTypeLike = float,
    rows: Literal["exactly", "at_most", "first"] = "exactly",
    columns: Sequence[str] = (),
    scale: float = 1,
    dictionary: Dictionary | None = None,
    fraction_bits: int = _core.PRECISE,
) -> Tensor:
    """One contributor's data. It computes on that by itself, and only totals leave it.

    With `rows="at_most"`, fewer rows are padded with zeros; "first" also leaves out any more. With
    a `dictionary` the data is text, and the input holds its ids, with a blocked word as an unknown
    one. `scale` multiplies each value before the bounds are checked.
    """
    if rows not in ("exactly", "at_most", "first"):
        raise InputError(f"rows is 'exactly', 'at_most' or 'first', not {rows!r}")
    declared = to_extents(shape), to_bounds(bounds), to_kind(dtype), _core.Rows[rows]
    words = None if dictionary is None else dictionary._native
    read = as_names(columns), scale, words
    return Tensor(_core.contributor_input(name, *declared, *read, fraction_bits))


def rows_present(input: Tensor) -> Tensor:
    """For each row of a contributor input, 1 if the contributor has it and 0 for padding."""
    return Tensor(_core.rows_present(node(input)))


def contributor_count() -> Tensor:
    """The public number of a round's valid contributors."""
    return Tensor(_core.contributor_count())


def federated_sum(
    x: Operand,
    *,
    bounds: Bounds | None = None,
    clip_norm: float | None = None,
    one_hot: bool = False,
) -> Tensor:
    """The secret total of x over a round's valid contributors.

    Each clips its value to `bounds` and `clip_norm`, and the parties drop any that is not so.
    """
    return Tensor(_core.federated_sum(node(x), to_bounds(bounds), clip_norm, one_hot))


def federated_mean(
    x: Operand,
    *,
    bounds: Bounds | None = None,
    clip_norm: float | None = None,
    one_hot: bool = False,
) -> Tensor:
    """`federated_sum` over `contributor_count()`."""
    total = federated_sum(x, bounds=bounds, clip_norm=clip_norm, one_hot=one_hot)
    return total / contributor_count()


def _stages(names: str, programs: Sequence[_core.Program]) -> dict[str, Program]:
    stages = {name: Program(name) for name in names.split()}
    for stage, native in zip(stages.values(), programs, strict=True):
        stage._native = native
    return stages


class FederatedComputation:
    """A named round: a program whose graph has contributor inputs and aggregates.

    `broadcast` is what contributors may use, such as a module; it is REVEALED to them all.
    `privacy` is the (epsilon, delta) of one round, and adds noise to every total.
    """

    def __init__(
        self,
        name: str,
        round: Program,
        *,
        min_contributors: int,
        max_contributors: int = 1_000_000,
        broadcast: States | None = None,
        privacy: tuple[float, float] | None = None,
    ) -> None:
        shown = to_states({} if broadcast is None else broadcast)
        self._native = _core.FederatedComputation(
            name, round._native, min_contributors, max_contributors, shown, privacy
        )
        self._name = name
        self._round = copy(round)

    @property
    def name(self) -> str:
        return self._name

    @property
    def computation(self) -> Program:
        """A copy of the round, as it was given."""
        return copy(self._round)

    @property
    def type_signature(self) -> str:
        """(state, data) -> (state, outputs), with the type of each part."""
        return self._native.signature()

    @property
    def map_reduce_form(self) -> dict[str, Program]:
        """The round in seven stages, by name."""
        names = "prepare work zero accumulate merge report update"
        return _stages(names, self._native.map_reduce_form())

    @property
    def distribute_aggregate_form(self) -> dict[str, Program]:
        """The same round in five."""
        names = (
            "server_prepare server_to_client_broadcast client_work client_to_server_aggregation "
            "server_result"
        )
        return _stages(names, self._native.distribute_aggregate_form())

    def __call__(
        self,
        session: Session,
        contributors: Sequence[Any] = (),
        *,
        streams: Sequence[tuple[int, Any]] = (),
        population: str = "default",
        deadline: float | timedelta = 600,
        target: int | None = None,
    ) -> Results:
        """Runs one round, and returns its outputs with the count "contributors".

        Without daemons, pass each contributor's data. On them contributors come by themselves, for
        `deadline` seconds or until there are `target`. `streams` pair a party with its files.
        """
        options = _round(contributors, streams, population, deadline, target)
        return Results(self._native.run(session._native, options), self._round._booleans)

    def job(
        self,
        *,
        streams: Sequence[tuple[int, Any]] = (),
        population: str = "default",
        deadline: float | timedelta = 600,
        target: int | None = None,
    ) -> Job:
        """One round as a job, for `Session.submit` or `Job.write`."""
        job = Job(self.name)
        job._native = self._native.job(_round((), streams, population, deadline, target))
        return job

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FederatedComputation) and self._native.equals(other._native)

    def __hash__(self) -> int:
        return hash(self._native.hash())


def _round(
    contributors: Sequence[Any],
    streams: Sequence[tuple[int, Any]],
    population: str,
    deadline: float | timedelta,
    target: int | None,
) -> _core.RoundOptions:
    seconds = math.ceil(deadline.total_seconds() if isinstance(deadline, timedelta) else deadline)
    owned = [(to_party(owner), _data(data)) for owner, data in streams]
    return _core.RoundOptions(list(map(_data, contributors)), owned, population, seconds, target)


class TaskEligibilityInfo:
    """Which tasks a contributor takes, and how gladly. The parties see all of it."""

    def __init__(self, native: _core.Eligibility) -> None:
        self._native = native

    @property
    def version(self) -> int:
        return self._native.version

    @property
    def task_weights(self) -> dict[str, float]:
        return dict(self._native.weights())

    def serialize(self) -> bytes:
        """The bytes of the message of this name in federated-compute."""
        return self._native.serialize()

    @classmethod
    def parse(cls, data: bytes) -> TaskEligibilityInfo:
        """The reverse of `serialize`."""
        return cls(_core.Eligibility.parse(data))


def create_task_eligibility_info(
    version: int, names: Sequence[str], weights: Sequence[float]
) -> TaskEligibilityInfo:
    """Pairs names with weights. A task that is unlisted, or has none above 0, is never assigned."""
    native = _core.eligibility(version, as_names(names), list(map(float, weights)))
    return TaskEligibilityInfo(native)


class Contributor:
    """The holder of a client.toml whose card all three operators have enrolled in `population`."""

    def __init__(self, config: Path, population: str = "default") -> None:
        self._native = _core.Contributor(os.fspath(config), population)

    def tasks(self, data: Any) -> list[TaskFacts]:
        """The open tasks, with what `data` and its history say of each."""
        return self._native.tasks(_data(data))

    def eligibility(
        self, data: Any, weigh: Callable[[TaskFacts], float] = lambda facts: 1
    ) -> TaskEligibilityInfo:
        """A weight for each open task: `weigh`, or 0 if it lacks the data or has contributed."""
        tasks = self.tasks(data)
        weights = [weigh(x) if x.rows > 0 and not x.has_contributed else 0 for x in tasks]
        return create_task_eligibility_info(1, [facts.task.name for facts in tasks], weights)

    def check_in(
        self, eligibility: TaskEligibilityInfo | None = None, *, all: bool = False
    ) -> list[Task]:
        """The tasks that it is assigned: one drawn by weight, or `all` that are eligible."""
        return self._native.check_in(None if eligibility is None else eligibility._native, all)

    def contribute(self, task: Task, data: Any) -> str:
        """Computes on `data` here, and sends each party its share. It counts once.

        Returns "stored", "repeat" or "late".
        """
        return self._native.contribute(task, _data(data)).name

    @property
    def remark(self) -> str:
        """How the last contribution departed from its data, as in a round with noise, or ""."""
        return self._native.remark()

    def contribute_for(self, task: Task, guests: Mapping[Path, Any]) -> list[tuple[str, str]]:
        """The same for the holders of those client.toml files, with many in one request.

        Returns each one's receipt, which may be "refused", and the reason for that or its `remark`.
        """
        pairs = [(os.fspath(config), _data(data)) for config, data in guests.items()]
        return [(receipt.name, why) for receipt, why in self._native.contribute_for(task, pairs)]
