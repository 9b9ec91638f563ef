"""Time cit-ingest beside peers/ingest.py and programs/jpeg_alone.c, and the commands that follow.

Arguments name some of photos.py's SETS; the default is all.
"""

import sys
from pathlib import Path

from bench.common import PROGRAMS, Cit, run_script, scratch, timed
from bench.photos import SETS, Shape, make_set


def warm(folder: Path) -> None:
    """Before each side, since a virtual machine may empty its page cache within a minute."""
    for path in folder.glob("*/*"):
        path.read_bytes()


def time_peers(photos: Path, ours: float) -> None:
    script = Path(__file__).parents[1] / "peers/ingest.py"
    warm(photos)
    theirs = timed("tuned Python", sys.executable, script, photos, "--draft")
    print(f"  ingest and check together are {theirs / ours:.2f} times as fast")
    for shrink in (4, 8):
        warm(photos)
        alone = timed(f"decoding alone, 1/{shrink} size", PROGRAMS / "jpeg_alone", photos, shrink)
        print(f"  which is {theirs / alone:.2f} times as fast")


def time_set(cit: Cit, photos: Path, shape: Shape) -> None:
    warm(photos)
    ours = cit.timed("ingest", "ingest", photos) + cit.timed("check", "check")
    if shape.with_baseline:
        time_peers(photos, ours)
    cit.timed("ingest again", "ingest", photos)
    (photos / "row000/IMG_000000.xml").touch()
    cit.timed("ingest after one file changed", "ingest", photos)
    readers = ("status", "list", "list --json")
    for command in readers:
        cit.timed(f"{command}, untagged", *command.split())
    warm(photos)
    cit.timed("first split, which tags", "split")
    for command in (*readers, "split --new", "check", "screen --dry-run"):
        cit.timed(command, *command.split())


def main(*names: str) -> None:
    for name in names or SETS:
        shape, photos = SETS[name], make_set(name)
        width, height = (side * n for side, n in zip(shape.tile_size, shape.grid, strict=True))
        print(f"{shape.photos} photos of {width} x {height}")
        with scratch() as cit:
            time_set(cit, photos, shape)


if __name__ == "__main__":
    run_script(main)
