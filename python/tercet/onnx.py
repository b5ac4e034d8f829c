"""Models from other frameworks. docs/onnx.md lists the ops."""

from __future__ import annotations

import os
from collections.abc import Mapping

from . import _core
from ._convert import Bounds, Path, input_options
from ._errors import InputError
from ._session import Session
from ._tensor import Operand, Tensor, node
from .nn import Module

__all__ = ["Model", "load", "share", "supported_ops"]


class Model(Module):
    """An ONNX file as a module, for inference. It comes from `load` or `share`."""

    def __init__(self, native: _core.OnnxModel) -> None:
        self._model = native

    @property
    def inputs(self) -> dict[str, tuple[int | None, ...]]:
        """Each input's shape, with None where any extent will do."""
        listed = self._model.inputs()
        return {name: tuple(n if n >= 0 else None for n in shape) for name, shape in listed}

    @property
    def outputs(self) -> list[str]:
        return self._model.outputs()

    @property
    def classes(self) -> list[str]:
        """A classifier's classes. An output that would be a class's text is its position here."""
        return self._model.classes()

    def run(self, inputs: Mapping[str, Operand]) -> dict[str, Tensor]:
        """Every output by name, from every input by name."""
        results = self._model.run({name: node(value) for name, value in inputs.items()})
        return {name: Tensor(results[name]) for name in self.outputs}

    def forward(self, *inputs: Operand) -> Tensor:
        """The prediction, from the inputs in order: a classifier's scores, and never a deviation.

        Of several outputs that could be the prediction, it is the last. `run` gives them all.
        """
        if len(inputs) != len(self.inputs):
            raise InputError(f"the model takes the inputs {list(self.inputs)}")
        prediction = self._model.predictions()[-1]
        return self.run(dict(zip(self.inputs, inputs, strict=True)))[prediction]


def load(path: Path) -> Model:
    """A model whose weights are PUBLIC: they become constants of the program."""
    return Model(_core.load_onnx(os.fspath(path)))


def share(
    session: Session,
    path: Path | None = None,
    *,
    owner: int,
    bounds: Bounds | None = None,
    fraction_bits: int = _core.PRECISE,
) -> Model:
    """A model whose weights are the owner's secret. The parties learn its architecture.

    Under `join` only the owner needs the file.
    """
    weights = input_options(owner, bounds, None, fraction_bits)
    return Model(_core.share_onnx(session._native, os.fspath(path or ""), weights))


def supported_ops() -> list[str]:
    """The ONNX ops that can be imported."""
    return _core.onnx_ops()
