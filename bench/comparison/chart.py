"""Each system's time on each workload, as a PNG."""

import math
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from .measurement import HPMPC, LINKS, MP_SPDZ, SPU, TERCET, TERCET_DIRECT, Comparison

# Colours and marks that tell the systems apart without colour vision too.
STYLES = {
    TERCET: ("#0072B2", "o"),
    TERCET_DIRECT: ("#56B4E9", "P"),
    HPMPC: ("#009E73", "^"),
    MP_SPDZ: ("#E69F00", "s"),
    SPU: ("#CC79A7", "D"),
}


def draw(comparisons: list[Comparison], path: Path) -> None:
    shown = [each for each in comparisons if each.measurements.keys() - LINKS] or comparisons
    figure = Figure(figsize=(7.5, 1.2 + 0.32 * len(shown)), dpi=120, layout="constrained")
    axes = figure.subplots()
    for system, (colour, mark) in STYLES.items():
        runs = {
            row: x.measurements[system] for row, x in enumerate(shown) if system in x.measurements
        }
        if not runs:
            continue
        axes.errorbar(
            [run.seconds for run in runs.values()],
            list(runs),
            xerr=[
                [run.seconds - run.fastest for run in runs.values()],
                [run.slowest - run.seconds for run in runs.values()],
            ],
            fmt=mark,
            color=colour,
            label=system,
            zorder=4 if system in LINKS else 3,
        )
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = axes.get_xlim()
    axes.set_xlim(10 ** math.floor(math.log10(low)), max(high, 10 ** math.ceil(math.log10(low))))
    axes.set_xlabel("Seconds: median, and fastest to slowest. Further left is faster.")
    axes.set_yticks(range(len(shown)), [each.workload for each in shown], family="monospace")
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.grid(color="0.9")
    axes.spines[:].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(STYLES), frameon=False)
    figure.savefig(path, format="png")
