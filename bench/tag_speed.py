#!/usr/bin/env python3
"""Time cit-tag on 100,000 fruit in 8,000 photos, again, and after one photo is relabelled.

Usage: tag_speed.py BIN DATA

The photos are copies of orchard957's fuller tiles, each made distinct by bytes after its end.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from check_curation import Dataset

PHOTOS, FEWEST_BOXES = 8000, 7


def timed(dataset: Dataset, name: str) -> None:
    start = time.perf_counter()
    result = json.loads(dataset.run("tag", "--json"))
    seconds, fruit = time.perf_counter() - start, result["shares"]["occlusion"]["estimated"]
    print(f"{name:<14} {seconds:6.2f} s for {fruit} fruit in {result['photos']} photos", flush=True)


def main() -> None:
    labels = sorted((Path(sys.argv[2]) / "orchard957/photos").glob("*.xml"))
    full = [label for label in labels if label.read_text().count("<object>") >= FEWEST_BOXES]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index in range(PHOTOS):
            label = full[index % len(full)]
            photo = label.with_suffix(".jpg").read_bytes() + str(index).encode()
            (folder / f"{index}.jpg").write_bytes(photo)
            (folder / f"{index}.xml").write_bytes(label.read_bytes())
        dataset = Dataset(Path(sys.argv[1]).resolve(), folder / "cit.db", folder)
        timed(dataset, "first run")
        timed(dataset, "second run")
        edited = folder / "0.xml"
        edited.write_text(edited.read_text().replace("<difficult>0", "<difficult>1", 1))
        timed(dataset, "one relabelled")


if __name__ == "__main__":
    main()
