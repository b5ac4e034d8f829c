"""Draws the curves that fashion_mnist printed: plot.py PICTURE RUN.csv..."""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure


def main(picture: str, runs: list[Path]) -> None:
    figure = Figure(figsize=(4.2 * len(runs), 3.2), layout="tight")
    for position, run in enumerate(runs, start=1):
        with run.open(newline="") as file:
            rows = list(csv.DictReader(file))
        axes = figure.add_subplot(1, len(runs), position)
        epochs = [float(row["epoch"]) for row in rows]
        for column, style in (("private", "o-"), ("cleartext", "x--")):
            accuracy = [100 * float(row[column]) for row in rows]
            axes.plot(epochs, accuracy, style, label=f"{column}: {accuracy[-1]:.2f}%")
        axes.set(title=run.stem, xlabel="epoch", ylabel="test accuracy (%)")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], [Path(name) for name in sys.argv[2:]])
