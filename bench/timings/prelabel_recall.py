"""Compares thresholds for a trained model's pre-labels, as fractions of its own threshold.

The starter is trained on each half of a set's train photos, and pre-labels the other half.
"""

from pathlib import Path

import numpy as np

from bench.common import run_script, scratch
from bench.corrections import SIZES, by_stem, corrections, link, photos_of, train_briefly

FRACTIONS, STEPS = (1, 0.8, 0.7, 0.6, 0.5, 0.4, 0.25), 240


def count(name: str, taught: list[Path], rest: list[Path]) -> np.ndarray:
    """For each fraction: the boxes deleted, the boxes drawn, and the fruit."""
    with scratch(rest[0].parent) as cit:
        truth = by_stem(cit.lines("list"))
    with scratch() as cit:
        own = train_briefly(cit, name, taught, STEPS, seed=0)["threshold"]
        folder = link(rest, cit.folder / "new")
        found = by_stem(cit.lines("prelabel", folder, "--conf", max(min(FRACTIONS) * own, 0.01)))
    rows = [
        [(*corrections(found[stem], truth[stem], part * own), len(truth[stem])) for stem in found]
        for part in FRACTIONS
    ]
    return np.sum(rows, axis=1)


def show(name: str, counts: np.ndarray) -> None:
    for fraction, (deleted, drawn, fruit) in zip(FRACTIONS, counts, strict=True):
        hits = fruit - drawn
        print(
            f"{name:15} {fraction:4}  of {fruit} fruit, draw {drawn:3} and delete {deleted:4}"
            f"  recall {hits / fruit:.3f}  precision {hits / (hits + deleted):.3f}"
            f"  F2 {5 * hits / (5 * hits + 4 * drawn + deleted):.3f}",
            flush=True,
        )


def main() -> None:
    every = []
    for name in SIZES:
        photos = photos_of(name, "train")
        first, second = photos[:30], photos[30:]
        every.append(count(name, first, second) + count(name, second, first))
        show(name, every[-1])
    show("all", np.sum(every, axis=0))


if __name__ == "__main__":
    run_script(main)
