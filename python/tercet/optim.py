"""Optimisers, with PyTorch's names and arguments."""

from __future__ import annotations

from collections.abc import Iterable

from . import _core
from ._program import Update
from ._session import Session
from ._tensor import Tensor, node

__all__ = ["SGD", "Adam", "Optimizer"]


class Optimizer:
    """Turns a loss into the updates of its parameters."""

    __slots__ = ("_native",)  # So that `optimizer.lr = x` fails, and is not ignored.
    _native: _core.Optimizer

    def minimize(self, loss: Tensor) -> list[Update]:
        """One step, for `Program.update`. It takes the place of `backward` and `step`."""
        return [
            (Tensor(state), Tensor(value)) for state, value in self._native.minimize(node(loss))
        ]

    def set_lr(self, session: Session, lr: float) -> None:
        """Changes the public learning rate for the session's later steps."""
        self._native.set_rate(session._native, lr)

    def state_dict(self) -> dict[str, Tensor]:
        """What a checkpoint needs to resume."""
        return {name: Tensor(state) for name, state in self._native.state_dict().items()}


class SGD(Optimizer):
    """Gradient descent, with momentum if wanted."""

    __slots__ = ()

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 0.001,
        momentum: float = 0,
        *,
        weight_decay: float = 0,
    ) -> None:
        self._native = _core.Sgd([node(each) for each in params], lr, momentum, weight_decay)


class Adam(Optimizer):
    """Adam, with bias correction."""

    __slots__ = ()

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        self._native = _core.Adam([node(each) for each in params], lr, *betas, eps, weight_decay)
