#!/usr/bin/env python3
"""Check that the starter model finds citrus, which it was neither trained nor tuned on.

Usage: check_starter.py BIN DATA
Many of those fruit have no box, so only recall can be judged.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from check_curation import CORNERS, Dataset, check

LEAST_RECALL, LEAST_IOU = 0.8, 0.5


def iou(first: dict[str, Any], second: dict[str, Any]) -> float:
    a, b = ([box[corner] for corner in CORNERS] for box in (first, second))
    width, height = (max(min(a[i + 2], b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b))
    return width * height / (areas - width * height)


def count_found(truths: list[dict[str, Any]], guesses: list[dict[str, Any]]) -> int:
    """Each guess, best first, takes at most one box."""
    left = list(truths)
    for guess in guesses:
        overlaps = [iou(truth, guess) for truth in left]
        if overlaps and max(overlaps) >= LEAST_IOU:
            del left[overlaps.index(max(overlaps))]
    return len(truths) - len(left)


def main(tools: Path, data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        dataset = Dataset(tools, Path(scratch) / "cit.db", data / "citrus")
        truths = dataset.photos()
        # Val and test hold only copies of these.
        lines = dataset.run("detect", "--json", data / "citrus/images/train").splitlines()
    fruit = found = guesses = 0
    for photo in map(json.loads, lines):
        boxes = truths[Path(photo["path"]).stem]["boxes"]
        fruit += len(boxes)
        found += count_found(boxes, photo["boxes"])
        guesses += len(photo["boxes"])
    check(
        found >= LEAST_RECALL * fruit > 0,
        f"the starter finds {found} of {fruit} boxed citrus ({found / fruit:.1%})"
        f" in {len(lines)} photos, with {guesses} boxes",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
