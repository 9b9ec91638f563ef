"""Time cit-prelabel with the starter model, on unlabelled photos of 1280 x 720.

An argument takes fewer of the photos. They are linked into a folder beside their set, without
their labels, so the XML files go to the same disk.
"""

import os

from bench.common import run_script, scratch
from bench.photos import make_set


def main(count: str | None = None) -> None:
    kept = make_set("720p")
    photos = sorted(kept.glob("*/*.jpg"))[: int(count) if count else None]
    with scratch(inside=kept.parent) as cit:
        for photo in photos:
            link = cit.folder / "photos" / photo.relative_to(kept)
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
            cit.timed(name, *line.split())


if __name__ == "__main__":
    run_script(main)
