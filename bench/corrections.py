"""What a person has to correct in a pre-label, and short trainings on new-fruit to measure it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bench.boxes import corners_of, count_hits
from bench.common import DATA, Cit, Json

# Citrus is left out: many of its fruit have no box, so right boxes would count as corrections.
SIZES = {"trellis-apples": 256, "pear": 320}
BATCH = 8


class Corrections(NamedTuple):
    deleted: int
    drawn: int


def corrections(found: list[Json], truth: list[Json], threshold: float = 0) -> Corrections:
    """Until each fruit has a box at an IoU of 0.5, and no other box is left."""
    shown = [box for box in found if box["score"] >= threshold]
    shown.sort(key=lambda box: -box["score"])
    hits = count_hits(corners_of(shown), corners_of(truth))
    return Corrections(len(shown) - hits, len(truth) - hits)


def photos_of(name: str, part: str) -> list[Path]:
    folder = DATA / "new-fruit" / name
    stems = (folder / f"splits/{part}.txt").read_text().split()
    return [folder / f"photos/{stem}.jpg" for stem in stems]


def link(files: Iterable[Path], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).symlink_to(file)
    return folder


def with_labels(photos: Iterable[Path]) -> list[Path]:
    return [file for photo in photos for file in (photo, photo.with_suffix(".xml"))]


def by_stem(lines: list[Json]) -> dict[str, list[Json]]:
    """The boxes of each photo that a command printed."""
    return {Path(line["path"]).stem: line["boxes"] for line in lines}


def train_briefly(cit: Cit, name: str, photos: list[Path], steps: int, seed: int) -> Json:
    """Trains the starter on these photos of a set, and returns its scores on the set's val."""
    link(with_labels(photos), cit.folder / "photos/train")
    link(with_labels(photos_of(name, "val")), cit.folder / "photos/val")
    cit.run("ingest", "photos")
    cit.run("split", "--from", "photos")
    epochs = round(steps * BATCH / len(photos))
    options = f"--device cpu --size {SIZES[name]} --batch {BATCH} --epochs {epochs} --seed {seed}"
    cit.run("train", *options.split(), env=os.environ | {"OMP_NUM_THREADS": "1"})
    return cit.json("eval", "--split", "val")
