"""What a skilled Python user would write instead of cit-ingest, on every core.

Arguments: PHOTOS [--draft]

For each photo: content hash, decoding, perceptual hash, sharpness and XML; one SQLite transaction
in all. --draft decodes grey at a quarter size, the fastest that Pillow offers for these checks.
"""

import hashlib
import io
import sqlite3
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from lxml import etree
from PIL import Image

CORNERS = ("xmin", "ymin", "xmax", "ymax")
Row = tuple[object, ...]


def read(path: Path) -> tuple[Row, list[Row]]:
    data = path.read_bytes()
    image = Image.open(io.BytesIO(data))
    size = image.size
    if "--draft" in sys.argv:
        image.draft("L", (size[0] // 4, size[1] // 4))
    grey = image.convert("L")
    small, g = np.asarray(grey.resize((9, 8), Image.Resampling.BOX)), np.asarray(grey, np.float32)
    laplacian = g[1:-1, :-2] + g[1:-1, 2:] + g[:-2, 1:-1] + g[2:, 1:-1] - 4 * g[1:-1, 1:-1]
    look = np.packbits(small[:, 1:] > small[:, :-1]).tobytes()
    boxes: list[Row] = [
        (str(path), node.findtext("name"), *(float(node.findtext(f"bndbox/{c}")) for c in CORNERS))
        for node in etree.parse(path.with_suffix(".xml")).iterfind("object")
    ]
    return (str(path), *size, hashlib.sha256(data).digest(), look, float(laplacian.var())), boxes


def main() -> None:
    paths = sorted(Path(sys.argv[1]).rglob("*.jpg"))
    with tempfile.TemporaryDirectory() as tmp, Pool() as pool, sqlite3.connect(f"{tmp}/db") as db:
        db.execute("create table image(path, width, height, sha, look, sharpness)")
        db.execute("create table box(path, class, xmin, ymin, xmax, ymax)")
        for image, boxes in pool.imap_unordered(read, paths, min(32, len(paths) // 32 + 1)):
            db.execute("insert into image values(?, ?, ?, ?, ?, ?)", image)
            db.executemany("insert into box values(?, ?, ?, ?, ?, ?)", boxes)


if __name__ == "__main__":
    main()
