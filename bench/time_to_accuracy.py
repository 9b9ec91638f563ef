#!/usr/bin/env python3
"""Trains cit and then Ultralytics from scratch on orchard957, for the same time on the same cores.

Usage: time_to_accuracy.py BIN_DIR ORCHARD957 MINUTES
Ultralytics gets every core, a RAM cache and no validation passes; cit's time includes loading and
validation. cit-eval scores both, by pycocotools' rules.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PEER, PEER_SIZE = "yolov8n", 320
PARTS = ("val", "test")


class Dataset:
    def __init__(self, tools: Path, data: Path, folder: Path) -> None:
        self.tools, self.folder = tools, folder
        self.cit("ingest", str(data / "photos"))
        self.cit("split", "--from", str(data / "splits"))

    def cit(self, *arguments: str) -> str:
        return subprocess.check_output([self.tools / "cit", *arguments], cwd=self.folder, text=True)

    def photos(self, part: str) -> list[dict]:
        return list(map(json.loads, self.cit("list", "--split", part, "--json").splitlines()))

    def print_scores(self, title: str, seconds: float, *run: str) -> None:
        for part in PARTS:
            scores = json.loads(self.cit("eval", "--split", part, "--json", *run))
            print(
                f"{title:18} {seconds:4.0f} s  {part:4}  mAP50 {scores['map50']:.3f}"
                f"  mAP50:95 {scores['map50_95']:.3f}",
                flush=True,
            )


def run_cit(dataset: Dataset, minutes: str) -> None:
    start = time.monotonic()
    sys.stderr.write(dataset.cit("train", "--weights", "none", "--minutes", minutes))
    dataset.print_scores("cit n", time.monotonic() - start)


def run_peer(dataset: Dataset, minutes: str) -> None:
    cores = len(os.sched_getaffinity(0))
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.environ.update(OMP_NUM_THREADS=str(cores), YOLO_CONFIG_DIR=str(dataset.folder))
    import torch
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    folder = dataset.folder
    dataset.cit("export", "--format", "yolo", "--out", "yolo")
    model = YOLO(f"{PEER}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(cores))
    start = time.monotonic()
    model.train(
        data=folder / "yolo/data.yaml",
        imgsz=PEER_SIZE,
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

    trained: Any = YOLO(folder / "peer/weights/last.pt")
    images, found = [], []
    for number, photo in enumerate(photo for part in PARTS for photo in dataset.photos(part)):
        images.append({"id": number, "file_name": Path(photo["path"]).name})
        result = trained.predict(folder / photo["path"], imgsz=PEER_SIZE, conf=0.001)[0]
        for x0, y0, x1, y1, score, category in result.boxes.data.tolist():
            box = [x0, y0, x1 - x0, y1 - y0]
            found.append(
                {"image_id": number, "category_id": int(category), "score": score, "bbox": box}
            )
    categories = [{"id": number, "name": name} for number, name in trained.names.items()]
    (folder / "truth.json").write_text(json.dumps({"images": images, "categories": categories}))
    (folder / "found.json").write_text(json.dumps(found))
    dataset.cit("eval", "--detections", "found.json", "--coco", "truth.json", "--name", PEER)
    dataset.print_scores(f"{PEER}, {PEER_SIZE} px", seconds, "--run", PEER)


def main(tools: str, data: str, minutes: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        dataset = Dataset(Path(tools).resolve(), Path(data).resolve(), Path(folder))
        run_cit(dataset, minutes)
        print(dataset.cit("report", "--by-occlusion"), flush=True)
        run_peer(dataset, minutes)


if __name__ == "__main__":
    main(*sys.argv[1:])
