"""`describe`, `train` and `predict` on any table. They compute what the commands of those names do.

Their results go to the parties `to`, which `join` requires, or else to the caller and to no party.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import Parties, Path, as_names, to_parties
from ._frames import from_frame
from ._session import Session
from ._table import Table


def _warn(messages: Sequence[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _frame(frame: _core.DataFrame) -> Any:
    return from_frame(frame) if frame.columns() else None


def _learned(learned: _core.Disclosures) -> dict[str, Any]:
    return {"everyone": learned.everyone, "parties": learned.parties, "caller": learned.caller}


def _with_account(frame: Any, result: _core.Description | _core.Prediction) -> Any:
    if hasattr(frame, "attrs"):
        frame.attrs["learned"] = _learned(result.learned)
    return frame


def describe(
    session: Session,
    table: Table,
    *,
    by: str | None = None,
    columns: str | Sequence[str] = (),
    stats: str | Sequence[str] = (),
    min_group: int = 5,
    key: str | None = None,
    to: Parties = None,
) -> Any:
    """The exact count, mean and standard deviation of each column of numbers, as a DataFrame.

    `stats` adds any of "min", "max" and "median". With `by`, the rows for the whole table are
    followed by those for each of that column's values. A figure of fewer than `min_group` people is
    missing, and the rows of one `key` are one person. `attrs["learned"]` says who learned what. A
    caller that is no recipient gets None.
    """
    result = _core.describe(
        session._native,
        table._native,
        as_names(columns),
        by,
        as_names(stats),
        min_group,
        key,
        to_parties(to),
    )
    _warn(result.warnings)
    return _with_account(_frame(result.figures), result)


class TrainedModel:
    """A model on shares, which only the session that trained or loaded it can use."""

    def __init__(self, native: _core.TrainedModel) -> None:
        self._native = native
        self.kind = native.kind()
        self.label = native.label()
        self.features = native.features()

    @classmethod
    def load(cls, session: Session, path: Path) -> TrainedModel:
        """From a folder that `save` or `tercet train --save` wrote. On daemons, by its name."""
        return cls(_core.load_trained(session._native, os.fspath(path)))

    def save(self, session: Session, path: Path) -> None:
        """Has each party write its shares. It opens nothing."""
        _core.save_trained(session._native, self._native, os.fspath(path))

    def __repr__(self) -> str:
        return f"<TrainedModel {self.kind} of {self.label!r}>"


@dataclass(frozen=True)
class Score:
    """How well a model does on some rows."""

    rows: int
    loss: float
    """The mean cross-entropy for classes, or else the mean squared error in the label's units."""
    accuracy: float | None


@dataclass(frozen=True)
class Training:
    """At a party that is no recipient, every loss is NaN and nothing of the model is open."""

    model: TrainedModel
    training: Score
    holdout: Score | None
    dropped_rows: int
    """How many of the table's rows were left out for missing a value."""
    r_squared: float | None
    coefficients: Any
    """With `reveal_model`, a DataFrame with a row for each input, and the intercept last."""
    layers: list[tuple[NDArray[Any], NDArray[Any]]] = field(repr=False)
    """With `reveal_model`, weights and biases in the data's units, with ReLUs between them."""
    loss_history: list[float] = field(repr=False)
    cost: _core.Cost = field(repr=False)
    learned: dict[str, Any] = field(repr=False)
    """What was opened to "everyone", to each of the "parties", and to the "caller" alone."""


def _score(score: _core.Score) -> Score:
    return Score(score.rows, score.loss, score.accuracy)


def train(
    session: Session,
    table: Table,
    *,
    label: str,
    model: str = "linear",
    columns: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    dictionaries: Mapping[str, Sequence[str]] | None = None,
    holdout: float = 0,
    min_group: int = 5,
    key: str | None = None,
    reveal_model: bool = False,
    l2: float | None = None,
    task: str | None = None,
    hidden: Sequence[int] = (),
    epochs: int | None = None,
    batch_size: int | None = None,
    rate: float | None = None,
    to: Parties = None,
) -> Training:
    """Fits a "linear", "logistic" or "mlp" model to the rows that miss no value.

    The options are those of `tercet train`. Every party learns how many rows there are.
    """
    options = _core.TrainingOptions()
    options.label, options.model, options.task = label, model, task
    options.columns, options.categorical = as_names(columns), as_names(categorical)
    options.dictionaries = {name: as_names(words) for name, words in (dictionaries or {}).items()}
    options.key = key
    options.holdout, options.min_group, options.reveal_model = holdout, min_group, reveal_model
    options.l2, options.hidden, options.rate = l2, list(hidden), rate
    options.epochs, options.batch_size = epochs, batch_size
    result = _core.train(session._native, table._native, options, to_parties(to))
    _warn(result.warnings)
    return Training(
        TrainedModel(result.model),
        _score(result.training),
        _score(result.holdout) if result.holdout else None,
        result.dropped_rows,
        result.r_squared,
        _frame(result.coefficients),
        [(np.array(layer.weights), np.array(layer.biases)) for layer in result.layers],
        result.loss_history,
        result.cost,
        _learned(result.learned),
    )


def predict(session: Session, model: TrainedModel, table: Table, *, to: Parties = None) -> Any:
    """The columns that `tercet predict` writes, as a DataFrame with a row for each of the table's.

    A row that misses a value has no prediction. `attrs["learned"]` says who learned what. A caller
    that is no recipient gets None.
    """
    result = _core.predict(session._native, model._native, table._native, to_parties(to))
    return _with_account(_frame(result.predictions), result)
