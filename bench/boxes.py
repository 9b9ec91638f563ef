"""Boxes as arrays of corners and as COCO's records, and how far scores differ."""

from pathlib import Path

import numpy as np

from bench.common import Json

CORNERS = ("xmin", "ymin", "xmax", "ymax")
TOLERANCE = 1e-6  # between two programs' scores


def corners_of(boxes: list[Json]) -> np.ndarray:
    """A row for each of the boxes that cit printed."""
    return np.array([[box[key] for key in CORNERS] for box in boxes]).reshape(-1, 4)


def area(boxes: np.ndarray) -> np.ndarray:
    return np.clip(boxes[..., 2:] - boxes[..., :2], 0, None).prod(-1)


def overlaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The IoU of a box with each of the others."""
    low, high = np.maximum(others[:, :2], box[:2]), np.minimum(others[:, 2:], box[2:])
    both = area(np.hstack([low, high]))
    return both / (area(others) + area(box) - both)


def count_hits(found: np.ndarray, truth: np.ndarray) -> int:
    """How many of the boxes, taken best first, have a fruit of their own at an IoU of 0.5."""
    left, hits = truth.reshape(-1, 4), 0
    for box in found:
        iou = overlaps(box, left)
        if len(iou) and iou.max() >= 0.5:
            left, hits = np.delete(left, iou.argmax(), 0), hits + 1
    return hits


def coco_result(image: int, category: int, corners: list[float], score: float) -> Json:
    left, top, right, bottom = corners
    bbox = [left, top, right - left, bottom - top]
    return {"image_id": image, "category_id": category, "bbox": bbox, "score": score}


def coco_truth(photos: list[Json], images: list[Json], categories: list[Json]) -> Json:
    """cit's labels under the given ids. An area of -1 makes pycocotools ignore a difficult box."""
    image_ids = {image["file_name"]: image["id"] for image in images}
    category_ids = {category["name"]: category["id"] for category in categories}
    annotations: list[Json] = []
    for photo in photos:
        for box in photo["boxes"]:
            width, height = box["xmax"] - box["xmin"], box["ymax"] - box["ymin"]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_ids[Path(photo["path"]).name],
                    "category_id": category_ids[box["class"]],
                    "bbox": [box["xmin"], box["ymin"], width, height],
                    "area": -1 if box["difficult"] else width * height,
                    "iscrowd": 0,
                }
            )
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}


def largest_gap(title: str, ours: Json, theirs: Json) -> float:
    gaps = {
        key: 0.0 if ours[key] == value else 1.0 if None in (ours[key], value) else ours[key] - value
        for key, value in theirs.items()
    }
    for key, gap in gaps.items():
        if abs(gap) > TOLERANCE:
            print(f"  {title}: {key} is {ours[key]}, not {theirs[key]}")
    return max(map(abs, gaps.values()))
