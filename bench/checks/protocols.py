"""Checks the --protocol given against the evaluator of whichever Ultralytics Python imports."""

import json
import os
from types import SimpleNamespace

import numpy as np
import torch

from bench.boxes import TOLERANCE, largest_gap
from bench.common import DATA, ORCHARD, Json, check, run_script, scratch


def corners(boxes: list[Json]) -> torch.Tensor:
    xywh = torch.tensor([box["bbox"] for box in boxes], dtype=torch.float64).reshape(-1, 4)
    return torch.cat([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], dim=1)


def classes_of(boxes: list[Json]) -> torch.Tensor:
    return torch.tensor([box["category_id"] for box in boxes], dtype=torch.int64)


def by_ultralytics(truths: list[Json], found: list[Json]) -> tuple[str, Json]:
    """`found` is best first."""
    vars(np).setdefault("trapz", np.trapezoid)  # its name when Ultralytics 8.3 was written
    import ultralytics
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import ap_per_class, box_iou

    validator = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))
    hits = np.zeros((len(found), 10), dtype=bool)
    for image in {box["image_id"] for box in truths}:
        labels = [box for box in truths if box["image_id"] == image]
        places = [i for i, box in enumerate(found) if box["image_id"] == image]
        boxes = [found[i] for i in places]
        iou = box_iou(corners(labels), corners(boxes))
        hits[places] = BaseValidator.match_predictions(
            validator, classes_of(boxes), classes_of(labels), iou
        ).numpy()
    scores = np.array([box["score"] for box in found])
    result = ap_per_class(hits, scores, classes_of(found).numpy(), classes_of(truths).numpy())
    precision, recall, ap = result[2], result[3], result[5]
    return ultralytics.__version__, {
        "precision": precision.mean(),
        "recall": recall.mean(),
        "map50": ap[:, 0].mean(),
        "map50_95": ap.mean(),
    }


def main(protocol: str) -> None:
    truth_file = DATA / "scoring/test-truth.json"
    found = json.loads((DATA / "scoring/test-detections.json").read_text())
    # Ultralytics ranks equal scores in no fixed order, so none are left equal.
    found.sort(key=lambda box: -box["score"])
    for place, box in enumerate(found):
        box["score"] -= place * 1e-10
    with scratch(ORCHARD / "photos") as cit:
        os.environ["YOLO_CONFIG_DIR"] = str(cit.folder)
        cit.run("split", "--from", ORCHARD / "splits")
        cit.write_json("found.json", found)
        imported = ["--detections", "found.json", "--coco", truth_file]
        ours = cit.json("eval", *imported, "--protocol", protocol)
        version, theirs = by_ultralytics(json.loads(truth_file.read_text())["annotations"], found)
    gap = largest_gap(protocol, ours, theirs)
    claim = f"--protocol {protocol}: largest difference from Ultralytics {version} {gap:.1e}"
    check(gap <= TOLERANCE, claim)


if __name__ == "__main__":
    run_script(main)
