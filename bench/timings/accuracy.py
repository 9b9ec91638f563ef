"""Trains cit and Ultralytics from scratch on orchard957, at the same time, on half the cores each.

Arguments: MINUTES SIZE FOLDER.
Ultralytics gets a RAM cache and no validation passes; cit's time includes loading and validation.
cit-eval scores both, by pycocotools' rules. FOLDER is made, and keeps the dataset and the weights.
"""

import functools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from bench.boxes import coco_result
from bench.common import ORCHARD, Cit, Json, run_script, seconds_for

OWN, PEER = "cit-n", "yolov8n"
PARTS = ("val", "test")
HIDDEN_BANDS = ("30-60%", "over 60%")


def scores_of(cit: Cit, command: str, run: str, part: str, *options: object) -> Json:
    return cit.json(command, "--run", run, "--split", part, *options)


def train_cit(cit: Cit, cores: list[int], minutes: str, size: str) -> float:
    os.sched_setaffinity(0, cores)
    options = ("--weights", "none", "--minutes", minutes, "--size", size, "--name", OWN)
    return seconds_for(
        cit.run, "train", "--device", "cpu", *options, stdout=sys.stderr, stderr=None
    )


def train_peer(cit: Cit, cores: list[int], minutes: str, size: str) -> float:
    os.sched_setaffinity(0, cores)
    os.environ.update(OMP_NUM_THREADS=str(len(cores)), YOLO_CONFIG_DIR=str(cit.folder))
    import torch
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    folder = cit.folder
    model = YOLO(f"{PEER}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(len(cores)))
    seconds = seconds_for(
        model.train,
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
    write_peer_detections(cit, size)
    return seconds


def write_peer_detections(cit: Cit, size: str) -> None:
    """Those on val and test go to found.json, and their names to truth.json."""
    from ultralytics import YOLO
    from ultralytics.utils import nms

    # As in Ultralytics' validator, and in cit, a box is scored under each class that it may be.
    nms.non_max_suppression = functools.partial(nms.non_max_suppression, multi_label=True)
    folder = cit.folder
    trained: Any = YOLO(folder / "peer/weights/last.pt")
    images, found = [], []
    photos = [photo for part in PARTS for photo in cit.lines("list", "--split", part)]
    for number, photo in enumerate(photos):
        images.append({"id": number, "file_name": Path(photo["path"]).name})
        result = trained.predict(folder / photo["path"], imgsz=int(size), conf=0.001)[0]
        for *corners, score, category in result.boxes.data.tolist():
            found.append(coco_result(number, int(category), corners, score))
    categories = [{"id": number, "name": name} for number, name in trained.names.items()]
    cit.write_json("truth.json", {"images": images, "categories": categories})
    cit.write_json("found.json", found)


def threshold_for(cit: Cit, run: str, part: str, precision: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(10):
        middle = (low + high) / 2
        reached = scores_of(cit, "eval", run, part, "--conf", middle)["precision"]
        low, high = (low, middle) if reached is None or reached >= precision else (middle, high)
    return high


def print_scores(cit: Cit, seconds: dict[str, float]) -> None:
    for part in PARTS:
        # Recall is compared at the precision that the peer has at its own threshold.
        peer = scores_of(cit, "eval", PEER, part)
        own = threshold_for(cit, OWN, part, peer["precision"] or 0)
        for run, threshold in ((OWN, own), (PEER, peer["threshold"])):
            report = scores_of(cit, "report", run, part, "--by", "occlusion", "--conf", threshold)
            scores = report["rows"][0]
            hidden = [band for band in report["bands"] if band["band"] in HIDDEN_BANDS]
            found, fruit = (sum(band[key] for band in hidden) for key in ("found", "fruit"))
            print(
                f"{run:8} {seconds[run]:4.0f} s  {part:4}  mAP50 {scores['map50']:.3f}"
                f"  mAP50:95 {scores['map50_95']:.3f}  at precision {scores['precision'] or 0:.3f},"
                f" finds {found} of {fruit} fruit over 30% occluded"
            )


def main(minutes: str, size: str, folder: str) -> None:
    cit = Cit(Path(folder).resolve())
    cit.folder.mkdir(parents=True)
    cit.run("ingest", ORCHARD / "photos")
    cit.run("split", "--from", ORCHARD / "splits")
    cit.run("export", "--format", "yolo", "--out", "yolo")
    cores = sorted(os.sched_getaffinity(0))
    half = max(len(cores) // 2, 1)
    with ProcessPoolExecutor(2) as pool:
        own = pool.submit(train_cit, cit, cores[:half], minutes, size)
        peer = pool.submit(train_peer, cit, cores[-half:], minutes, size)
    seconds = {OWN: own.result(), PEER: peer.result()}
    cit.run("eval", "--detections", "found.json", "--coco", "truth.json", "--name", PEER)
    print_scores(cit, seconds)


if __name__ == "__main__":
    run_script(main)
