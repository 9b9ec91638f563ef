"""Videos in which every fruit is known: cit-synth's walks, and pans over orchard957's tiles."""

import csv
import math
import random
import subprocess
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from bench.boxes import CORNERS, area
from bench.common import BUILD, CIT, execute, orchard_photos
from bench.photos import tile_boxes

FOLDER = BUILD / "walks"
RATE, SECONDS = 30, 12
TILE = 640


class Fruit(NamedTuple):
    number: int
    place: str
    box: list[float]


def rendered_walk(seed: int) -> Path:
    """The folder of walk.mp4 and walk.csv, which is kept for the next run."""
    folder = FOLDER / f"walk-{seed}"
    if not (folder / "walk.csv").exists():
        execute(CIT, "synth", folder, "--walk", SECONDS, "--fps", RATE, "--seed", seed)
    return folder


def piece_together(part: str, across: int, rng: random.Random) -> tuple[np.ndarray, np.ndarray]:
    """Two rows of tiles, and their boxes. Tiles of one photo overlap, so few come from each."""
    tiles = rng.sample(orchard_photos(part), 2 * across)
    rows = [np.hstack([cv2.imread(str(tile)) for tile in tiles[row::2]]) for row in (0, 1)]
    boxes = [
        np.array(box) + TILE * np.tile((place // 2, place % 2), 2)
        for place, tile in enumerate(tiles)
        for _, box in tile_boxes(tile)
    ]
    return np.vstack(rows), np.array(boxes, float)


def camera_maps(size: tuple[int, int], frames: int, rng: random.Random) -> list[np.ndarray]:
    """From the tiles to each frame. The camera shakes, turns, zooms, pauses and steps back."""
    zoom = size[0] / 1280 * rng.uniform(0.65, 0.9)
    speed, shake = rng.uniform(0.2, 0.45) * size[0] / zoom / RATE, rng.uniform(8, 25)
    phase, x, maps = rng.uniform(0, 100), 0.6 * size[0] / zoom, []
    for frame in range(frames):
        knots = (0.25, 0.28, 0.37, 0.4, 0.6, 0.63, 0.71, 0.74)
        x += speed * float(np.interp(frame / frames, knots, (1, 0, 0, 1, 1, -1, -1, 1)))
        angles = 2 * math.pi * np.array([0.6, 0.9, 0.7, 0.1]) * frame / RATE + phase * np.r_[1:5]
        tremble = 0.6 * np.sin(angles) + 0.3 * np.sin(2.37 * angles) + 0.1 * np.sin(5.11 * angles)
        centre = np.array([x, TILE]) + shake * tremble[:2]
        to_frame = cv2.getRotationMatrix2D(
            tuple(centre), 2.5 * tremble[2], zoom * (1 + 0.08 * tremble[3])
        )
        to_frame[:, 2] += np.array(size) / 2 - centre
        maps.append(to_frame)
    return maps


def film(picture: np.ndarray, maps: list[np.ndarray], size: tuple[int, int], video: Path) -> None:
    """Each frame is blurred by a quarter of its step, as by a shutter of 1/120 s."""
    line = f"ffmpeg -v error -y -f rawvideo -pix_fmt bgr24 -s {size[0]}x{size[1]} -r {RATE} -i -"
    coding = "-c:v libx264 -preset superfast -pix_fmt yuv420p"
    words = [*line.split(), *coding.split(), str(video)]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for before, now in zip([maps[0], *maps], maps, strict=False):
            middle = cv2.invertAffineTransform(now) @ (size[0] / 2, size[1] / 2, 1)
            blur = np.abs((now - before) @ (*middle, 1)) / 4
            frame = cv2.blur(cv2.warpAffine(picture, now, size), [max(1, round(b)) for b in blur])
            encoder.stdin.write(frame.tobytes())


def real_pan(part: str, seed: int, size: tuple[int, int] = (1280, 720)) -> Path:
    """As rendered_walk, over the photos and labels of a part of orchard957."""
    folder, rng = FOLDER / f"pan-{part}-{seed}-{size[1]}p", random.Random(seed)
    if (folder / "walk.csv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    maps = camera_maps(size, SECONDS * RATE, rng)
    end = cv2.invertAffineTransform(maps[-1]) @ (1.1 * size[0], 0, 1)
    picture, boxes = piece_together(part, int(end[0] / TILE) + 1, rng)
    film(picture, maps, size, folder / "walk.mp4")
    lines = [",".join(("frame", "fruit", "place", *CORNERS))]
    for frame, to_frame in enumerate(maps):
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ to_frame[:, :2].T + to_frame[:, 2]
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * math.hypot(*to_frame[0, :2])
        shown = np.clip(np.hstack([centres - halves, centres + halves]), 0, np.tile(size, 2))
        for index in np.flatnonzero(area(shown)):
            lines.append(f"{frame},{index + 1},near," + ",".join(map(str, shown[index].round(1))))
    (folder / "walk.csv").write_text("\n".join(lines) + "\n")
    return folder


def read_truth(folder: Path) -> dict[int, list[Fruit]]:
    """By frame."""
    frames: dict[int, list[Fruit]] = {}
    with (folder / "walk.csv").open() as file:
        for row in csv.DictReader(file):
            fruit = Fruit(int(row["fruit"]), row["place"], [float(row[c]) for c in CORNERS])
            frames.setdefault(int(row["frame"]), []).append(fruit)
    return frames
