"""A classifier's metrics, with scikit-learn's names, as secret reals: no count is opened.

`y_pred` is secret, and holds class ids, or scores with the classes along a last axis. With more
than two classes and no scores, say how many there are in `num_classes`. A macro average is over
those that occur as a label or a prediction.
"""

from __future__ import annotations

from typing import Literal

from . import _core
from ._errors import InputError
from ._tensor import Operand, Tensor, node

__all__ = [
    "accuracy_score",
    "f1_score",
    "ks_statistic",
    "precision_score",
    "recall_score",
    "roc_auc_score",
]

Average = Literal["binary", "macro"] | None


def _metric(
    name: str, y_true: Operand, y_pred: Operand, average: Average = "binary", classes: int = 0
) -> Tensor:
    if average not in ("binary", "macro", None):
        raise InputError(f"average is 'binary', 'macro' or None, not {average!r}")
    how = _core.Average[average or "none"]
    return Tensor(_core.metric(name, node(y_pred), node(y_true), how, classes))


def accuracy_score(y_true: Operand, y_pred: Operand) -> Tensor:
    """The fraction of the predictions that equal their labels."""
    return _metric("accuracy", y_true, y_pred)


def precision_score(
    y_true: Operand, y_pred: Operand, *, average: Average = "binary", num_classes: int = 0
) -> Tensor:
    """Of the rows predicted to be in a class, the fraction that are; 0 if there are none."""
    return _metric("precision", y_true, y_pred, average, num_classes)


def recall_score(
    y_true: Operand, y_pred: Operand, *, average: Average = "binary", num_classes: int = 0
) -> Tensor:
    """Of the rows in a class, the fraction predicted to be; 0 if there are none."""
    return _metric("recall", y_true, y_pred, average, num_classes)


def f1_score(
    y_true: Operand, y_pred: Operand, *, average: Average = "binary", num_classes: int = 0
) -> Tensor:
    """The harmonic mean of precision and recall."""
    return _metric("f1_score", y_true, y_pred, average, num_classes)


def roc_auc_score(y_true: Operand, y_score: Operand) -> Tensor:
    """How often a row of class 1 outscores one of class 0. It costs a sort."""
    return _metric("auc", y_true, y_score)


def ks_statistic(y_true: Operand, y_score: Operand) -> Tensor:
    """The widest gap between the two classes' distributions of scores. It costs a sort."""
    return _metric("ks_statistic", y_true, y_score)
