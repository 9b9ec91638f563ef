"""Times scoring beside hotcoco and faster-coco-eval, then importing and reporting as commands."""

import contextlib
import io
import time
from pathlib import Path
from typing import Any

import faster_coco_eval
import hotcoco
import numpy as np

from bench.boxes import coco_truth
from bench.common import (
    ORCHARD,
    PROGRAMS,
    Cit,
    Json,
    execute,
    run_script,
    scratch,
)
from bench.photos import make_set

CATEGORIES = [{"id": 1, "name": "ripe"}, {"id": 2, "name": "unripe"}]
PHOTOS, DETECTIONS_A_PHOTO = 8000, 100
REPEATS = 3


def write_coco(cit: Cit) -> tuple[Json, list[Json]]:
    """The labels, and made-up detections: three near each fruit, and the rest anywhere."""
    photos = cit.lines("list")
    images = [{"id": i + 1, "file_name": Path(p["path"]).name} for i, p in enumerate(photos)]
    truth = coco_truth(photos, images, CATEGORIES)
    fruit: list[list[list[float]]] = [[] for _ in photos]
    for one in truth["annotations"]:
        fruit[one["image_id"] - 1].append([*one["bbox"], one["category_id"]])
    chance = np.random.default_rng(1)
    found: list[Json] = []
    for index, photo in enumerate(photos):
        side = min(photo["width"], photo["height"])
        rows = chance.uniform(0.05, [1, 1, 0.2, 0.2, 1], (DETECTIONS_A_PHOTO, 5)) * side
        rows[:, 4] = chance.integers(1, 3, DETECTIONS_A_PHOTO)
        near = np.array(fruit[index] * 3, dtype=float).reshape(-1, 5)[:DETECTIONS_A_PHOTO]
        near[:, :4] += near[:, [2, 3, 2, 3]] * chance.normal(0, 0.1, (len(near), 4))
        rows[: len(near)] = near
        scores = chance.uniform(0, 0.5, DETECTIONS_A_PHOTO)
        scores[: len(fruit[index])] *= 2
        found += [
            {"image_id": index + 1, "category_id": int(row[4]), "bbox": row[:4], "score": score}
            for row, score in zip(rows.round(2).tolist(), scores.round(5).tolist(), strict=True)
        ]
    cit.write_json("truth.json", truth)
    cit.write_json("found.json", found)
    return truth, found


def time_ours(folder: Path, truth: Json, found: list[Json]) -> tuple[float, float]:
    for name, items in (("truths", truth["annotations"]), ("detections", found)):
        rows = np.array(
            [
                [i["image_id"] - 1, i["category_id"] - 1, *i["bbox"], i.get("score", 0)]
                for i in items
            ],
            dtype=float,
        )
        rows[:, 4:6] += rows[:, 2:4]
        rows.tofile(folder / name)
    command = [
        PROGRAMS / "score_speed",
        "truths",
        "detections",
        len(truth["images"]),
        len(CATEGORIES),
    ]
    runs = [execute(*command, cwd=folder).stdout.split() for _ in range(REPEATS)]
    return min((float(seconds), float(score)) for seconds, score in runs)


def time_peer(coco: Any, evaluator: Any, folder: Path, repeats: int) -> tuple[float, float]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = coco(str(folder / "truth.json"))
        found = truth.loadRes(str(folder / "found.json"))
        seconds = []
        for _ in range(repeats):
            result = evaluator(truth, found, "bbox")
            result.params.maxDets = [DETECTIONS_A_PHOTO]
            start = time.perf_counter()
            result.evaluate()
            result.accumulate()
            seconds.append(time.perf_counter() - start)
    precision = np.array(result.eval["precision"])[:, :, :, 0]
    return min(seconds), float(precision[precision > -1].mean())


def time_commands(cit: Cit, photos: int) -> None:
    print(f"{photos} photos")
    cit.timed("eval --detections", "eval", "--detections", "found.json", "--coco", "truth.json")
    cit.run("tag")  # once for each photo, and tag.py times it
    for command in ("report --by-occlusion", "report --by-occlusion --html report.html"):
        cit.timed(command, *command.split())


def main() -> None:
    with scratch(ORCHARD / "photos") as cit:
        write_coco(cit)
        time_commands(cit, 957)
    with scratch() as cit:
        cit.run("ingest", make_set("small"))  # copies would be scored only once
        truth, found = write_coco(cit)
        time_commands(cit, PHOTOS)
        faster = faster_coco_eval
        results = {
            "cit": time_ours(cit.folder, truth, found),
            "hotcoco": time_peer(hotcoco.COCO, hotcoco.COCOeval, cit.folder, REPEATS),
            "faster-coco-eval": time_peer(faster.COCO, faster.COCOeval_faster, cit.folder, 1),
        }
    print(f"Scoring {PHOTOS} photos with {DETECTIONS_A_PHOTO} detections each, already loaded:")
    for tool, (seconds, score) in results.items():
        ratio = seconds / results["cit"][0]
        print(f"  {tool:17} {seconds:7.3f} s  {ratio:5.1f}x cit's time  mAP50:95 {score:.6f}")


if __name__ == "__main__":
    run_script(main)
