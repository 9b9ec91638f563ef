#!/usr/bin/env python3
"""Measure cit-tag's estimates: the figures of docs/occlusion.md.

Usage: check_occlusion.py BIN DATA [WEIGHTS]

With WEIGHTS, a detector trained on orchard957's train part, it also prints recall by band.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from check_curation import CORNERS, Dataset

MAX_REAL_ERROR, MIN_RANK_CORRELATION, MAX_RENDERED_ERROR, MAX_OVERLAP_ERROR = 0.09, 0.8, 0.05, 0.02


def judge(name: str, value: float, met: bool) -> bool:
    print(f"{name:<62} {value:6.3f}{'' if met else '  MISSED'}")
    return met


def check_real(dataset: Dataset, table: Path) -> list[bool]:
    dataset.run("tag", "--strict", "--from", table)
    results = []
    for stage in ("ripe", "unripe"):
        agreement = json.loads(dataset.run("tag", "--json", "--class", stage))["agreement"]
        found, name = agreement["occlusion"], f"orchard957, {stage}"
        error, correlation = found["mean_error"], found["rank_correlation"]
        results += [
            judge(f"{name}: mean error on {found['fruit']} fruit", error, error <= MAX_REAL_ERROR),
            judge(f"{name}: rank correlation", correlation, correlation >= MIN_RANK_CORRELATION),
        ]
        judge(f"{name}: bias", found["bias"], True)
        judge(f"{name}: mean error of behind", agreement["behind"]["mean_error"], True)
    return results


def sampled_overlap(boxes: np.ndarray) -> np.ndarray:
    """The share of each box's ellipse that the others cover, on 20,000 points of a spiral."""
    steps = np.arange(20000)
    disc = np.sqrt((steps + 0.5) / len(steps)) * np.exp(1j * steps * np.pi * (3 - 5**0.5))
    middles, radii = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    shares = np.zeros(len(boxes))
    for own in range(len(boxes)):
        near = (abs(middles - middles[own]) < radii + radii[own]).all(axis=1)
        near[own] = False
        points = middles[own] + radii[own] * np.stack([disc.real, disc.imag], axis=1)
        reach = ((points[:, None] - middles[near]) / radii[near]) ** 2
        shares[own] = (reach.sum(axis=2) < 1).any(axis=1).mean()
    return shares


def check_rendered(dataset: Dataset, table: Path) -> list[bool]:
    estimated = [photo["boxes"] for photo in dataset.photos().values() if photo["boxes"]]
    dataset.run("tag", "--strict", "--from", table)
    exact = [box for photo in dataset.photos().values() for box in photo["boxes"]]
    fruit = [box for boxes in estimated for box in boxes]
    truth = np.array([box["occlusion"] for box in exact])
    misses = np.array([box["occlusion"] for box in fruit]) - truth
    behind = np.mean([abs(a["behind"] - b["behind"]) for a, b in zip(fruit, exact, strict=True)])
    corners = [np.array([[box[key] for key in CORNERS] for box in boxes]) for boxes in estimated]
    geometry = np.concatenate([sampled_overlap(boxes) for boxes in corners])
    overlap = abs(geometry - [box["overlap"] for box in fruit]).max()
    error, severe = abs(misses).mean(), misses[truth > 0.6]
    return [
        judge(f"rendered: mean error on {len(fruit)} fruit", error, error <= MAX_RENDERED_ERROR),
        judge(
            f"rendered: bias on the {len(severe)} over 60% hidden",
            severe.mean(),
            abs(severe.mean()) <= MAX_RENDERED_ERROR,
        ),
        judge("rendered: mean error of behind", float(behind), True),
        judge("rendered: largest error of overlap", overlap, overlap <= MAX_OVERLAP_ERROR),
    ]


def import_detections(dataset: Dataset, weights: str, photos: list[Path]) -> None:
    lines = dataset.run("detect", "--weights", weights, "--conf", "0.01", "--json", *photos)
    images, results, classes = [], [], ["ripe", "unripe"]
    for number, photo in enumerate(map(json.loads, lines.splitlines())):
        size = {key: photo[key] for key in ("width", "height")}
        images.append({"id": number, "file_name": Path(photo["path"]).name, **size})
        for box in photo["boxes"]:
            x, y, right, bottom = (box[key] for key in CORNERS)
            found = {"image_id": number, "category_id": classes.index(box["class"])}
            results.append({**found, "bbox": [x, y, right - x, bottom - y], "score": box["score"]})
    categories = [{"id": number, "name": name} for number, name in enumerate(classes)]
    coco, detections = dataset.db.with_name("val.json"), dataset.db.with_name("detector.json")
    coco.write_text(json.dumps({"images": images, "categories": categories, "annotations": []}))
    detections.write_text(json.dumps(results))
    dataset.run("eval", "--detections", detections, "--coco", coco, "--split", "val")


def check_recall(dataset: Dataset, splits: Path, weights: str) -> bool:
    dataset.run("split", "--from", splits)
    val = [
        splits.parent / f"photos/{stem}.jpg" for stem in (splits / "val.txt").read_text().split()
    ]
    import_detections(dataset, weights, val)
    options = ("--run", "detector", "--split", "val", "--by-occlusion", "--json")
    bands = json.loads(dataset.run("report", *options))["bands"]
    known = [band for band in bands if band["by"] == "occlusion" and band["band"] != "unknown"]
    for band in known:
        print(band["band"], band["fruit"], "fruit, recall", band["recall"], band["recall_interval"])
    step = np.diff([band["recall"] for band in known]).max()
    return judge("recall: largest rise from one band to the next", step, step < 0)


def main() -> None:
    tools, orchard = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve() / "orchard957"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        real = Dataset(tools, scratch / "real.db", orchard / "photos")
        results = [check_recall(real, orchard / "splits", weights) for weights in sys.argv[3:]]
        results += check_real(real, orchard / "hidden-shares.csv")
        scenes = scratch / "scenes"
        subprocess.run(
            [tools / "cit", "synth", scenes, "--count", "300", "--seed", "2027"],
            check=True,
            capture_output=True,
        )
        rendered = Dataset(tools, scratch / "rendered.db", scenes)
        results += check_rendered(rendered, scenes / "hidden-shares.csv")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
