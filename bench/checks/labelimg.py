"""Check cit-prelabel's files with LabelImg's own reader and writer, on real photos."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from libs.labelFile import LabelFile
from libs.pascal_voc_io import PascalVocReader

from bench.boxes import CORNERS
from bench.common import Cit, Json, all_orchard_photos, check, run_script, scratch

PHOTOS, CLASS = 200, "脐橙 & <citrus>"
SHAPE_KEYS = ("label", "points", "line_color", "fill_color", "difficult")


def read(photo: Path) -> list[Json]:
    shapes = PascalVocReader(str(photo.with_suffix(".xml"))).get_shapes()
    return [dict(zip(SHAPE_KEYS, shape, strict=True)) for shape in shapes]


def save(photo: Path, shapes: list[Json], verified: bool = False) -> None:
    file = LabelFile()
    file.verified = verified
    file.save_pascal_voc_format(str(photo.with_suffix(".xml")), shapes, str(photo), None)


def seen(photo: Path) -> list[list[Any]]:
    return [[shape["label"], *shape["points"][0], *shape["points"][2]] for shape in read(photo)]


def stored(photo: Json) -> list[list[Any]]:
    return [[box[key] for key in ("class", *CORNERS)] for box in photo["boxes"]]


def labelled(cit: Cit) -> set[str]:
    cit.run("ingest")
    states = {stem: photo["state"] for stem, photo in cit.photos().items()}
    return {stem for stem, state in states.items() if state != "prelabelled"}


def prelabel(cit: Cit, *options: str) -> list[Path]:
    """The photos, class list and folder to save in, from the command that cit prints."""
    command = cit.run("prelabel", "--class", CLASS, *options).splitlines()[-1]
    return [cit.folder / path for path in shlex.split(command)[1:]]


def check_picks(cit: Cit) -> None:
    folder, _, labels = prelabel(cit, "--next", "3")
    links = sorted(folder.glob("*.jpg"))
    check(len(links) == 3 and labels == folder, "the printed command opens just the picks")
    save(links[0], read(links[0]), verified=True)
    cit.run("ingest")
    check(cit.photos()[links[0].stem]["state"] == "labelled", "a save there reaches the photo")
    links[0].with_suffix(".xml").resolve().unlink()


def check_untouched(cit: Cit, photos: list[Path]) -> None:
    folder, classes, labels = prelabel(cit)
    check(folder.samefile(photos[0].parent) and labels == folder, "the command opens the photos")
    check(classes.read_text(encoding="utf-8").splitlines() == [CLASS], "and the class list")
    written = {stem: stored(photo) for stem, photo in cit.photos().items()}
    boxes = [box for each in written.values() for box in each]
    at_edge = sum(1 in box[1:3] for box in boxes)
    check(
        at_edge > 0 and written == {photo.stem: seen(photo) for photo in photos},
        f"LabelImg reads all {len(boxes)} boxes as cit has them, {at_edge} at the top or left edge",
    )
    for photo in photos:
        save(photo, read(photo))
    check(b"<prelabel>" not in photos[0].with_suffix(".xml").read_bytes(), "it drops the marker")
    check(written == {photo.stem: seen(photo) for photo in photos}, "it saves the same integers")
    check(not labelled(cit), f"all {len(photos)} stay prelabelled")


def check_edits(cit: Cit, photos: list[Path]) -> None:
    edited = [photo for photo in photos if len(read(photo)) > 1][:6]
    moved, deleted, added, reclassed, difficult, verified = shapes = list(map(read, edited))
    moved[0]["points"][2] = tuple(value - 1 for value in moved[0]["points"][2])
    moved[0]["points"][1] = moved[0]["points"][3] = moved[0]["points"][2]
    del deleted[0]
    added.append({**added[0], "points": [(2.5, 2.5), (9.5, 9.5)]})
    reclassed[0]["label"] = "lemon"
    difficult[0]["difficult"] = True
    for photo, changed in zip(edited, shapes, strict=True):
        save(photo, changed, verified=changed is verified)
    check(labelled(cit) == {photo.stem for photo in edited}, "each kind of edit makes labels")
    kept = sum(map(len, shapes)) - 2
    expected = {"photos": 6, "kept": kept, "moved": 1, "deleted": 1, "added": 1, "reclassed": 1}
    counted = cit.json("status")["corrections"]
    check(counted == expected, f"cit-status counts them: {counted}")


def main() -> None:
    with scratch() as cit:
        folder = cit.folder / "my photos"
        folder.mkdir()
        photos = [Path(shutil.copy(source, folder)) for source in all_orchard_photos()[:PHOTOS]]
        cit.run("ingest", folder)
        check_picks(cit)
        check_untouched(cit, photos)
        with scratch(folder) as fresh:
            check(not labelled(fresh), "a new dataset knows them by their folder's list")
        check_edits(cit, photos)


if __name__ == "__main__":
    run_script(main)
