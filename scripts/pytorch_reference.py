#!/usr/bin/env python3
"""Writes tests/layers/pytorch.txt: what PyTorch computes for each module, loss and optimiser.

Usage: scripts/pytorch_reference.py

It needs PyTorch, such as Debian's python3-torch; the tests need only its output. A line is
`CASE KEY real|integer RANK EXTENTS... VALUES...`. Inputs lie on a grid that shares hold exactly.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

OUTPUT = Path(__file__).resolve().parent.parent / "tests" / "layers" / "pytorch.txt"


class Case:
    """The tensors of one test, which depend on its name alone."""

    def __init__(self, lines: list[str], name: str) -> None:
        self.lines = lines
        self.name = name
        torch.manual_seed(zlib.crc32(name.encode()))

    def put(self, key: str, values: Tensor, exact: bool = False) -> Tensor:
        kind = "real" if values.is_floating_point() else "integer"
        numbers = [f"{each:.{17 if exact else 7}g}" for each in values.flatten().tolist()]
        words = [self.name, key, kind, values.dim(), *values.shape, *numbers]
        self.lines.append(" ".join(map(str, words)))
        return values

    def given(self, key: str, values: Tensor) -> Tensor:
        return self.put(key, values, exact=True).requires_grad_(values.is_floating_point())

    def backward(self, out: Tensor, variables: dict[str, Tensor]) -> None:
        """Records `out`, and the gradients of sum(out * upstream)."""
        self.put("out", out)
        upstream = self.given("upstream", grid(*out.shape) if out.dim() else torch.tensor(1.0))
        (out * upstream).sum().backward()
        for key, variable in variables.items():
            if variable.grad is not None:
                self.put(f"grad.{key}", variable.grad)

    def load(self, module: nn.Module, buffers: dict[str, Tensor]) -> None:
        """Gives each of the module's states a value, and records it."""
        for key, state in saved_states(module).items():
            values = grid(*state.shape)
            if key.endswith("running_var"):
                values = values.abs() + 0.25
            state.copy_(self.put(f"state.{key}", buffers.get(key, values), exact=True))


def grid(*shape: int, size: float = 1) -> Tensor:
    return torch.randint(-32, 33, shape) / 32 * size


def saved_states(module: nn.Module) -> dict[str, Tensor]:
    states = module.state_dict()
    return {key: states[key] for key in states if not key.endswith("num_batches_tracked")}


def write_modules(lines: list[str]) -> None:
    def write(
        name: str,
        module: nn.Module,
        shape: Sequence[int],
        change: Callable[[Tensor], Tensor] = lambda x: 2 * x,
        **buffers: Tensor,
    ) -> None:
        case = Case(lines, name)
        case.load(module, buffers)
        variables: dict[str, Tensor] = {"x": case.given("x", change(grid(*shape)))}
        if name == "gru_stacked":
            variables["initial"] = case.given("initial", grid(2, 2, 3))
        out = module(*variables.values())
        if isinstance(module, nn.GRU):
            out, last = out
            case.put("last", last)
        case.backward(out, variables | dict(module.named_parameters()))
        for key, state in saved_states(module).items():
            if "running" in key:
                case.put(f"after.{key}", state)

    def with_zero(x: Tensor) -> Tensor:
        return torch.cat([6 * x, torch.zeros(1)])

    def with_ties(x: Tensor) -> Tensor:
        return (2 * x).round() - 3

    def narrow(x: Tensor) -> Tensor:
        return 3 + x / 128

    def broad(x: Tensor) -> Tensor:
        return 5000 + 1024 * x

    def constant(x: Tensor) -> Tensor:
        return torch.full_like(x, 1.5)

    write("linear", nn.Linear(4, 3), [2, 4])
    write("linear_stack", nn.Linear(3, 2, bias=False), [2, 2, 3])
    write("conv", nn.Conv2d(2, 3, 3), [2, 2, 4, 4])
    write("conv_options", nn.Conv2d(4, 2, (2, 3), (2, 1), (1, 2), (1, 2), 2, False), [1, 4, 4, 3])
    write("max_pool", nn.MaxPool2d(2), [2, 1, 4, 5])
    write("max_pool_ties", nn.MaxPool2d(3, 2, 1), [1, 2, 5, 4], with_ties)
    write("avg_pool", nn.AvgPool2d(2), [2, 1, 4, 5])
    write("avg_pool_options", nn.AvgPool2d((3, 2), (2, 1), 1), [1, 2, 4, 3])
    write("batch_norm_rows", nn.BatchNorm1d(3), [5, 3])
    write("batch_norm_sequences", nn.BatchNorm1d(2, 1e-3, 0.25, affine=False), [2, 2, 3])
    write("batch_norm_images", nn.BatchNorm2d(2), [2, 2, 2, 3])
    write("batch_norm_narrow", nn.BatchNorm1d(2, momentum=1), [8, 2], narrow)
    write("batch_norm_broad", nn.BatchNorm1d(2), [8, 2], broad)
    write("batch_norm_constant", nn.BatchNorm1d(2), [4, 2], constant)
    write("batch_norm_untracked", nn.BatchNorm1d(2, track_running_stats=False).eval(), [4, 2])
    write("batch_norm_eval", nn.BatchNorm2d(2).eval(), [1, 2, 2, 3])
    for name, change, mean, variances in [
        ("batch_norm_eval_narrow", narrow, 3.0, [0, 5 * 2.0**-20]),
        ("batch_norm_eval_broad", broad, 5000.0, [250000.0, 1e6]),
    ]:
        running = {"running_mean": torch.full([2], mean), "running_var": torch.tensor(variances)}
        write(name, nn.BatchNorm1d(2).eval(), [4, 2], change, **running)
    write("layer_norm", nn.LayerNorm(5), [3, 5])
    write("layer_norm_planes", nn.LayerNorm([2, 3], 1e-2, False), [2, 2, 3])
    write("layer_norm_narrow", nn.LayerNorm(8), [2, 8], narrow)
    write("layer_norm_broad", nn.LayerNorm(8), [2, 8], broad)
    write("dropout_eval", nn.Dropout(0.3).eval(), [4])
    write("flatten", nn.Flatten(), [2, 2, 3])
    write("flatten_middle", nn.Flatten(1, -2), [1, 2, 3, 2])
    write("embedding", nn.Embedding(5, 3), [2, 4], lambda x: (2 * x + 2).round().long())
    write("gru", nn.GRU(2, 3), [5, 2, 2])
    write("gru_stacked", nn.GRU(2, 3, 2, batch_first=True), [2, 3, 2])
    write("gru_unbiased", nn.GRU(2, 2, bias=False), [1, 2, 2])
    write("relu", nn.ReLU(), [7], with_zero)
    write("leaky_relu", nn.LeakyReLU(0.2), [7], with_zero)
    write("sigmoid", nn.Sigmoid(), [7], with_zero)
    write("tanh", nn.Tanh(), [7], with_zero)
    write("gelu", nn.GELU(), [7], with_zero)
    write("softmax", nn.Softmax(-1), [2, 4])
    write("log_softmax", nn.LogSoftmax(0), [4, 2])
    features = [nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2)]
    head = nn.Sequential(nn.Linear(4, 3), nn.Tanh())
    write("sequential", nn.Sequential(*features, nn.Flatten(), head), [2, 1, 6, 4])


def write_losses(lines: list[str]) -> None:
    def write(
        name: str, loss: Callable[..., Tensor], draw: Callable[[], tuple[Tensor, Tensor]]
    ) -> None:
        for reduction in ["mean", "sum", "none"]:
            case = Case(lines, f"{name}_{reduction}")
            x, y = draw()
            out = loss(case.given("x", x), case.put("y", y, exact=True), reduction=reduction)
            case.backward(out, {"x": x})

    def on_logits(x: Tensor, y: Tensor, reduction: str) -> Tensor:
        return functional.binary_cross_entropy_with_logits(x, y.double(), reduction=reduction)

    def on_probabilities(x: Tensor, y: Tensor, reduction: str) -> Tensor:
        if y.is_floating_point():
            # log_softmax would divide by the sum of x, and so change the gradient.
            rows = -(y * x.log()).sum(-1)
            return rows if reduction == "none" else getattr(rows, reduction)()
        return functional.nll_loss(x.log(), y, reduction=reduction)

    def shares(*shape: int) -> Tensor:
        return (grid(*shape) + 1.25) / 4

    def ids(*shape: int) -> Tensor:
        return torch.randint(0, 3, shape)

    def extremes() -> tuple[Tensor, Tensor]:
        logits = torch.tensor([0, 0.5, 9, 12, 20, 40, 3000])
        return torch.cat([logits, -logits]).repeat(2), torch.arange(28) // 14

    softmax = functional.cross_entropy
    write("mse", functional.mse_loss, lambda: (grid(3, 2, size=4), grid(3, 2)))
    write("sigmoid_soft", on_logits, lambda: (grid(3, 2, size=4), shares(3, 2)))
    write("sigmoid_extremes", on_logits, extremes)
    write("softmax_hard", softmax, lambda: (grid(4, 3, size=4), ids(4)))
    write("softmax_extremes", softmax, lambda: (grid(4, 3, size=512), ids(4)))
    write("softmax_soft", softmax, lambda: (grid(4, 3, size=4), shares(4, 3)))
    write("softmax_pixels", softmax, lambda: (grid(2, 3, 2, 2, size=4), ids(2, 2, 2)))
    write("probabilities_hard", on_probabilities, lambda: (shares(4, 3), ids(4)))
    write("probabilities_soft", on_probabilities, lambda: (shares(4, 3), shares(4, 3)))


def write_optimizers(lines: list[str]) -> None:
    """Step k descends factor * sum((w - targets[k])^2) at rates[k]."""

    def write(
        name: str,
        make: Callable[..., torch.optim.Optimizer],
        rates: Sequence[float],
        factor: float = 0.5,
    ) -> None:
        case = Case(lines, name)
        w = case.given("start", grid(6))
        targets = case.given("targets", grid(len(rates), 6, size=2))
        case.given("rates", torch.tensor(rates))
        case.given("factor", torch.tensor(factor))
        optimizer = make([w], lr=rates[0])
        path = []
        for rate, target in zip(rates, targets, strict=True):
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            (factor * ((w - target) ** 2).sum()).backward()
            optimizer.step()
            path.append(w.detach().clone())
        case.put("path", torch.stack(path))

    sgd, adam = torch.optim.SGD, torch.optim.Adam
    schedule = [0.1, 0.1, 0.1, 0.01, 0.01, 0.002, 0.05, 0.05, 0.2, 0.2]
    write("sgd", sgd, [0.1] * 6)
    write("sgd_momentum", partial(sgd, momentum=0.9, weight_decay=0.1), [0.1] * 8)
    write("sgd_schedule", partial(sgd, momentum=0.9, weight_decay=0.01), schedule)
    write("adam", adam, [0.01] * 8)
    write("adam_options", partial(adam, betas=(0.5, 0.9), eps=0.1, weight_decay=0.2), [0.1] * 8)
    write("adam_schedule", adam, schedule)
    write("adam_large", adam, [0.01] * 8, 10.0)
    write("adam_small", adam, [0.01] * 8, 5e-5)
    write("adam_tiny", adam, [0.01] * 8, 5e-6)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    version = torch.__version__
    lines = [f"# Version 1. Written by scripts/pytorch_reference.py with PyTorch {version}."]
    write_modules(lines)
    write_losses(lines)
    write_optimizers(lines)
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
