"""Times scoring beside hotcoco and faster-coco-eval, then importing and reporting as commands.

Usage: scoring.py BUILD_FOLDER DATA_FOLDER
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import faster_coco_eval
import hotcoco
import numpy as np
from check_scores import Cit, Json, coco_truth

CATEGORIES = [{"id": 1, "name": "ripe"}, {"id": 2, "name": "unripe"}]
DETECTIONS_A_PHOTO = 100
REPEATS = 3


def write_coco(cit: Cit) -> tuple[Json, list[Json]]:
    """The labels, and made-up detections: three near each fruit, and the rest anywhere."""
    photos = cit.photos()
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
    (cit.folder / "truth.json").write_text(json.dumps(truth))
    (cit.folder / "found.json").write_text(json.dumps(found))
    return truth, found


def repeat_photos(source: Path, folder: Path, count: int) -> None:
    folder.mkdir()
    photos = sorted(source.glob("*.jpg"))
    for index in range(count):
        photo = photos[index % len(photos)]
        for suffix in (".jpg", ".xml"):
            (folder / f"{index}{suffix}").symlink_to(photo.with_suffix(suffix))


def time_ours(program: Path, folder: Path, truth: Json, found: list[Json]) -> tuple[float, float]:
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
    counts = [str(len(truth["images"])), str(len(CATEGORIES))]
    command = [str(program), str(folder / "truths"), str(folder / "detections"), *counts]
    runs = [subprocess.check_output(command).split() for _ in range(REPEATS)]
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


def time_command(cit: Cit, title: str, *words: str) -> None:
    # A child of this process would count the memory that it has before it becomes cit.
    command = ["time", "-f", "%e %M", str(cit.program), *words]
    done = subprocess.run(command, cwd=cit.folder, capture_output=True, text=True, check=True)
    seconds, kilobytes = done.stderr.split()[-2:]
    print(f"{title}: {seconds} s, {int(kilobytes) / 1024:.0f} MB")


def time_commands(cit: Cit, photos: int) -> None:
    files = ["--detections", "found.json", "--coco", "truth.json"]
    time_command(cit, f"cit-eval --detections, {photos} photos", "eval", *files)
    cit.run("tag")  # once for each photo, and bench/tag_speed.py times it
    for words in (["--by-occlusion"], ["--by-occlusion", "--html", "report.html"]):
        time_command(cit, f"cit-report {' '.join(words)}, {photos} photos", "report", *words)


def main() -> None:
    build, data = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    os.environ.pop("CIT_DB", None)
    with tempfile.TemporaryDirectory() as name:
        cit = Cit(build / "bin", Path(name))
        cit.run("ingest", data / "orchard957/photos")
        write_coco(cit)
        time_commands(cit, 957)
    with tempfile.TemporaryDirectory() as name:
        cit = Cit(build / "bin", Path(name))
        repeat_photos(data / "orchard957/photos", cit.folder / "photos", 8000)
        cit.run("ingest", "photos")
        truth, found = write_coco(cit)
        time_commands(cit, 8000)
        faster = faster_coco_eval
        results = {
            "cit": time_ours(build / "bench/score_speed", cit.folder, truth, found),
            "hotcoco": time_peer(hotcoco.COCO, hotcoco.COCOeval, cit.folder, REPEATS),
            "faster-coco-eval": time_peer(faster.COCO, faster.COCOeval_faster, cit.folder, 1),
        }
    print(f"Scoring 8000 photos with {DETECTIONS_A_PHOTO} detections each, already loaded:")
    for tool, (seconds, score) in results.items():
        ratio = seconds / results["cit"][0]
        print(f"  {tool:17} {seconds:7.3f} s  {ratio:5.1f}x cit's time  mAP50:95 {score:.6f}")


if __name__ == "__main__":
    main()
