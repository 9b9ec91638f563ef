#!/usr/bin/env python3
"""Time cit-prelabel with the starter model, on unlabelled photos of 1280 x 720.

Usage: prelabel_speed.py BIN DATA FOLDER [PHOTOS]

The photos are ingest_speed.py's, which FOLDER keeps. They are linked into a folder beside those,
without their labels, so the XML files go to the same disk.
"""

import os
import sys
import tempfile
from pathlib import Path

from ingest_speed import SETS, make_set, timed


def main() -> None:
    tools, data, kept = (Path(argument).resolve() for argument in sys.argv[1:4])
    make_set(kept / "720p", SETS["720p"], data)
    count = int(sys.argv[4]) if len(sys.argv) > 4 else SETS["720p"].photos
    photos = sorted((kept / "720p").glob("*/*.jpg"))[:count]
    with tempfile.TemporaryDirectory(dir=kept) as scratch:
        for photo in photos:
            link = Path(scratch, "photos", photo.parent.name, photo.name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(photo)
        os.sync()
        print(f"{len(photos)} photos of 1280 x 720")
        for name, line in (
            ("ingest", "ingest photos"),
            ("prelabel", "prelabel"),
            ("prelabel again", "prelabel"),
            ("--next 50", "prelabel --next 50"),
            ("--next 50 --subset", "prelabel --next 50 --subset severe-occlusion"),
        ):
            timed(name, [tools / "cit", *line.split()], scratch)


if __name__ == "__main__":
    main()
