"""Check cit-check's duplicates and cit-screen's verdicts on real photos and altered copies."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter

from bench.common import DATA, Cit, check, run_script, scratch

Change = Callable[[Image.Image], Image.Image]
COPIES = 100
# The near-duplicates that each set really has: three under watermarks, and one mirrored.
KNOWN_COPIES: dict[str, set[tuple[str, str]]] = {
    "orchard957/photos": set(),
    "citrus/images/train": {("30", "151"), ("382", "184"), ("425", "158"), ("555", "118")},
}


def moved(fraction: float) -> Change:
    """The next frame of a burst: the view has moved by `fraction` of its width."""

    def change(photo: Image.Image) -> Image.Image:
        width, height = photo.size
        return photo.crop((round(width * fraction), round(height * fraction / 2), width, height))

    return change


def blurred(sigma: float) -> Change:
    return lambda photo: photo.filter(ImageFilter.GaussianBlur(sigma * max(photo.size) / 640))


def exposed(gain: float) -> Change:
    return lambda photo: ImageEnhance.Brightness(photo).enhance(gain)


# Each change, and the fraction of its copies that must be noticed.
NEAR_COPIES: dict[str, tuple[Change, float]] = {
    "recompressed": (lambda photo: photo, 1),
    "a third the size": (lambda photo: photo.resize((photo.width // 3, photo.height // 3)), 0.99),
    # A nearly plain photo is judged strictly, as fruit before a plain background must be.
    "stretched to 1280x720": (lambda photo: photo.resize((1280, 720)), 0.99),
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


def write_copies(sources: list[Path], folder: Path, change: Change, quality: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for source in sources:
        change(Image.open(source).convert("RGB")).save(folder / source.name, quality=quality)


def near_copies(cit: Cit) -> dict[str, str]:
    """For each, the first photo of its group."""
    problems = cit.json("check")["problems"]
    return {each["path"]: each["photo"] for each in problems if each["kind"] == "near-duplicate"}


def check_near_copies(cit: Cit, sources: list[Path]) -> None:
    for what, (change, least) in NEAR_COPIES.items():
        write_copies(sources, cit.folder / "x", change, quality=50)
        firsts = near_copies(cit)
        in_right_group = [
            firsts[f"x/{source.name}"] == firsts.get(original, original)
            for source in sources
            for original in [f"photos/{source.name}"]
            if f"x/{source.name}" in firsts
        ]
        right, wrong = in_right_group.count(True), in_right_group.count(False)
        claim = f"{what:26} {right:3} of {COPIES}, {wrong} in a wrong group"
        check(right >= least * COPIES and not wrong, claim)


def count_spoilt(cit: Cit, *words: str) -> int:
    return len(cit.json("screen", "-n", "--only=blur", "--only=exposure", *words)["excluded"])


def check_set(cit: Cit, photos: Path, known: set[tuple[str, str]]) -> None:
    (cit.folder / "photos").symlink_to(photos)
    (cit.folder / "x").mkdir()
    cit.run("ingest", "photos", "x")
    near = {(Path(copy).stem, Path(first).stem) for copy, first in near_copies(cit).items()}
    spoilt = count_spoilt(cit, "--labelled")
    claim = f"as it is: {len(near)} near-duplicates, {spoilt} blurred or badly exposed"
    check(near == known and spoilt <= 6, claim)

    sources = random.Random(0).sample(sorted(photos.glob("*.jpg")), COPIES)
    check_near_copies(cit, sources)
    for what, (change, least) in SPOILT.items():
        write_copies(sources, cit.folder / "x", change, quality=85)
        found = count_spoilt(cit, "x")
        check(found >= least * COPIES, f"{what:26} {found:3} of {COPIES}")


def main() -> None:
    with scratch(DATA / "citrus") as cit:
        leaks = [each for each in cit.json("check")["problems"] if each["kind"] == "leak"]
    copies = sum("a copy of" in leak["message"] for leak in leaks)
    claim = f"citrus: {copies} val and test photos are copies of training photos"
    check(copies == len(leaks) == 290, claim)
    for photos, known in KNOWN_COPIES.items():
        print(photos)
        with scratch() as cit:
            check_set(cit, DATA / photos, known)


if __name__ == "__main__":
    run_script(main)
