"""The session, which alone communicates."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._column import Column
from ._convert import (
    Bounds,
    Parties,
    Path,
    as_names,
    from_array,
    input_options,
    to_array,
    to_bounds,
    to_numpy,
    to_parties,
    to_party,
)
from ._errors import Error, InputError, PeerError
from ._files import File, to_file
from ._frames import from_frame, to_frame
from ._program import Job, Program, Results, States, to_states
from ._table import Table, native_table
from ._tensor import Tensor, as_tensor, node

T = TypeVar("T")


@dataclass(frozen=True)
class Dataset:
    """What every client may know of something that the daemons hold."""

    kind: str
    """One of "file", "upload" and "model"."""
    owner: int
    shape: tuple[int, ...]
    columns: tuple[str, ...]
    text_columns: tuple[str, ...]


class Batches:
    """The batches of a data set. Each loop over it is one pass, whose last batch may be short.

    Within a loop, a program that was built from one batch serves the later ones of its size. Any
    other use of a batch that a later one has replaced raises InputError.
    """

    def __init__(self, session: _core.Session, passes: _core.Passes) -> None:
        self._session = session
        self._passes = passes
        self.rows: NDArray[Any] = np.zeros(0, np.int64)
        """The public positions of the latest batch's rows in the whole."""

    def __len__(self) -> int:
        return self._passes.size()

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        batch = self._session.next_batch(self._passes, True)
        while batch is not None:
            self.rows = from_array(batch[1])
            yield tuple(map(Tensor, batch[0]))
            batch = self._session.next_batch(self._passes, False)


def _opened(results: _core.Results, name: str, what: Any) -> Any:
    if isinstance(what, Table | Column):
        frame = from_frame(_core.opened_table(results, name))
        return frame if isinstance(what, Table) else frame[what.name]
    array = from_array(results.at(name))
    return array.astype(bool) if as_tensor(what).dtype == bool else array


class Session:
    """Three parties and the shares that they hold. Use it from one thread at a time.

    Other threads run while it computes. Ctrl-C gives a run a second to end, and otherwise ends the
    session with it. A forked process cannot use it: give multiprocessing the method "spawn".
    """

    def __init__(self, native: _core.Session) -> None:
        self._native = native

    @classmethod
    def simulate(
        cls, *, seed: int | None = None, check: bool = False, atol: float = 1e-3, rtol: float = 1e-3
    ) -> Session:
        """Three threads of this process, running the real protocols.

        With `check`, a run raises RangeError at the first op that strays from double precision.
        """
        return cls(_core.simulate(seed, check, atol, rtol))

    @classmethod
    def local(
        cls, *, names: Sequence[str] = ("", "", ""), link: Literal["grpc", "direct"] = "grpc"
    ) -> Session:
        """Three child processes with throwaway keys, linked by mutual TLS on loopback.

        `link` says what carries their messages: gRPC, or TLS on plain sockets.
        """
        return cls(_core.local(as_names(names), link))

    @classmethod
    def join(cls, path: Path) -> Session:
        """This process as the party of a party.toml. The other two must make the same calls."""
        return cls(_core.join(os.fspath(path)))

    @classmethod
    def connect(cls, path: Path) -> Session:
        """Three running daemons, as the client of a client.toml."""
        return cls(_core.connect(os.fspath(path)))

    @classmethod
    def cleartext(cls, *, seed: int | None = None) -> Session:
        """NOT SECURE: computes in double precision, for numbers to compare a secure run with."""
        return cls(_core.cleartext(seed))

    def close(self) -> None:
        """Ends the session, and forgets its shares."""
        self._native.close()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def party(self) -> int | None:
        """Which party this process is under `join`. Otherwise it acts for all three."""
        return self._native.party()

    @property
    def cost(self) -> _core.Cost:
        """The total of this session's runs, less those that ended in an error."""
        return self._native.cost()

    def owns(self, what: int | Tensor) -> bool:
        """Whether this caller supplies the data of a party, or of an input."""
        if isinstance(what, Tensor):
            return self._native.owns(what._node)
        return self._native.owns(to_party(what))

    def _owner(self, owner: int | None, has_data: bool) -> int:
        if owner is None and self.party is not None:
            raise InputError("under join, say whose data it is, such as owner=0")
        if has_data and not self.owns(owner or 0):
            raise InputError(f"party {self.party} passed data that is party {owner}'s; pass None")
        return to_party(owner or 0)

    def _at_owner(self, call: str, owner: int, work: Callable[[], T]) -> T:
        """What the owner's `work` gives, as JSON, at every party. If it raises, so do they."""
        if self.party is None:
            return work()
        told = b""
        try:
            told = json.dumps(work()).encode() if self.owns(owner) else b""
        finally:
            words = np.frombuffer(told + b" " * (-len(told) % 8), np.int64)
            heard = self._native.publish_words(call, to_party(owner), words.tolist())
        if not heard:
            raise InputError(f"the data of party {owner} was refused; its own error says why")
        result: T = json.loads(np.array(heard, np.int64).tobytes())
        return result

    def publish(self, owner: int, number: int | None = 0) -> int:
        """Tells every party the owner's number, such as a row count. The others' is ignored."""
        told = number if self.owns(owner) else 0
        if not isinstance(told, int | np.integer) or not -(2**63) <= int(told) < 2**63:
            raise InputError(f"publish takes a whole number that fits in 64 bits, not {told!r}")
        return self._native.publish(to_party(owner), int(told))

    def share(
        self,
        values: ArrayLike | None = None,
        *,
        owner: int | None = None,
        bounds: Bounds | None = None,
        dtype: DTypeLike | None = None,
        fraction_bits: int = _core.PRECISE,
    ) -> Tensor:
        """Splits values into shares now. Integers and booleans stay exact.

        `bounds` are public, and make everything cheaper. Under `join` the owner is required, and
        the other parties pass no values; elsewhere it is party 0 unless stated.
        """
        arrays = []

        def convert() -> bool:
            if values is None:
                raise InputError("share: the owner must pass its values")
            arrays.append(to_numpy(values))
            return bool(arrays[0].dtype == bool)

        owner = self._owner(owner, values is not None)
        if self._at_owner("Session.share", owner, convert) and dtype is None:
            dtype = bool
        options = input_options(owner, bounds, dtype, fraction_bits)
        return Tensor(self._native.share(to_array(arrays[0] if arrays else []), options))

    def feed(self, input: Tensor, values: ArrayLike | File | Path) -> None:
        """Gives an input its values for all later runs: an array, or a file of its owner."""
        if isinstance(values, File | str | os.PathLike):
            self._native.feed(node(input), to_file(values))
        else:
            self._native.feed(node(input), to_array(values))

    def batches(self, data: Sequence[Tensor], batch_size: int, *, shuffle: bool = True) -> Batches:
        """Cuts secrets with equally many rows into aligned batches, in an order that is public."""
        if isinstance(data, Tensor):
            raise InputError("batches takes a list of tensors, such as [x] or [x, y]")
        passes = self._native.batches([node(part) for part in data], batch_size, shuffle)
        return Batches(self._native, passes)

    def run(self, program: Program, *, profile: bool = False) -> Results:
        """Runs a program once. Its updates take effect together, and only if it succeeds."""
        return Results(self._native.run(program._native, profile), program._booleans)

    @overload
    def reveal(self, value: Tensor, *, to: None = None) -> NDArray[Any]: ...
    @overload
    def reveal(self, value: Any, *, to: Parties = None) -> Any: ...
    def reveal(self, value: Any, *, to: Parties = None) -> Any:
        """Computes and opens a tensor or a table; or a list, tuple or dict of them, in one run.

        A tensor gives an array. A table gives a DataFrame and a column a Series, or without pandas
        a dict and an array. It goes to the parties `to`, which `join` requires, or else to the
        caller and to no party. A caller that is no recipient gets None.
        """
        if not isinstance(value, Mapping | list | tuple):
            opened = self.reveal([value], to=to)
            return opened and opened[0]
        items = value if isinstance(value, Mapping) else dict(enumerate(value))
        program = Program("reveal")
        names = {}
        for i, (key, item) in enumerate(items.items()):
            if isinstance(item, Table | Column):
                names[key] = "table" if len(items) == 1 else f"table {i}"
                _core.reveal_table(program._native, names[key], native_table(item), to_parties(to))
            else:
                names[key] = f"value {i}"
                program.reveal(names[key], item, to=to)
        results = self._native.reveal(program._native)
        if items and not results.names():
            return None
        arrays = {key: _opened(results, names[key], item) for key, item in items.items()}
        if isinstance(value, Mapping):
            return arrays
        return list(arrays.values()) if isinstance(value, list) else tuple(arrays.values())

    def save(self, path: Path, *parts: States, metadata: Mapping[str, str] | None = None) -> None:
        """Has each party write its shares of modules, optimisers or dicts of states to a folder.

        Nothing is opened. The metadata is public. On daemons, `path` is a stored model's name.
        """
        states = [to_states(part) for part in parts]
        self._native.save(os.fspath(path), states, dict(metadata or {}))

    def load(self, path: Path, *parts: States) -> dict[str, str]:
        """The reverse of `save`. Returns the metadata. If it raises, no state has changed."""
        return self._native.load(os.fspath(path), [to_states(part) for part in parts])

    def find_checkpoint(self, path: Path) -> dict[str, str] | None:
        """The metadata that `load` would return, or None if nothing has been saved there."""
        return self._native.find_checkpoint(os.fspath(path))

    def reveal_safetensors(self, path: Path | None, tensors: States, *, to: int) -> None:
        """Opens a module's states to one party, which writes them to a safetensors file.

        Under `join` only that party needs a path.
        """
        self._native.reveal_safetensors(os.fspath(path or ""), to_states(tensors), to_party(to))

    def submit(self, job: Job) -> str:
        """Hands a job to the daemons, and returns its id. It runs once all three approve."""
        return self._native.submit(job._native)

    def wait(self, job: str) -> Results:
        """Waits for a job to end, through any restart of a daemon, and returns what it revealed."""
        return Results(*self._native.wait(job))

    def datasets(self) -> dict[str, Dataset]:
        """The datasets and models that the daemons hold, by name."""
        listed = _core.datasets(self._native)
        if listed is None:
            raise InputError("only daemons hold datasets; use Session.connect")
        return {
            name: Dataset(kind, owner, tuple(shape), tuple(columns), tuple(texts))
            for name, (kind, owner, shape, columns, texts) in listed.items()
        }

    def table(
        self,
        source: Any = None,
        *,
        owner: int | None = None,
        bounds: Mapping[str, Bounds] | None = None,
        integers: Collection[str] = (),
        fraction_bits: int = _core.PRECISE,
        max_categories: int = 1000,
    ) -> Table:
        """A lazy secret table. A column is shared by the first run that reads it.

        `source` is a DataFrame, a dict of columns or a CSV file; or on daemons "OWNER:NAME". The
        row count, the columns' names and which hold text are public. `owner` is as for `share`.

        `integers` names columns to read exactly, as those of an integer dtype always are. A column
        of text can be revealed or grouped by if it has at most `max_categories` different values.
        """
        file = to_file(source) if isinstance(source, File | str | os.PathLike) else None
        is_frame = file is None and source is not None
        party = self._owner(owner, is_frame)
        frames = []
        self._at_owner(
            "Session.table", party, lambda: frames.append(to_frame(source)) if is_frame else None
        )
        ends = {str(name): to_bounds(pair) for name, pair in (bounds or {}).items()}
        options = _core.TableOptions(party, ends, as_names(integers), fraction_bits, max_categories)
        frame, row_labels = frames[0] if frames else (None, "")
        return Table(_core.scan(self._native, options, file, frame, row_labels))


def simulate_parties(body: Callable[[Session], T], *, seed: int | None = None) -> list[T]:
    """Runs `body` as each party, on three threads, under the rules of `Session.join`.

    So a unit test finds a party that touches data that it does not own. Returns the three results,
    or raises the error that caused the others.
    """

    def as_party(native: _core.Session) -> T:
        with Session(native) as session:
            return body(session)

    with ThreadPoolExecutor(3) as pool:
        outcomes = [pool.submit(as_party, native) for native in _core.simulate_parties(seed)]
    errors = [error for outcome in outcomes if (error := outcome.exception())]
    if errors:
        raise min(
            errors,
            key=lambda e: (
                isinstance(e, PeerError),
                isinstance(e, Error) and "own error" in str(e),
            ),
        )
    return [outcome.result() for outcome in outcomes]
