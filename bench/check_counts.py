#!/usr/bin/env python3
"""Checks cit-detect's counts on large photos pieced together from orchard957's val tiles.

Usage: check_counts.py BIN_DIR ORCHARD957 FOLDER [OPTION...]     options go to cit-detect

FOLDER keeps the photos for the next run. Each set shows the trees from another distance. The
yardstick is the same model on the tiles as they are.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ingest_speed import CORNERS, tile_boxes
from PIL import Image

TILE = 640
PHOTOS = 6
LEAST_SHARE_OF_F1 = 0.75


class Scene(NamedTuple):
    size: tuple[int, int]
    piece: int  # a tile's side in the photo


SCENES = {
    "close-up": Scene((4000, 3000), 16000),
    "branch": Scene((4000, 3000), 4000),
    "canopy": Scene((4000, 3000), 1000),
    "tree": Scene((4000, 3000), 500),
    "row": Scene((4000, 3000), 334),
    "720p-near": Scene((1280, 720), 1280),
    "720p-far": Scene((1280, 720), 360),
}


def piece_together(scene: Scene, tiles: list[Path], rng: random.Random) -> tuple[Image.Image, list]:
    """A photo, and the boxes of the fruit that are at least half on it."""
    photo, boxes, zoom = Image.new("RGB", scene.size), [], scene.piece / TILE
    for top in range(0, photo.height, scene.piece):
        for left in range(0, photo.width, scene.piece):
            tile = rng.choice(tiles)
            fruit = np.array([box for _, box in tile_boxes(tile)], float)
            shown = np.minimum(scene.piece, (photo.width - left, photo.height - top))
            centre = rng.choice(list(fruit)).reshape(2, 2).mean(0)
            corner = np.clip(centre - shown / zoom / 2, 0, TILE - shown / zoom)
            part = np.concatenate([corner, np.minimum(corner + shown / zoom, TILE)])
            picture = Image.open(tile).resize(tuple(shown), Image.Resampling.BICUBIC, tuple(part))
            photo.paste(picture, (left, top))
            cut = np.clip(fruit, np.tile(part[:2], 2), np.tile(part[2:], 2))
            cut = cut[area(cut) >= area(fruit) / 2]
            boxes += ((cut - np.tile(corner, 2)) * zoom + (left, top, left, top)).tolist()
    return photo, boxes


def area(boxes: np.ndarray) -> np.ndarray:
    return np.clip(boxes[..., 2:] - boxes[..., :2], 0, None).prod(-1)


def overlaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The IoU of a box with each of the others."""
    low, high = np.maximum(others[:, :2], box[:2]), np.minimum(others[:, 2:], box[2:])
    both = area(np.hstack([low, high]))
    return both / (area(others) + area(box) - both)


def matches(found: list, truth: list) -> int:
    """How many of the boxes, taken best first, have a fruit of their own at an IoU of 0.5."""
    left, hits = np.array(truth).reshape(-1, 4), 0
    for box in np.array(found):
        iou = overlaps(box, left)
        if len(iou) and iou.max() >= 0.5:
            left, hits = np.delete(left, iou.argmax(), 0), hits + 1
    return hits


def write_scene(folder: Path, scene: Scene, tiles: list[Path]) -> dict[str, list]:
    record = folder / "truth.txt"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        truth = {}
        for index in range(PHOTOS):
            photo, truth[f"{index}.jpg"] = piece_together(
                scene, tiles, random.Random(f"{scene}{index}")
            )
            photo.save(folder / f"{index}.jpg", quality=90)
        record.write_text(json.dumps(truth))
    return json.loads(record.read_text())


def detect(tools: str, paths: list[Path], options: tuple[str, ...]) -> list[dict]:
    command = [f"{tools}/cit", "detect", "--json", *map(str, paths), *options]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def score(title: str, photos: list[dict], truth: dict[str, list]) -> float:
    """Prints a row, and returns the F1."""
    fruit, counted, hits = sum(map(len, truth.values())), 0, 0
    for photo in photos:
        boxes = [[box[corner] for corner in CORNERS] for box in photo["boxes"]]
        counted += len(boxes)
        hits += matches(boxes, truth[Path(photo["path"]).name])
    side = np.median(np.sqrt(area(np.array(sum(truth.values(), [])))))
    sizes = ", ".join(map(str, sorted({photo["size"] for photo in photos})))
    print(
        f"{title:10} {side:5.0f} px {fruit:6} {counted:8}"
        f" {hits / max(counted, 1):10.2f} {hits / fruit:7.2f}  {sizes}",
        flush=True,
    )
    return 2 * hits / (fruit + counted)


def main(tools: str, data: str, folder: str, *options: str) -> None:
    stems = (Path(data) / "splits/val.txt").read_text().split()
    tiles = [Path(data) / f"photos/{stem}.jpg" for stem in stems]
    print("set           fruit  boxed  counted  precision  recall  sizes chosen")
    truth = {tile.name: [box for _, box in tile_boxes(tile)] for tile in tiles}
    yardstick = score("val tiles", detect(tools, tiles, options), truth)
    poor = []
    for name, scene in SCENES.items():
        truth = write_scene(Path(folder) / name, scene, tiles)
        f1 = score(name, detect(tools, [Path(folder) / name], options), truth)
        if f1 < LEAST_SHARE_OF_F1 * yardstick:
            poor.append(name)
    if poor:
        sys.exit(f"Far below the val tiles: {', '.join(poor)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
