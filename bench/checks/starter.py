"""Check that the starter model finds citrus, which it was neither trained nor tuned on.

Many of those fruit have no box, so only recall can be judged.
"""

from pathlib import Path

from bench.boxes import corners_of, count_hits
from bench.common import DATA, check, run_script, scratch

LEAST_RECALL = 0.8


def main() -> None:
    with scratch(DATA / "citrus") as cit:
        truths = cit.photos()
        # Val and test hold only copies of these.
        photos = cit.lines("detect", DATA / "citrus/images/train")
    fruit = found = predicted = 0
    for photo in photos:
        boxes = truths[Path(photo["path"]).stem]["boxes"]
        fruit += len(boxes)
        found += count_hits(corners_of(photo["boxes"]), corners_of(boxes))
        predicted += len(photo["boxes"])
    check(
        found >= LEAST_RECALL * fruit > 0,
        f"the starter finds {found} of {fruit} boxed citrus ({found / fruit:.1%})"
        f" in {len(photos)} photos, with {predicted} boxes",
    )


if __name__ == "__main__":
    run_script(main)
