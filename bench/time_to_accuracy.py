#!/usr/bin/env python3
"""Trains cit and Ultralytics from scratch on orchard957, at the same time, on half the cores each.

Usage: time_to_accuracy.py BIN_DIR ORCHARD957 MINUTES SIZE FOLDER
Ultralytics gets a RAM cache and no validation passes; cit's time includes loading and validation.
cit-eval scores both, by pycocotools' rules. FOLDER is made, and keeps the dataset and the weights.
"""

import functools
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

OWN, PEER = "cit-n", "yolov8n"
PARTS = ("val", "test")
HIDDEN_BANDS = ("30-60%", "over 60%")


class Dataset:
    def __init__(self, tools: Path, data: Path, folder: Path) -> None:
        self.tools, self.folder = tools, folder
        self.cit("ingest", str(data / "photos"))
        self.cit("split", "--from", str(data / "splits"))

    def cit(self, *arguments: str) -> str:
        return subprocess.check_output([self.tools / "cit", *arguments], cwd=self.folder, text=True)

    def photos(self, part: str) -> list[dict]:
        return list(map(json.loads, self.cit("list", "--split", part, "--json").splitlines()))

    def json(self, command: str, run: str, part: str, *options: str) -> Any:
        return json.loads(self.cit(command, "--run", run, "--split", part, "--json", *options))


def train_cit(dataset: Dataset, cores: list[int], minutes: str, size: str) -> float:
    os.sched_setaffinity(0, cores)
    start = time.monotonic()
    options = ("--weights", "none", "--minutes", minutes, "--size", size, "--name", OWN)
    sys.stderr.write(dataset.cit("train", "--device", "cpu", *options))
    return time.monotonic() - start


def train_peer(dataset: Dataset, cores: list[int], minutes: str, size: str) -> float:
    os.sched_setaffinity(0, cores)
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.environ.update(OMP_NUM_THREADS=str(len(cores)), YOLO_CONFIG_DIR=str(dataset.folder))
    import torch
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    folder = dataset.folder
    model = YOLO(f"{PEER}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(len(cores)))
    start = time.monotonic()
    model.train(
        data=folder / "yolo/data.yaml",
        imgsz=int(size),
        time=float(minutes) / 60,
        batch=16,
        nbs=16,
        cache="ram",
        val=False,
        plots=False,
        amp=False,
        pretrained=False,
        device="cpu",
        project=folder,
        name="peer",
    )
    seconds = time.monotonic() - start
    write_peer_detections(dataset, size)
    return seconds


def write_peer_detections(dataset: Dataset, size: str) -> None:
    """Those on val and test go to found.json, and their names to truth.json."""
    from ultralytics import YOLO
    from ultralytics.utils import nms

    # As in Ultralytics' validator, and in cit, a box is scored under each class that it may be.
    nms.non_max_suppression = functools.partial(nms.non_max_suppression, multi_label=True)
    folder = dataset.folder
    trained: Any = YOLO(folder / "peer/weights/last.pt")
    images, found = [], []
    for number, photo in enumerate(photo for part in PARTS for photo in dataset.photos(part)):
        images.append({"id": number, "file_name": Path(photo["path"]).name})
        result = trained.predict(folder / photo["path"], imgsz=int(size), conf=0.001)[0]
        for x0, y0, x1, y1, score, category in result.boxes.data.tolist():
            box = [x0, y0, x1 - x0, y1 - y0]
            found.append(
                {"image_id": number, "category_id": int(category), "score": score, "bbox": box}
            )
    categories = [{"id": number, "name": name} for number, name in trained.names.items()]
    (folder / "truth.json").write_text(json.dumps({"images": images, "categories": categories}))
    (folder / "found.json").write_text(json.dumps(found))


def threshold_for(dataset: Dataset, run: str, part: str, precision: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(10):
        middle = (low + high) / 2
        reached = dataset.json("eval", run, part, "--conf", str(middle))["precision"]
        low, high = (low, middle) if reached is None or reached >= precision else (middle, high)
    return high


def print_scores(dataset: Dataset, seconds: dict[str, float]) -> None:
    for part in PARTS:
        # Recall is compared at the precision that the peer has at its own threshold.
        peer = dataset.json("eval", PEER, part)
        own = threshold_for(dataset, OWN, part, peer["precision"] or 0)
        for run, threshold in ((OWN, own), (PEER, peer["threshold"])):
            report = dataset.json(
                "report", run, part, "--by", "occlusion", "--conf", str(threshold)
            )
            scores = report["rows"][0]
            hidden = [band for band in report["bands"] if band["band"] in HIDDEN_BANDS]
            found, fruit = (sum(band[key] for band in hidden) for key in ("found", "fruit"))
            print(
                f"{run:8} {seconds[run]:4.0f} s  {part:4}  mAP50 {scores['map50']:.3f}"
                f"  mAP50:95 {scores['map50_95']:.3f}  at precision {scores['precision'] or 0:.3f},"
                f" finds {found} of {fruit} fruit over 30% occluded"
            )


def main(tools: str, data: str, minutes: str, size: str, folder: str) -> None:
    Path(folder).mkdir(parents=True)
    dataset = Dataset(Path(tools).resolve(), Path(data).resolve(), Path(folder).resolve())
    dataset.cit("export", "--format", "yolo", "--out", "yolo")
    cores = sorted(os.sched_getaffinity(0))
    half = max(len(cores) // 2, 1)
    with ProcessPoolExecutor(2) as pool:
        own = pool.submit(train_cit, dataset, cores[:half], minutes, size)
        peer = pool.submit(train_peer, dataset, cores[-half:], minutes, size)
    seconds = {OWN: own.result(), PEER: peer.result()}
    dataset.cit("eval", "--detections", "found.json", "--coco", "truth.json", "--name", PEER)
    print_scores(dataset, seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
