"""Checks that ONNX Runtime, given cit-export's file, finds what cit-detect finds in fp32.

Arguments are weights files. With none it takes the starter model, and an `s` of two classes that it
trains for a moment.

Photos that need no scaling must give the same boxes to rounding. Others are scaled by different
code on each side, so their boxes are only close, and a fruit at the threshold may come or go.
"""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

from bench.boxes import CORNERS, overlaps
from bench.common import Cit, Json, check, orchard_photos, run_script, scratch, train_brief_s

PHOTOS = 24
SAME_BOX_IOU = 0.8


def export(cit: Cit, *options: object) -> onnxruntime.InferenceSession:
    path = cit.folder / "model.onnx"
    cit.run("export", "--format", "onnx", "--out", path, *options)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


def write_photos(tiles: list[Path], folder: Path, size: tuple[int, int], suffix: str) -> None:
    """The top of each tile, in the shape and size asked for."""
    folder.mkdir()
    for tile in tiles:
        photo = Image.open(tile)
        part = (0, 0, size[0] * photo.width // max(size), size[1] * photo.width // max(size))
        photo.resize(size, box=part).save(folder / f"{tile.stem}.{suffix}", quality=92)


def compare(
    title: str, session: onnxruntime.InferenceSession, found: list[Json], exact: bool
) -> None:
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    ours, theirs, shifts, changes = 0, 0, [], []
    for photo in found:
        boxes, scores, indices = session.run(None, {"photo": np.asarray(Image.open(photo["path"]))})
        ours, theirs = ours + len(photo["boxes"]), theirs + len(boxes)
        for one in photo["boxes"] if len(boxes) else []:
            box = np.array([one[corner] for corner in CORNERS])
            iou = overlaps(box, boxes)
            best = int(iou.argmax())
            if iou[best] > SAME_BOX_IOU and classes[indices[best]] == one["class"]:
                shifts.append(np.abs(boxes[best] - box).max())
                changes.append(abs(scores[best] - one["score"]))
    if exact:
        ok = 0 < ours == theirs == len(shifts) and max(shifts) < 0.02 and max(changes) < 1e-4
    else:
        ok = len(shifts) > 0.9 * max(ours, theirs)
    summary = np.max if exact else np.median
    check(
        ok,
        f"{title:24} cit {ours:4}, ONNX {theirs:4}, both {len(shifts):4};"
        f" {'largest' if exact else 'median'} difference {summary(shifts or 0):.3f} px,"
        f" {summary(changes or 0):.1e} in score",
    )


def check_raw(
    raw: onnxruntime.InferenceSession, whole: onnxruntime.InferenceSession, folder: Path
) -> None:
    """In a batch, the raw network's best score for each photo is the whole file's."""
    photos = np.stack([np.asarray(Image.open(path)) for path in sorted(folder.iterdir())[:4]])
    images = (photos.transpose(0, 3, 1, 2) / 255).astype(np.float32)
    best = raw.run(None, {"images": images})[0][:, :, 4:].max((1, 2))
    found = [whole.run(["scores"], {"photo": photo})[0] for photo in photos]
    worst = max(
        abs(top - scores[0]) for top, scores in zip(best, found, strict=True) if len(scores)
    )
    check(worst < 1e-4, f"{'--raw, batch of 4':24} largest difference {worst:.1e} in score")


def check_model(cit: Cit, *model: object, trained: bool = True) -> None:
    searching, val = export(cit, *model), orchard_photos("val")
    tiles = val[:: len(val) // PHOTOS]
    size = int(searching.get_modelmeta().custom_metadata_map["size"])
    session = export(cit, *model, "--size", size)
    kinds = [
        ((size, size), "png"),
        ((size, size * 9 // 16), "png"),
        ((size * 3 // 4 + 1, size), "png"),
    ]
    if trained:  # other networks answer the slightest change with other boxes
        kinds += [((640, 640), "jpg"), ((1280, 720), "jpg"), ((4000, 3000), "jpg")]
    for number, (sides, suffix) in enumerate(kinds):
        photos = cit.folder / str(number)
        write_photos(tiles[:: 1 + sides[0] // 1000], photos, sides, suffix)
        options = ["--precision", "fp32", "--device", "cpu", "--tile", "none"]
        found = cit.lines("detect", photos, *options, *model)
        compare(f"{sides[0]} x {sides[1]} {suffix}", session, found, exact=suffix == "png")
    if trained:
        found = cit.lines("detect", cit.folder / "3", "--precision", "fp32", *model)
        compare("640 x 640, no --size", searching, found, exact=False)
    grey = np.full((90, 70, 3), 114, np.uint8)
    nothing = export(cit, *model, "--conf", "1").run(None, {"photo": grey})
    check([output.shape for output in nothing] == [(0, 4), (0,), (0,)], "no fruit, empty outputs")
    faint = export(cit, *model, "--size", size, "--conf", "0.001")
    check_raw(export(cit, *model, "--raw"), faint, cit.folder / "0")


def main(*files: str) -> None:
    for file in files:
        print(file)
        with scratch() as cit:
            check_model(cit, "--weights", Path(file).resolve())
    if files:
        return
    print("The starter model")
    with scratch() as cit:
        check_model(cit)
    print("Model s, barely trained")
    with scratch() as cit:
        train_brief_s(cit.folder / "s.safetensors")
        check_model(cit, "--weights", "s.safetensors", "--conf", "0.01", trained=False)


if __name__ == "__main__":
    run_script(main)
