#!/usr/bin/env python3
"""Check cit-check's duplicates and cit-screen's verdicts on real photos and altered copies.

Usage: check_duplicates.py BIN_DIR DATA
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image, ImageEnhance, ImageFilter

Change = Callable[[Image.Image], Image.Image]
COPIES = 100


def moved(share: float) -> Change:
    """The next frame of a burst: the view has moved by `share` of its width."""

    def change(photo: Image.Image) -> Image.Image:
        width, height = photo.size
        return photo.crop((round(width * share), round(height * share / 2), width, height))

    return change


def blurred(sigma: float) -> Change:
    return lambda photo: photo.filter(ImageFilter.GaussianBlur(sigma * max(photo.size) / 640))


def exposed(gain: float) -> Change:
    return lambda photo: ImageEnhance.Brightness(photo).enhance(gain)


# Each change, and the share of its copies that must be noticed.
NEAR_COPIES: dict[str, tuple[Change, float]] = {
    "recompressed": (lambda photo: photo, 1),
    "a third the size": (lambda photo: photo.resize((photo.width // 3, photo.height // 3)), 0.99),
    "stretched to 1280x720": (lambda photo: photo.resize((1280, 720)), 1),
    "20% darker": (exposed(0.8), 1),
    "turned 1 degree": (lambda photo: photo.rotate(1, Image.Resampling.BILINEAR), 0.9),
    "moved 2%": (moved(0.02), 0.95),
    "moved 4%": (moved(0.04), 0.5),
}
SPOILT: dict[str, tuple[Change, float]] = {
    "blurred, sigma 3 in 640": (blurred(3), 0.99),
    "exposed x0.25": (exposed(0.25), 0.99),
    "exposed x4": (exposed(4), 0.3),
}


def cit(tools: Path, folder: Path, *arguments: str) -> Any:
    done = subprocess.run(
        [tools / "cit", *arguments, "--json"], cwd=folder, check=True, capture_output=True
    )
    return json.loads(done.stdout)


def write_copies(sources: list[Path], folder: Path, change: Change, quality: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for source in sources:
        change(Image.open(source).convert("RGB")).save(folder / source.name, quality=quality)


def verdict(what: str, found: int, least: float) -> bool:
    passed = found >= least * COPIES
    print(f"  {what:26} {found:3} of {COPIES}{'' if passed else '  TOO FEW'}")
    return passed


def check_set(tools: Path, photos: Path, folder: Path) -> bool:
    (folder / "photos").symlink_to(photos)
    (folder / "x").mkdir()
    cit(tools, folder, "ingest", "photos", "x")
    counts = cit(tools, folder, "check")["counts"]
    spoilt = cit(tools, folder, "screen", "-n", "--labelled", "--only=blur", "--only=exposure")
    print(f"  as it is: {counts['near-duplicate']} near-duplicates, ", end="")
    print(f"{len(spoilt['excluded'])} blurred or badly exposed")
    passed = bool(counts["near-duplicate"] <= 3 and len(spoilt["excluded"]) <= 6)

    sources = random.Random(0).sample(sorted(photos.glob("*.jpg")), COPIES)
    for what, (change, least) in NEAR_COPIES.items():
        write_copies(sources, folder / "x", change, quality=50)
        firsts = {
            problem["path"]: problem["photo"]
            for problem in cit(tools, folder, "check")["problems"]
            if problem["kind"] == "near-duplicate"
        }
        in_right_group = Counter(
            firsts[f"x/{source.name}"] == firsts.get(original, original)
            for source in sources
            for original in [f"photos/{source.name}"]
            if f"x/{source.name}" in firsts
        )
        passed &= verdict(what, in_right_group[True], least) and not in_right_group[False]
    for what, (change, least) in SPOILT.items():
        write_copies(sources, folder / "x", change, quality=85)
        screened = cit(tools, folder, "screen", "-n", "--only=blur", "--only=exposure", "x")
        passed &= verdict(what, len(screened["excluded"]), least)
    return passed


def check_citrus_leaks(tools: Path, data: Path, folder: Path) -> bool:
    cit(tools, folder, "ingest", str(data / "citrus"))
    leaks = [p for p in cit(tools, folder, "check")["problems"] if p["kind"] == "leak"]
    copies = sum("a copy of" in leak["message"] for leak in leaks)
    print(f"citrus: {copies} val and test photos are copies of training photos")
    return copies == len(leaks) == 290


def main() -> int:
    tools, data = (Path(argument).resolve() for argument in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as scratch:
        passed = check_citrus_leaks(tools, data, Path(scratch))
    for photos in ("orchard957/photos", "citrus/images/train"):
        print(photos)
        with tempfile.TemporaryDirectory() as scratch:
            passed &= check_set(tools, data / photos, Path(scratch))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
