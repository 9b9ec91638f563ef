#!/usr/bin/env python3
"""Compare the picks of `cit-prelabel --next` with random ones, on orchard957 with labels hidden.

Usage: next_picks.py BIN DATA

The pool is the train part. For each seed both arms start from the same random photos, and in each
round add as many again, with their true labels, and train anew from scratch for the same number of
steps. Val is only scored: it chooses neither picks nor weights.
"""

import json
import random
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from check_curation import Dataset

# So few that photos, not steps, limit so short a training.
SEEDS, ROUNDS, PHOTOS_A_ROUND = (0, 1, 2), 1, 15
SIZE, BATCH, PHOTO_PASSES = 192, 8, 4800
SUBSETS, SUBSET_PICKS, STARTER_PICKS = ("severe-occlusion", "severe-overlap"), 40, 20


class Result(NamedTuple):
    weights: Path
    boxes: int
    map50: float
    map50_95: float


class Trial:
    def __init__(self, tools: Path, data: Path, scratch: Path) -> None:
        self.tools, self.photos, self.scratch = tools, data / "photos", scratch
        self.pool, self.val = (
            (data / f"splits/{part}.txt").read_text().split() for part in ("train", "val")
        )

    def dataset(self, labelled: list[str], hidden: list[str]) -> Dataset:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for stem in labelled + hidden:
            (folder / f"{stem}.jpg").symlink_to(self.photos / f"{stem}.jpg")
        for stem in labelled:
            shutil.copy(self.photos / f"{stem}.xml", folder)
        return Dataset(self.tools, folder / "cit.db", folder)

    def train(self, stems: list[str], seed: int) -> Result:
        dataset = self.dataset(stems + self.val, [])
        parts, weights = dataset.db.with_name("parts.csv"), dataset.db.with_name("n.safetensors")
        rows = [f"{stem},train" for stem in stems] + [f"{stem},test" for stem in self.val]
        parts.write_text("\n".join(["photo,split", *rows]))
        dataset.run("split", "--from", parts)
        options = f"--size {SIZE} --batch {BATCH} --epochs {PHOTO_PASSES // len(stems)}"
        dataset.run(
            "train", "--weights", "none", *options.split(), f"--seed={seed}", "--out", weights
        )
        scores = json.loads(dataset.run("eval", "--json"))
        photos = dataset.photos()
        boxes = sum(len(photos[stem]["boxes"]) for stem in stems)
        return Result(weights, boxes, scores["map50"], scores["map50_95"])

    def rest(self, stems: list[str]) -> list[str]:
        return sorted(set(self.pool) - set(stems))

    def pick(self, stems: list[str], weights: Path, count: int, *options: str) -> list[str]:
        lines = self.dataset(stems, self.rest(stems)).run(
            "prelabel", f"--next={count}", "--weights", weights, "--json", *options
        )
        return [Path(json.loads(line)["path"]).stem for line in lines.splitlines()]


def print_means(results: dict[tuple[int, str], list[Result]]) -> None:
    print("\nphotos  picks   boxes  mAP50 (sd)     mAP50:95 (sd)")
    for (photos, arm), runs in sorted(results.items()):
        scores = "".join(
            f"  {statistics.mean(values):.3f} ({statistics.stdev(values):.3f})"
            for values in ([run.map50 for run in runs], [run.map50_95 for run in runs])
        )
        print(f"{photos:6}  {arm:6} {statistics.mean(run.boxes for run in runs):6.0f}{scores}")


def print_subset_hits(trial: Trial, starts: list[tuple[list[str], Path]]) -> None:
    """A photo's true subset is the one that cit gives it once its labels are shown."""
    shown = trial.dataset(trial.pool, [])
    shown.run("tag")
    truth = {stem: photo["subset"] for stem, photo in shown.photos().items()}
    for subset in SUBSETS:
        share = list(truth.values()).count(subset) / len(truth)
        print(f"--subset {subset}: {share:.0%} of the pool; of the picks", end="")
        for stems, weights in starts:
            picks = trial.pick(stems, weights, SUBSET_PICKS, "--subset", subset)
            print(f" {sum(truth[stem] == subset for stem in picks)}/{len(picks)}", end="")
        print(flush=True)


def print_starter_hits(trial: Trial) -> None:
    """The starter model trained on the pool, so it picks from val."""
    shown = trial.dataset(trial.val, [])
    shown.run("tag")
    truth = {stem: photo["subset"] for stem, photo in shown.photos().items()}
    for subset in SUBSETS:
        lines = trial.dataset([], trial.val).run(
            "prelabel", f"--next={STARTER_PICKS}", "--subset", subset, "--json"
        )
        picks = [truth[Path(json.loads(line)["path"]).stem] for line in lines.splitlines()]
        print(
            f"starter, --subset {subset}: {list(truth.values()).count(subset)}/{len(truth)} of val;"
            f" {picks.count(subset)}/{len(picks)} of the picks",
            flush=True,
        )


def main() -> None:
    results: dict[tuple[int, str], list[Result]] = defaultdict(list)
    starts = []

    def measure(stems: list[str], seed: int, arm: str) -> Path:
        result = trial.train(stems, seed)
        results[len(stems), arm].append(result)
        print(
            f"seed {seed}  {len(stems):3} photos  {arm:6} {result.boxes:5} boxes"
            f"  mAP50 {result.map50:.3f}  mAP50:95 {result.map50_95:.3f}",
            flush=True,
        )
        return result.weights

    with tempfile.TemporaryDirectory() as scratch:
        tools, data = (Path(argument).resolve() for argument in sys.argv[1:3])
        trial = Trial(tools, data / "orchard957", Path(scratch))
        for seed in SEEDS:
            shuffled = random.Random(seed).sample(trial.pool, len(trial.pool))
            picked = shuffled[:PHOTOS_A_ROUND]
            weights = measure(picked, seed, "start")
            starts.append((picked, weights))
            for _ in range(ROUNDS):
                picked = picked + trial.pick(picked, weights, PHOTOS_A_ROUND)
                weights = measure(picked, seed, "next")
                measure(shuffled[: len(picked)], seed, "random")
        print_means(results)
        print_subset_hits(trial, starts)
        print_starter_hits(trial)


if __name__ == "__main__":
    main()
