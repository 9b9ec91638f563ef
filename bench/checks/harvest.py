"""Checks how often cit-count's 95% interval covers the true harvest of a simulated orchard.

Arguments: `chosen-on` or `held-out` (the default), and the orchards of each kind (4000). The
method was chosen on the first set alone. No orchard follows the model that cit fits: the fruit
are drawn first, and the camera then sees a part of them.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.common import PROGRAMS, Cit, Json, check, run_script, scratch

FOLLOWED_UP = 200  # orchards of each kind that get the further hand counts that cit asks for


class Kind(NamedTuple):
    hand_counts: int = 15
    blocks: int = 1
    trees: int = 100  # in a block
    load: float = 200  # a tree's mean fruit
    spread: float = 0.4  # of the loads, over their mean
    loads: str = "lognormal"  # or gamma, or biennial: a third of the trees rest
    seen: float = 0.45  # of a tree's fruit
    noise: float = 0.12  # of that fraction from tree to tree, over its mean
    crowding: float = 0  # the fraction seen falls as this power of the load
    false_fruit: float = 0  # a tree's mean, such as those of the row behind
    miscount: float = 0  # of a hand count, over the count
    block_spread: float = 0  # of the logarithm of the fraction seen; twice that for the load
    row: int = 0  # trees in a row's video; the hand-counted trees are then filmed apart
    filmed: int = 0  # trees or rows of a block, if not all
    by_load: bool = False  # hand counts are spread from light to heavy, and not drawn by lot


SETS = {
    "chosen-on": {
        "plain": Kind(),
        "few hand counts": Kind(hand_counts=7),
        "skewed": Kind(spread=0.9, noise=0.15),
        "skewed, crowded": Kind(spread=0.9, noise=0.15, crowding=0.2),
        "counting noise only": Kind(spread=0.6, noise=0.02),
        "weak relation": Kind(load=60, spread=0.3, noise=0.25),
        "3 blocks": Kind(blocks=3, trees=40, block_spread=0.2, crowding=0.1),
        "6 blocks": Kind(18, blocks=6, trees=20, spread=0.5, noise=0.15, block_spread=0.25),
        "many hand counts": Kind(60, blocks=3, trees=50, spread=0.7, block_spread=0.3),
        "rows": Kind(trees=400, row=40),
        "a sample filmed": Kind(trees=1000, filmed=50),
    },
    "held-out": {
        "apples": Kind(trees=80, load=150, spread=0.35, loads="gamma", seen=0.6, false_fruit=8),
        "8 hand counts": Kind(8, trees=60, spread=0.5, loads="gamma", noise=0.1, miscount=0.03),
        "mangoes": Kind(20, load=120, spread=0.75, seen=0.4, noise=0.18, crowding=0.12),
        "biennial": Kind(trees=90, load=300, spread=0.3, loads="biennial", false_fruit=5),
        "citrus": Kind(12, trees=70, load=900, seen=0.25, noise=0.2, crowding=0.15, by_load=True),
        "palms": Kind(25, load=10, loads="gamma", seen=0.75, noise=0.1, false_fruit=1),
        "2 blocks, half counted": Kind(40, 2, 40, spread=0.6, loads="gamma", block_spread=0.3),
        "4 blocks": Kind(16, 4, 25, spread=0.45, noise=0.14, crowding=0.1, block_spread=0.3),
        "rows of 2 blocks": Kind(15, 2, 600, loads="gamma", block_spread=0.15, row=50),
        "5 rows of 30 filmed": Kind(trees=900, load=100, spread=0.5, row=30, filmed=5),
        "40 trees of 2000 filmed": Kind(12, trees=2000, spread=0.55, loads="gamma", filmed=40),
    },
}


class Orchard:
    """Arrays by block, then tree."""

    def __init__(self, kind: Kind, rng: np.random.Generator) -> None:
        self.kind, self.rng = kind, rng
        size = (kind.blocks, kind.trees)
        if kind.loads == "lognormal":
            relative = self.factors(np.sqrt(np.log1p(kind.spread**2)), size)
        else:
            relative = rng.gamma(kind.spread**-2, kind.spread**2, size)
        if kind.loads == "biennial":
            relative *= np.where(rng.random(size) < 1 / 3, 0.08, 1)
        if kind.row:
            relative *= self.factors(0.15, (kind.blocks, kind.trees // kind.row)).repeat(
                kind.row, 1
            )
        by_block = (kind.blocks, 1)
        self.fruit = rng.poisson(
            kind.load * self.factors(2 * kind.block_spread, by_block) * relative
        )
        seen = (
            kind.seen * self.factors(kind.block_spread, by_block) * self.factors(kind.noise, size)
        )
        self.seen = np.minimum(seen * np.maximum(relative, 0.05) ** -kind.crowding, 1)
        self.camera, self.camera_apart = self.film(), self.film()
        self.hand = np.rint(self.fruit * self.factors(kind.miscount, size)).astype(int)
        units = kind.trees // (kind.row or 1)
        self.filmed = np.sort(rng.permutation(units)[: kind.filmed or units])
        self.order = [self.counting_order(block) for block in range(kind.blocks)]

    def factors(self, sigma: float, size: tuple[int, int]) -> np.ndarray:
        return self.rng.lognormal(-(sigma**2) / 2, sigma, size)

    def film(self) -> np.ndarray:
        false = self.rng.poisson(self.kind.false_fruit, self.fruit.shape)
        return self.rng.binomial(self.fruit, self.seen) + false

    def counting_order(self, block: int) -> np.ndarray:
        kind = self.kind
        order = self.rng.permutation(kind.trees if kind.row else self.filmed)
        if not kind.by_load:
            return order
        ranked = order[np.argsort(self.camera[block, order], kind="stable")]
        first = [self.rng.choice(part) for part in np.array_split(ranked, kind.hand_counts)]
        return np.concatenate([first, order[~np.isin(order, first)]])

    def write(self, folder: Path, hand_counts: int) -> None:
        kind, sheet = self.kind, ["block,tree,hand count"]
        counts: dict[str, int] = {}
        for block in range(kind.blocks):
            if kind.row:
                rows = self.camera[block].reshape(-1, kind.row).sum(1)
                counts |= {f"block{block}/row{i}.mp4": rows[i] for i in self.filmed}
            else:
                counts |= {f"block{block}/tree{i}.mp4": self.camera[block, i] for i in self.filmed}
            for i in self.order[block][: len(range(block, hand_counts, kind.blocks))]:
                sheet.append(f"{block},{i},{self.hand[block, i]}")
                counts.setdefault(f"block{block}/tree{i}.mp4", self.camera_apart[block, i])
        lines = (
            f'{{"path": "{path}", "fruit": {fruit}, "by_class": {{"fruit": {fruit}}}}}\n'
            for path, fruit in counts.items()
        )
        (folder / "counts.json").write_text("".join(lines))
        (folder / "hand.csv").write_text("\n".join(sheet))


class Estimator:
    """cit-count's own code, in one process."""

    def __init__(self, cit: Cit, process: subprocess.Popen[str]) -> None:
        self.cit, self.process = cit, process

    def harvest(self, orchard: Orchard, hand_counts: int) -> Json | None:
        """None where the hand counts are refused as unrelated, or as unlike the rows."""
        kind = orchard.kind
        orchard.write(self.cit.folder, hand_counts)
        assert self.process.stdin and self.process.stdout
        words = ("counts.json", "hand.csv", kind.row, kind.trees if kind.filmed else 0)
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if isinstance(answer, str) and not re.search("do not rise|not filmed alike", answer):
            raise SystemExit(answer)
        return None if isinstance(answer, str) else answer

    def by_the_command(self, kind: Kind) -> Json:
        """The last orchard again."""
        options = ["--trees-per-row", kind.row] * bool(kind.row)
        options += ["--trees", kind.trees] * bool(kind.filmed)
        lines = self.cit.lines("count", "counts.json", "--hand-counts", "hand.csv", *options)
        return lines[-1]["harvest"]


def covers(harvest: Json, truth: float) -> bool:
    return harvest["harvest_fruit_low"] <= truth <= harvest["harvest_fruit_high"]


def width(harvest: Json) -> float:
    return harvest["harvest_fruit_high"] - harvest["harvest_fruit_low"]


def check_kind(estimator: Estimator, name: str, kind: Kind, orchards: int) -> None:
    rng = np.random.default_rng(list(name.encode()))
    wholes: list[bool] = []
    blocks: list[bool] = []
    errors, reaches, narrowings, agrees = [], [], [], True
    for _ in range(orchards):
        orchard = Orchard(kind, rng)
        harvest = estimator.harvest(orchard, kind.hand_counts)
        if not harvest:
            continue
        if not wholes:
            agrees = estimator.by_the_command(kind) == harvest
        truth = orchard.fruit.sum()
        wholes.append(covers(harvest, truth))
        blocks += map(covers, harvest["blocks"], orchard.fruit.sum(1))
        errors.append(abs(harvest["harvest_fruit"] / truth - 1))
        reaches.append(width(harvest) / 2 / truth)
        if len(wholes) <= FOLLOWED_UP and harvest["more_to_halve"]:
            later = estimator.harvest(orchard, kind.hand_counts + harvest["more_to_halve"])
            narrowings += [width(later) / width(harvest)] if later else []
    whole, block = np.mean(wholes), np.mean(blocks)
    narrowing = f"{np.median(narrowings):.2f}" if narrowings else "-"
    check(
        agrees and 0.93 <= whole <= 0.97 and 0.93 <= block <= 0.97,
        f"{name:24} {1 - len(wholes) / orchards:7.1%} {whole:7.1%} {block:7.1%}"
        f" {np.mean(errors):7.1%} {np.median(reaches):7.1%} {narrowing:>8}",
    )


def check_unrelated(estimator: Estimator, orchards: int) -> None:
    rng, refused = np.random.default_rng(0), 0
    for _ in range(orchards):
        orchard = Orchard(Kind(trees=20), rng)
        orchard.hand = rng.permuted(orchard.hand, axis=1)
        refused += estimator.harvest(orchard, 15) is None
    check(refused >= 0.95 * orchards, f"shuffled hand counts: {refused / orchards:.1%} refused")


def main(which: str = "held-out", orchards: str = "4000") -> None:
    print("Covered: the whole, and each block. Narrowed: the width after the advised hand counts.")
    print(f"{'':29} refused   whole  blocks   error   reach narrowed")
    pipe = subprocess.PIPE
    with (
        scratch() as cit,
        subprocess.Popen(
            PROGRAMS / "harvests", stdin=pipe, stdout=pipe, text=True, cwd=cit.folder
        ) as process,
    ):
        estimator = Estimator(cit, process)
        for name, kind in SETS[which].items():
            check_kind(estimator, name, kind, int(orchards))
        check_unrelated(estimator, int(orchards))


if __name__ == "__main__":
    run_script(main)
