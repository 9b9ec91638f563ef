"""Counts the picks of `cit-prelabel --next --subset` that are in the subset.

The starter model picks from orchard957's val, with the labels hidden.
"""

import tempfile
from pathlib import Path

from bench.common import Cit, orchard_photos, run_script, scratch

SUBSETS, PICKS = ("severe-occlusion", "severe-overlap"), 20


def picks_for(subset: str, photos: list[Path]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        cit = Cit(Path(folder))
        for photo in photos:
            (cit.folder / photo.name).symlink_to(photo)
        picks = cit.lines("prelabel", ".", "--next", PICKS, "--subset", subset)
    return [Path(pick["path"]).stem for pick in picks]


def main() -> None:
    photos = orchard_photos("val")
    with scratch(photos[0].parent) as cit:
        cit.run("tag")
        truth = {stem: photo["subset"] for stem, photo in cit.photos().items()}
    for subset in SUBSETS:
        of_all = [truth[photo.stem] for photo in photos]
        picks = [truth[stem] for stem in picks_for(subset, photos)]
        print(
            f"{subset}: {of_all.count(subset)} of {len(of_all)} photos,"
            f" and {picks.count(subset)} of {len(picks)} picks"
        )


if __name__ == "__main__":
    run_script(main)
