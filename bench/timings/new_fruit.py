"""Scores cit on three small jobs with a new fruit, beside a COCO-pretrained YOLO's detections.

Arguments: any of `starter` (with no training), `all` and `half` (of the training labels).
Training has no options and one thread, and its time is CPU time.
"""

import os
import resource
import statistics
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.boxes import coco_result, corners_of
from bench.common import DATA, Cit, Json, run_script, scratch

SETS = [DATA / "new-fruit" / name for name in ("pear", "trellis-apples", "citrus")]


def count_mostly_covered(boxes: list[Json]) -> int:
    """Of boxes that come best first: those of which better ones cover more than half."""
    corners = np.rint(corners_of(boxes)).astype(int).reshape(-1, 4)
    covered = np.zeros((corners.max(initial=0) + 1,) * 2, bool)
    count = 0
    for left, top, right, bottom in corners:
        area = covered[top:bottom, left:right]
        count += 2 * int(area.sum()) > area.size
        area[:] = True
    return count


def score_starter(cit: Cit, folder: Path) -> dict[str, float]:
    photos = cit.lines("detect", folder / "photos", "--conf", 0.001)
    images = [{"id": i, "file_name": Path(photo["path"]).name} for i, photo in enumerate(photos)]
    name = next(box["class"] for photo in cit.lines("list") for box in photo["boxes"])
    found = [
        coco_result(i, 1, list(corners), box["score"])
        for i, photo in enumerate(photos)
        for corners, box in zip(corners_of(photo["boxes"]), photo["boxes"], strict=True)
    ]
    counted = [photo["boxes"] for photo in cit.lines("detect", folder / "photos")]
    cit.write_json("truth.json", {"images": images, "categories": [{"id": 1, "name": name}]})
    cit.write_json("found.json", found)
    scores = cit.json("eval", "--detections", "found.json", "--coco", "truth.json")
    covered = sum(map(count_mostly_covered, counted)) / sum(map(len, counted))
    return {"mAP50": scores["map50"], "mostly on better boxes": covered}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def score_training(cit: Cit, folder: Path, every: int) -> dict[str, float]:
    """Trains on one photo in `every`."""
    lists = cit.folder / "lists"
    lists.mkdir()
    for path in (folder / "splits").iterdir():
        stems = path.read_text().splitlines()
        (lists / path.name).write_text("\n".join(stems[:: every if path.stem == "train" else 1]))
    cit.run("ingest", folder / "unlabelled")
    cit.run("split", "--from", lists)
    start = cpu_seconds()
    cit.run("train", "--device", "cpu", env=os.environ | {"OMP_NUM_THREADS": "1"})
    seconds = cpu_seconds() - start
    own = cit.json("eval")
    with tarfile.open(folder / "peer-detections.tar.xz") as archive:
        archive.extractall(cit.folder)
    peer = cit.json("eval", "--detections", "labels", "--name", "peer")
    return {"mAP50:95": own["map50_95"], "seconds": seconds, "peer": peer["map50_95"]}


PARTS: dict[str, Callable[[Cit, Path], dict[str, float]]] = {
    "starter": score_starter,
    "all": lambda cit, folder: score_training(cit, folder, 1),
    "half": lambda cit, folder: score_training(cit, folder, 2),
}


def show(part: str, name: str, figures: dict[str, float]) -> None:
    cells = "  ".join(f"{key} {value:.3f}" for key, value in figures.items())
    print(f"{part:8} {name:15} {cells}", flush=True)


def main(*parts: str) -> None:
    for part in parts or PARTS:
        rows = []
        for folder in SETS:
            with scratch(folder / "photos") as cit:
                rows.append(PARTS[part](cit, folder))
            show(part, folder.name, rows[-1])
        show(part, "mean", {key: statistics.mean(row[key] for row in rows) for key in rows[0]})


if __name__ == "__main__":
    run_script(main)
