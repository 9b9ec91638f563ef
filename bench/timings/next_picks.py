"""Compares ways to pick the first photos to label, for the same number of boxes corrected.

For each seed, each method picks from the same random part of a set's train photos, with their
labels hidden. The starter is trained on the picks' true labels, and scored on val.

An argument gives the number of seeds. Results are kept in BUILD/next-picks, so a run can go on.
"""

import json
import random
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image, ImageOps
from scipy import stats
from scipy.cluster.vq import kmeans2

from bench.boxes import corners_of, overlaps
from bench.common import BUILD, Json, run_script, scratch
from bench.corrections import (
    SIZES,
    by_stem,
    corrections,
    link,
    photos_of,
    train_briefly,
    with_labels,
)

POOL, MOST_PICKS, STEPS = 48, 24, 120
BUDGET_PHOTOS = 10  # the budget is the corrections that so many average photos need
FEATURE_INPUT = (320, 320)
STARTER_THRESHOLD = 0.2

Pool = dict[Path, Json]  # for each photo, what run_starter() found
Picks = Iterator[list[Path]]  # a method's picks for 1 photo, then for 2, and so on


def kept(name: str, compute: Callable[[], Json]) -> Json:
    file = BUILD / "next-picks" / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(compute()))
    return json.loads(file.read_text())


def pooled_features(photos: list[Path]) -> list[list[float]]:
    """The mean of the last map of the starter's backbone."""
    with scratch() as cit:
        size = "x".join(map(str, FEATURE_INPUT))
        cit.run("export", "--format", "onnx", "--raw", "--size", size, "--out", "starter.onnx")
        model = onnx.load(cit.folder / "starter.onnx")
    last = next(n.input[0] for n in model.graph.node if "neck.sppf.in.conv.weight" in n.input)
    model.graph.output.append(onnx.ValueInfoProto(name=last))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    features = []
    for photo in photos:
        pixels = np.asarray(Image.open(photo).convert("RGB").resize(FEATURE_INPUT), np.float32)
        (maps,) = session.run([last], {"images": pixels.transpose(2, 0, 1)[None] / 255})
        features.append(maps[0].mean((1, 2)).tolist())
    return features


def doubt(found: list[Json]) -> float:
    """As in cit 0.1: a box counts 1 at the threshold, and less the further its score is from it."""
    weights = np.interp([box["score"] for box in found], [0, STARTER_THRESHOLD, 1], [0, 1, 0])
    return weights.sum() / np.sqrt(1 + len(found))


def disagreement(plain: list[Json], mirrored: list[Json], width: int) -> float:
    """After CALD: the fraction of the scores that the other view does not bear out."""
    if not plain or not mirrored:
        return float(bool(plain or mirrored))
    scores = [np.array([box["score"] for box in view]) for view in (plain, mirrored)]
    back = corners_of(mirrored)[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
    iou = np.array([overlaps(box, back) for box in corners_of(plain)])
    agreement = iou * np.minimum.outer(*scores)
    return 1 - (agreement.max(0).sum() + agreement.max(1).sum()) / sum(map(sum, scores))


def run_starter(photos: list[Path]) -> Json:
    with scratch() as cit:
        cit.run("ingest", link(with_labels(photos), cit.folder / "labelled"))
        truth = by_stem(cit.lines("list"))
    with scratch() as cit:
        prelabels = by_stem(cit.lines("prelabel", link(photos, cit.folder / "plain")))
        (cit.folder / "mirrored").mkdir()
        for photo in photos:
            image = ImageOps.mirror(Image.open(photo).convert("RGB"))
            image.save(cit.folder / f"mirrored/{photo.stem}.png", compress_level=0)
        plain, mirrored = (
            by_stem(cit.lines("detect", view, "--conf", STARTER_THRESHOLD / 4))
            for view in ("plain", "mirrored")
        )
    return {
        photo.stem: {
            "corrections": sum(corrections(prelabels[photo.stem], truth[photo.stem])),
            "features": features,
            "doubt": doubt(plain[photo.stem]),
            "disagreement": disagreement(
                plain[photo.stem], mirrored[photo.stem], Image.open(photo).width
            ),
        }
        for photo, features in zip(photos, pooled_features(photos), strict=True)
    }


def at_random(pool: Pool, seed: int) -> Picks:
    with scratch() as cit:
        folder = link(pool, cit.folder / "pool")
        picks = by_stem(cit.lines("prelabel", folder, "--next", MOST_PICKS, "--seed", seed))
    named = {photo.stem: photo for photo in pool}
    return ([named[stem] for stem in list(picks)[:n]] for n in range(1, len(picks) + 1))


def central_photos(pool: Pool, seed: int) -> Picks:
    photos, features = list(pool), stats.zscore([facts["features"] for facts in pool.values()])
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    for count in range(1, MOST_PICKS + 1):
        centres, _ = kmeans2(features, count, iter=30, minit="++", seed=seed)
        nearest = np.linalg.norm(features[:, None] - centres, axis=2).argmin(0)
        yield [photos[i] for i in sorted(set(nearest))]


def highest(key: str, pool: Pool, _seed: int) -> Picks:
    photos = sorted(pool, key=lambda photo: -pool[photo][key])
    return (photos[:n] for n in range(1, MOST_PICKS + 1))


METHODS: dict[str, Callable[[Pool, int], Picks]] = {
    "random": at_random,
    "doubt": partial(highest, "doubt"),
    "k-means": central_photos,
    "mirror": partial(highest, "disagreement"),
}


def cost(pool: Pool, photos: list[Path]) -> int:
    return sum(pool[photo]["corrections"] for photo in photos)


def trial(name: str, method: str, seed: int) -> Json:
    train = photos_of(name, "train")
    found = kept(name, lambda: run_starter(train))
    pool = {photo: found[photo.stem] for photo in random.Random(seed).sample(train, POOL)}
    budget = BUDGET_PHOTOS * cost(pool, list(pool)) / POOL
    picks = min(METHODS[method](pool, seed), key=lambda photos: abs(cost(pool, photos) - budget))
    with scratch() as cit:
        scores = train_briefly(cit, name, picks, STEPS, seed)
    return {
        "photos": len(picks),
        "corrections": cost(pool, picks),
        "mAP50": 100 * scores["map50"],
        "mAP50:95": 100 * scores["map50_95"],
    }


def show(name: str, rounds: list[dict[str, Json]]) -> None:
    """Means, and the paired difference from random with its 95% interval."""
    for method in METHODS:
        line = f"{name:15} {method:8}"
        for key in rounds[0][method]:
            line += f"  {key} {statistics.mean(each[method][key] for each in rounds):5.1f}"
            gains = [each[method][key] - each["random"][key] for each in rounds]
            if key.startswith("mAP") and method != "random":
                margin = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
                line += f" ({statistics.mean(gains):+.1f} ± {margin:.1f})"
        print(line, flush=True)


def main(seeds: str = "5") -> None:
    every = []
    for name in SIZES:
        rounds = [
            {way: kept(f"{name}-{way}-{seed}", partial(trial, name, way, seed)) for way in METHODS}
            for seed in range(int(seeds))
        ]
        show(name, rounds)
        every += rounds
    show("all", every)


if __name__ == "__main__":
    run_script(main)
