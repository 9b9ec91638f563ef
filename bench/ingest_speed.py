#!/usr/bin/env python3
"""Time cit-ingest beside ingest_baseline.py and jpeg_alone.c, and the commands that follow it.

Usage: ingest_speed.py BIN DATA FOLDER [SET...]

The photos are pieced together from orchard957's tiles, so they have the texture and the byte size
of real ones. FOLDER keeps them for the next run. The sets are those of SETS; the default is all.
"""

import functools
import os
import random
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

from PIL import Image

CORNERS = ("xmin", "ymin", "xmax", "ymax")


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


def make_set(folder: Path, shape: Shape, data: Path) -> None:
    if not (folder / "complete").exists():
        tiles = sorted((data / "orchard957/photos").glob("*.jpg"))
        with Pool() as pool:
            pool.map(functools.partial(write_photo, folder, shape, tiles), range(shape.photos))
        (folder / "complete").touch()
        os.sync()


def warm(folder: Path) -> None:
    """Before each side, since a virtual machine may empty its page cache within a minute."""
    for path in folder.glob("*/*"):
        path.read_bytes()


def timed(name: str, line: list[str | Path], scratch: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *line],
        cwd=scratch,
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    seconds, megabytes = time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024
    print(f"  {name:<30} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)
    return seconds


def time_peers(cit: Path, photos: Path, ours: float, scratch: str) -> None:
    script = Path(__file__).resolve().with_name("ingest_baseline.py")
    warm(photos)
    theirs = timed(
        "ingest_baseline.py --draft", [sys.executable, script, photos, "--draft"], scratch
    )
    print(f"  ingest and check together are {theirs / ours:.2f} times as fast")
    for shrink in ("4", "8"):
        warm(photos)
        line: list[str | Path] = [cit.parents[1] / "bench/jpeg_alone", photos, shrink]
        alone = timed(f"decoding alone, 1/{shrink} size", line, scratch)
        print(f"  which is {theirs / alone:.2f} times as fast")


def time_set(cit: Path, photos: Path, shape: Shape) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        warm(photos)
        ours = timed("ingest", [cit, "ingest", photos], scratch)
        ours += timed("check", [cit, "check"], scratch)
        if shape.with_baseline:
            time_peers(cit, photos, ours, scratch)
        timed("ingest again", [cit, "ingest", photos], scratch)
        (photos / "row000/IMG_000000.xml").touch()
        timed("ingest after one file changed", [cit, "ingest", photos], scratch)
        for command in ("status", "list", "list --json"):
            timed(f"{command}, untagged", [cit, *command.split()], scratch)
        warm(photos)
        timed("first split, which tags", [cit, "split"], scratch)
        for command in (
            "status",
            "list",
            "list --json",
            "split --new",
            "check",
            "screen --dry-run",
        ):
            timed(command, [cit, *command.split()], scratch)


def main() -> None:
    tools, data, kept = (Path(argument).resolve() for argument in sys.argv[1:4])
    for name in sys.argv[4:] or SETS:
        shape = SETS[name]
        make_set(kept / name, shape, data)
        width, height = (side * n for side, n in zip(shape.tile_size, shape.grid, strict=True))
        print(f"{shape.photos} photos of {width} x {height}")
        time_set(tools / "cit", kept / name, shape)


if __name__ == "__main__":
    main()
