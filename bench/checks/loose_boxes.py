"""Check that cit-tag measures the fruit: other boxes and other light must give the same fractions.

The argument is the part of the real sets to use: val, or test.
"""

import random
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from bench.boxes import CORNERS
from bench.common import DATA, ORCHARD, check, run_script, scratch

MAX_SHIFT, MAX_SHIFT_ON_NEW_FRUIT = 0.04, 0.06  # of the mean occlusion
MAX_OVERLAP_SHIFT = 0.1  # the boxes' own ellipses move by 0.2
MOST_PHOTOS = 100
Corners = list[float]
LIGHTS = {  # gains of red, green and blue
    "deep shade": (0.22, 0.25, 0.32),
    "sunset": (1.2, 0.85, 0.5),
    "a purple lamp": (1.1, 0.55, 1.2),
}


def grown(least: float, most: float) -> Callable[[Corners], Corners]:
    """Grows a box by a random factor, and shifts it as far as still holds the old one."""
    draw = random.Random(1)

    def grow(box: Corners) -> Corners:
        slack = draw.uniform(least, most) - 1
        across, down = slack * (box[2] - box[0]), slack * (box[3] - box[1])
        left, top = box[0] - draw.random() * across, box[1] - draw.random() * down
        return [left, top, left + box[2] - box[0] + across, top + box[3] - box[1] + down]

    return grow


def write_labels(source: Path, target: Path, change: Callable[[Corners], Corners]) -> None:
    tree = ElementTree.parse(source)
    limits = [float(tree.findtext(f"size/{side}", "0")) for side in ("width", "height")] * 2
    for box in tree.iter("bndbox"):
        elements = [next(box.iter(name)) for name in CORNERS]
        corners = change([float(element.text or 0) for element in elements])
        for element, value, limit in zip(elements, corners, limits, strict=True):
            element.text = f"{min(max(value, 0), limit):.1f}"
    tree.write(target)


def estimate(
    photos: list[Path],
    change: Callable[[Corners], Corners] = list,
    light: tuple[float, float, float] | None = None,
) -> tuple[np.ndarray, list[str]]:
    """Each fruit's occlusion and overlap, and each photo's subset."""
    with scratch() as cit:
        for photo in photos:
            copy = cit.folder / photo.name
            write_labels(photo.with_suffix(".xml"), copy.with_suffix(".xml"), change)
            if light:
                table = [min(round(level * gain), 255) for gain in light for level in range(256)]
                Image.open(photo).convert("RGB").point(table).save(copy, quality=95)
            else:
                copy.write_bytes(photo.read_bytes())
        cit.run("ingest", ".")
        cit.run("tag")
        listed = cit.lines("list")
    fruit = [[box["occlusion"], box["overlap"]] for photo in listed for box in photo["boxes"]]
    return np.array(fruit, dtype=float), [photo["subset"] for photo in listed]


def check_set(folder: Path, part: str) -> None:
    stems = (folder / f"splits/{part}.txt").read_text().split()[:MOST_PHOTOS]
    photos = [folder / f"photos/{stem}.jpg" for stem in stems]
    base, subsets = estimate(photos)
    occlusion, overlap = np.nanmean(base, axis=0)
    print(f"{folder.name}: {len(base)} fruit, occlusion {occlusion:.3f}, overlap {overlap:.3f}")
    variants = {
        "boxes 1 to 2 times as large": estimate(photos, grown(1, 2)),
        "boxes 1.6 times as large": estimate(photos, grown(1.6, 1.6)),
    } | {name: estimate(photos, light=gains) for name, gains in LIGHTS.items()}
    for name, (fractions, new_subsets) in variants.items():
        shift, each = (
            np.nanmean(fractions - base, axis=0),
            np.nanmean(abs(fractions - base), axis=0),
        )
        kept = np.mean([old == new for old, new in zip(subsets, new_subsets, strict=True)])
        check(
            abs(shift[0]) < (MAX_SHIFT if folder == ORCHARD else MAX_SHIFT_ON_NEW_FRUIT)
            and abs(shift[1]) < MAX_OVERLAP_SHIFT,
            f"  {name}: occlusion moves {shift[0]:+.3f} (each fruit {each[0]:.3f}),"
            f" overlap {shift[1]:+.3f} ({each[1]:.3f}); {kept:.0%} keep their subset",
        )


def main(part: str = "test") -> None:
    for folder in (ORCHARD, *(DATA / "new-fruit" / name for name in ("pear", "citrus"))):
        check_set(folder, part)


if __name__ == "__main__":
    run_script(main)
