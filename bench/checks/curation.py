"""Check cit-split, and cit-export with LabelImg's, Ultralytics' and COCO's readers."""

import contextlib
import io
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from bench.boxes import CORNERS
from bench.common import DATA, ORCHARD, Cit, Json, check, orchard_photos, run_script, scratch

PARTS = ("train", "val", "test")
# A photo as a reader sees it: its file, part, size, and boxes as (class, corners).
Seen = tuple[Path, str, tuple[int, int], list[tuple[str, list[float]]]]


def new_split(cit: Cit, *options: str | Path) -> dict[str, str]:
    cit.run("split", "--new", *options)
    return {stem: photo["split"] for stem, photo in cit.photos().items()}


def sizes(parts: dict[str, str]) -> list[int]:
    counts = Counter(parts.values())
    return [counts[part] for part in PARTS]


def parted(parts: dict[str, str], fields: int) -> int:
    """How many sets of stems with the same first fields lie in more than one part."""
    found = defaultdict(set)
    for stem, part in parts.items():
        found["_".join(stem.split("_")[:fields])].add(part)
    return sum(len(where) > 1 for where in found.values())


def check_splits(cit: Cit) -> None:
    check(sizes(new_split(cit, "--group-by", "none")) == [670, 191, 96], "7:2:1 is 670/191/96")
    paper = new_split(cit, "--group-by", "none", "--counts", "670:190:97")
    check(sizes(paper) == [670, 190, 97], "--counts gives the paper's sizes")
    for seed in "012":
        parts = new_split(cit, "--seed", seed)
        check(parted(parts, 3) == 0, f"by default no photo's tiles are parted: {sizes(parts)}")
        parts = new_split(cit, "--seed", seed, "--group-by", "^[^_]+")
        misses = [
            abs(n / 9.57 - fraction) for n, fraction in zip(sizes(parts), (70, 20, 10), strict=True)
        ]
        check(
            parted(parts, 1) == 0 and max(misses) <= 1, f"by tree, within a point: {sizes(parts)}"
        )
    given = {photo.stem: part for part in PARTS for photo in orchard_photos(part)}
    check(new_split(cit, "--from", ORCHARD / "splits") == given, "--from follows the lists")


def read_with_labelimg(folder: Path) -> Iterator[Seen]:
    from libs.pascal_voc_io import PascalVocReader

    for part in PARTS:
        for stem in (folder / f"ImageSets/Main/{part}.txt").read_text().splitlines():
            reader = PascalVocReader(str(folder / f"Annotations/{stem}.xml"))
            boxes = [(name, [*points[0], *points[2]]) for name, points, *_ in reader.get_shapes()]
            file = folder / f"JPEGImages/{stem}.jpg"
            with Image.open(file) as image:
                yield file, part, image.size, boxes


def read_with_ultralytics(folder: Path) -> Iterator[Seen]:
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset
    from ultralytics.utils import USER_CONFIG_DIR

    (USER_CONFIG_DIR / "Arial.ttf").touch()  # or it downloads this font, for plots
    data = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    for part in PARTS:
        for label in YOLODataset(img_path=data[part], data=data, augment=False).labels:
            height, width = label["shape"]
            boxes = []
            for number, (x, y, w, h) in zip(label["cls"][:, 0], label["bboxes"], strict=True):
                left, top = (x - w / 2) * width, (y - h / 2) * height
                corners = [left, top, left + w * width, top + h * height]
                boxes.append((data["names"][int(number)], corners))
            yield Path(label["im_file"]), part, (width, height), boxes


def read_with_pycocotools(folder: Path) -> Iterator[Seen]:
    from pycocotools.coco import COCO

    for part in PARTS:
        with contextlib.redirect_stdout(io.StringIO()):
            coco = COCO(str(folder / f"annotations/instances_{part}.json"))
        for number, image in coco.imgs.items():
            boxes = []
            for box in coco.loadAnns(coco.getAnnIds(imgIds=number)):
                x, y, w, h = box["bbox"]
                boxes.append((coco.cats[box["category_id"]]["name"], [x, y, x + w, y + h]))
            file = folder / "images" / part / image["file_name"]
            yield file, part, (image["width"], image["height"]), boxes


def agrees(seen: Seen, photo: Json, size: tuple[int, int], tolerance: float) -> bool:
    file, part, stated_size, boxes = seen
    scales = (size[0] / photo["width"], size[1] / photo["height"]) * 2
    with Image.open(file) as image:
        if (part, stated_size, image.size) != (photo["split"], size, size):
            return False
    return len(boxes) == len(photo["boxes"]) and all(
        name == box["class"] and abs(value - box[corner] * scale) < tolerance
        for (name, values), box in zip(boxes, photo["boxes"], strict=True)
        for value, corner, scale in zip(values, CORNERS, scales, strict=True)
    )


def check_exports(cit: Cit) -> None:
    photos = cit.photos()
    readers = {
        "voc": read_with_labelimg,
        "yolo": read_with_ultralytics,
        "coco": read_with_pycocotools,
    }
    for name, reader in readers.items():
        for size, options in (((640, 640), []), ((1280, 720), ["--size", "1280x720"])):
            folder = cit.folder / f"{name}{size[0]}"
            cit.run("export", "--format", name, "--out", folder, *options)
            seen = {each[0].stem: each for each in reader(folder)}
            tolerance = 1 if name == "voc" and options else 0.01  # LabelImg cuts off fractions
            same = seen.keys() == photos.keys() and all(
                agrees(seen[stem], photo, size, tolerance) for stem, photo in photos.items()
            )
            boxes = sum(len(each[3]) for each in seen.values())
            check(same, f"{reader.__name__} at {size}: {len(seen)} photos, {boxes} boxes")


def check_citrus(cit: Cit) -> None:
    own = cit.json("split", "--from", DATA / "citrus")
    check(len(own["leaks"]) == 290, "all 290 val and test pictures of citrus leak")
    cit.run("split", "--new")
    where = defaultdict(set)
    for photo in cit.lines("list"):
        where[(cit.folder / photo["path"]).read_bytes()].add(photo["split"])
    check(all(len(parts) == 1 for parts in where.values()), "a new split parts no copies")


def main() -> None:
    with scratch(ORCHARD / "photos") as cit:
        os.environ["YOLO_CONFIG_DIR"] = str(cit.folder)
        check_splits(cit)
        check_exports(cit)
    with scratch(DATA / "citrus") as cit:
        check_citrus(cit)


if __name__ == "__main__":
    run_script(main)
