"""Compare the picks of `cit-prelabel --next` with random ones, on orchard957 with labels hidden.

The pool is the train part. For each seed both arms start from the same random photos, and in each
round add as many again, with their true labels, and train anew from scratch for the same number of
steps. Val is only scored: it chooses neither picks nor weights.
"""

import random
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from bench.common import ORCHARD, Cit, orchard_photos, run_script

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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pool, self.val = (
            [photo.stem for photo in orchard_photos(part)] for part in ("train", "val")
        )

    def dataset(self, labelled: list[str], hidden: list[str]) -> Cit:
        cit = Cit(Path(tempfile.mkdtemp(dir=self.folder)))
        for stem in labelled + hidden:
            (cit.folder / f"{stem}.jpg").symlink_to(ORCHARD / f"photos/{stem}.jpg")
        for stem in labelled:
            shutil.copy(ORCHARD / f"photos/{stem}.xml", cit.folder)
        cit.run("ingest", ".")
        return cit

    def train(self, stems: list[str], seed: int) -> Result:
        cit = self.dataset(stems + self.val, [])
        parts, weights = cit.folder / "parts.csv", cit.folder / "n.safetensors"
        rows = [f"{stem},train" for stem in stems] + [f"{stem},test" for stem in self.val]
        parts.write_text("\n".join(["photo,split", *rows]))
        cit.run("split", "--from", parts)
        options = f"--size {SIZE} --batch {BATCH} --epochs {PHOTO_PASSES // len(stems)}"
        cit.run("train", "--weights", "none", *options.split(), f"--seed={seed}", "--out", weights)
        scores, photos = cit.json("eval"), cit.photos()
        boxes = sum(len(photos[stem]["boxes"]) for stem in stems)
        return Result(weights, boxes, scores["map50"], scores["map50_95"])

    def pick(self, stems: list[str], weights: Path, count: int, *options: str) -> list[str]:
        cit = self.dataset(stems, sorted(set(self.pool) - set(stems)))
        return picks_of(cit, count, "--weights", weights, *options)

    def true_subsets(self, stems: list[str]) -> dict[str, str]:
        """Those that cit gives the photos once their labels are shown."""
        shown = self.dataset(stems, [])
        shown.run("tag")
        return {stem: photo["subset"] for stem, photo in shown.photos().items()}


def picks_of(cit: Cit, count: int, *options: object) -> list[str]:
    return [Path(pick["path"]).stem for pick in cit.lines("prelabel", f"--next={count}", *options)]


def print_means(results: dict[tuple[int, str], list[Result]]) -> None:
    print("\nphotos  picks   boxes  mAP50 (sd)     mAP50:95 (sd)")
    for (photos, arm), runs in sorted(results.items()):
        scores = "".join(
            f"  {statistics.mean(values):.3f} ({statistics.stdev(values):.3f})"
            for values in ([run.map50 for run in runs], [run.map50_95 for run in runs])
        )
        print(f"{photos:6}  {arm:6} {statistics.mean(run.boxes for run in runs):6.0f}{scores}")


def print_subset_hits(trial: Trial, starts: list[tuple[list[str], Path]]) -> None:
    truth = trial.true_subsets(trial.pool)
    for subset in SUBSETS:
        share = list(truth.values()).count(subset) / len(truth)
        print(f"--subset {subset}: {share:.0%} of the pool; of the picks", end="")
        for stems, weights in starts:
            picks = trial.pick(stems, weights, SUBSET_PICKS, "--subset", subset)
            print(f" {sum(truth[stem] == subset for stem in picks)}/{len(picks)}", end="")
        print(flush=True)


def print_starter_hits(trial: Trial) -> None:
    """The starter model trained on the pool, so it picks from val."""
    truth = trial.true_subsets(trial.val)
    for subset in SUBSETS:
        stems = picks_of(trial.dataset([], trial.val), STARTER_PICKS, "--subset", subset)
        picks = [truth[stem] for stem in stems]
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

    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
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
    run_script(main)
