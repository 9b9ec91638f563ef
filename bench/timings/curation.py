"""Time cit-tag, cit-split and cit-export as the dataset grows.

Arguments are numbers of photos.

Each photo has 20 boxes and is one of 8 tiles. The photos are tiny, so the times are those of
labels and files, not of pixels, and their fruit are too small to judge: tag.py times that.
BUILD/curation-photos keeps the photos for the next run.
"""

import random
from pathlib import Path

from PIL import Image

from bench.common import BUILD, run_script, scratch

BOX = (
    "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    "</bndbox></object>"
)


def make_photos(folder: Path, count: int) -> None:
    rows = ["photo,xmin,ymin,xmax,ymax,occlusion"]
    for index in range(count):
        rng = random.Random(index)
        path = folder / f"row{index // 400}/tree{index // 8}_{index % 8}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (16, 16), rng.randbytes(256)).resize((128, 128)).save(path)
        objects = ""
        for _ in range(20):
            x, y = rng.randrange(112), rng.randrange(112)
            objects += BOX.format(rng.choice(("ripe", "unripe")), x, y, x + 11, y + 11)
            rows.append(f"{path.name},{x},{y},{x + 11},{y + 11},{(x * y + index) % 70 / 100}")
        path.with_suffix(".xml").write_text(f"<annotation>{objects}</annotation>")
    (folder / "shares.csv").write_text("\n".join(rows))


def main(*counts: str) -> None:
    for count in counts:
        photos = BUILD / "curation-photos" / count
        if not (photos / "shares.csv").exists():
            make_photos(photos, int(count))
        steps = {
            "ingest": ["ingest", str(photos)],
            "first split, with any tagging": ["split"],
            "split again": ["split"],
            "new split with folds": ["split", "--new", "--folds", "5", "--group-by", "none"],
            "tag": ["tag"],
            "tag every fruit from CSV": ["tag", "--from", str(photos / "shares.csv")],
            "split after that": ["split", "--new"],
            "export": ["export", "--format", "yolo", "--out", "out"],
        }
        print(f"{count} photos")
        with scratch() as cit:
            for name, words in steps.items():
                cit.timed(name, *words)


if __name__ == "__main__":
    run_script(main)
