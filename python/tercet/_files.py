"""Files of values, and dictionaries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._convert import Path, as_names, from_array, to_array


@dataclass(frozen=True)
class File:
    """A CSV, .npy or IDX file that only its owner opens. On daemons, a dataset's "OWNER:NAME"."""

    path: Path
    _: KW_ONLY
    columns: Sequence[str] = ()
    """For CSV: the names, in the order wanted. By default all."""
    scale: float = 1
    separator: str | None = None
    """This and `decimal` are detected unless stated."""
    decimal: str | None = None


def to_file(file: File | Path) -> _core.File:
    if not isinstance(file, File):
        file = File(file)
    columns = as_names(file.columns)
    return _core.File(os.fsencode(file.path), columns, file.scale, file.separator, file.decimal)


def read_array(path: Path) -> NDArray[Any]:
    """The array in a .npy or IDX file, which may be gzip-compressed."""
    return from_array(_core.read_array(os.fspath(path)))


def read_safetensors(path: Path) -> dict[str, NDArray[Any]]:
    """Every tensor of a safetensors file, by name."""
    arrays = _core.read_safetensors(os.fspath(path))
    return {name: from_array(array) for name, array in arrays.items()}


class Dictionary:
    """A public vocabulary, with which owners turn text into ids before they share it.

    The tokens' ids start after the largest of the special ids `unk`, `bos` and `eos`. The
    `blocklist` holds ids that results should leave out.
    """

    def __init__(
        self,
        tokens: Iterable[str],
        *,
        unk: int | None = None,
        bos: int | None = None,
        eos: int | None = None,
        blocklist: Sequence[int] = (),
    ) -> None:
        options = _core.DictionaryOptions(unk, bos, eos, list(blocklist))
        self._native = _core.Dictionary(as_names(tokens), options)

    @classmethod
    def _of(cls, native: _core.Dictionary) -> Dictionary:
        made = cls.__new__(cls)
        made._native = native
        return made

    @classmethod
    def from_word_list(
        cls,
        path: Path,
        *,
        unk: int | None = None,
        bos: int | None = None,
        eos: int | None = None,
        blocklist: Sequence[int] = (),
    ) -> Dictionary:
        """From a text file with a token on each line."""
        options = _core.DictionaryOptions(unk, bos, eos, list(blocklist))
        return cls._of(_core.Dictionary.from_word_list(os.fspath(path), options))

    @classmethod
    def from_description(cls, description: bytes) -> Dictionary:
        """From the bytes of a DictionaryDescription, as federated-compute writes it."""
        return cls._of(_core.Dictionary.from_description(description))

    def description(self) -> bytes:
        """The reverse of `from_description`."""
        return self._native.description()

    def __len__(self) -> int:
        return self._native.size()

    def lookup(self, tokens: str | ArrayLike) -> NDArray[Any]:
        """The id of each token, in their shape. An unknown one gives `unk`, or -1 without that."""
        texts = np.asarray(tokens, dtype=object)
        return from_array(self._native.lookup(texts.ravel().tolist())).reshape(texts.shape)

    def reverse_lookup(self, ids: ArrayLike) -> NDArray[Any]:
        """The token of each id, in their shape, or "" if it has none."""
        return np.array(self._native.reverse_lookup(to_array(ids)), str).reshape(np.shape(ids))

    def is_blocked(self, id: int) -> bool:
        """Whether an id is on the blocklist, which lookups ignore."""
        return self._native.is_blocked(id)
