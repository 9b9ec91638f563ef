"""Sets of photos pieced together from orchard957's tiles: real texture, and real byte sizes."""

import functools
import os
import random
import xml.etree.ElementTree as ET
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from bench.boxes import CORNERS
from bench.common import BUILD, all_orchard_photos


class Shape(NamedTuple):
    photos: int
    tile_size: tuple[int, int]
    grid: tuple[int, int]  # tiles across and down
    with_baseline: bool = True


SETS = {
    "720p": Shape(8000, (640, 720), (2, 1)),  # 1.8 GB
    "12mp": Shape(200, (800, 750), (5, 4)),
    # Small pictures, so that what grows with their number is not hidden by decoding.
    "small": Shape(8000, (80, 90), (2, 1), False),
    "small-x10": Shape(80000, (80, 90), (2, 1), False),
}


@functools.lru_cache(maxsize=1000)
def tile_boxes(tile: Path) -> list[tuple[str, list[int]]]:
    return [
        (node.findtext("name", ""), [int(node.findtext(f"bndbox/{c}", "")) for c in CORNERS])
        for node in ET.parse(tile.with_suffix(".xml")).iter("object")
    ]


def tile_picture(tile: Path, size: tuple[int, int]) -> Image.Image:
    return Image.open(tile).resize(size, Image.Resampling.BILINEAR)


small_tile_picture = functools.lru_cache(maxsize=1000)(tile_picture)


def write_photo(folder: Path, shape: Shape, tiles: list[Path], index: int) -> None:
    rng = random.Random(index)
    (width, height), (across, down) = shape.tile_size, shape.grid
    photo, objects = Image.new("RGB", (width * across, height * down)), ""
    for place in range(across * down):
        tile, left, top = rng.choice(tiles), place % across * width, place // across * height
        picture = (small_tile_picture if width < 100 else tile_picture)(tile, shape.tile_size)
        photo.paste(picture, (left, top))
        for name, box in tile_boxes(tile):
            placed = (
                (left + value * width / 640, top + value * height / 640)[i % 2]
                for i, value in enumerate(box)
            )
            corners = "".join(
                f"\t\t\t<{c}>{v:g}</{c}>\n" for c, v in zip(CORNERS, placed, strict=True)
            )
            objects += (
                f"\t<object>\n\t\t<name>{name}</name>\n\t\t<difficult>0</difficult>\n"
                f"\t\t<bndbox>\n{corners}\t\t</bndbox>\n\t</object>\n"
            )
    path = folder / f"row{index // 500:03}" / f"IMG_{index:06}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path, quality=85, comment=str(index))
    path.with_suffix(".xml").write_text(
        f"<annotation>\n\t<filename>{path.name}</filename>\n\t<size>\n"
        f"\t\t<width>{photo.width}</width>\n\t\t<height>{photo.height}</height>\n"
        f"\t\t<depth>3</depth>\n\t</size>\n{objects}</annotation>\n"
    )


def make_set(name: str) -> Path:
    """The folder of one of the SETS, which is kept for the next run."""
    folder, shape = BUILD / "ingest-photos" / name, SETS[name]
    if not (folder / "complete").exists():
        tiles = all_orchard_photos()
        with Pool() as pool:
            pool.map(functools.partial(write_photo, folder, shape, tiles), range(shape.photos))
        (folder / "complete").touch()
        os.sync()
    return folder
