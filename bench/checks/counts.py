"""Checks cit-detect's counts on large photos pieced together from orchard957's val tiles.

Arguments go to cit-detect. BUILD/pieced keeps the photos for the next run. Each set shows the
trees from another distance. The yardstick is the same model on the tiles as they are.
"""

import json
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bench.boxes import area, corners_of, count_hits
from bench.common import BUILD, Cit, Json, check, orchard_photos, run_script
from bench.photos import tile_boxes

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


def score(photos: list[Json], truth: dict[str, list]) -> tuple[float, str]:
    """The F1, and a line of figures."""
    fruit, counted, hits = sum(map(len, truth.values())), 0, 0
    for photo in photos:
        counted += len(photo["boxes"])
        hits += count_hits(corners_of(photo["boxes"]), np.array(truth[Path(photo["path"]).name]))
    side = np.median(np.sqrt(area(np.array(sum(truth.values(), [])))))
    sizes = ", ".join(map(str, sorted({photo["size"] for photo in photos})))
    return 2 * hits / (fruit + counted), (
        f"{side:5.0f} px {fruit:6} {counted:8}"
        f" {hits / max(counted, 1):10.2f} {hits / fruit:7.2f}  {sizes}"
    )


def main(*options: str) -> None:
    cit, tiles = Cit(Path()), orchard_photos("val")
    print("     set           fruit  boxed  counted  precision  recall  sizes chosen")
    truth = {tile.name: [box for _, box in tile_boxes(tile)] for tile in tiles}
    yardstick, figures = score(cit.lines("detect", *tiles, *options), truth)
    check(yardstick > 0, f"{'val tiles':10} {figures}")
    for name, scene in SCENES.items():
        folder = BUILD / "pieced" / name
        truth = write_scene(folder, scene, tiles)
        f1, figures = score(cit.lines("detect", folder, *options), truth)
        check(f1 >= LEAST_SHARE_OF_F1 * yardstick, f"{name:10} {figures}")


if __name__ == "__main__":
    run_script(main)
