#!/usr/bin/env python3
"""Checks that ONNX Runtime, given cit-export's file, finds what cit-detect finds in fp32.

Usage: check_onnx.py BIN_DIR ORCHARD957 [WEIGHTS...]

With no weights it takes the starter model, and an `s` of two classes that it trains for a moment.

Photos that need no scaling must give the same boxes to rounding. Others are scaled by different
code on each side, so their boxes are only close, and a fruit at the threshold may come or go.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from brief_s import train_brief_s
from check_counts import overlaps
from ingest_speed import CORNERS
from PIL import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: E402

PHOTOS = 24
SAME_BOX_IOU = 0.8
BRIEF_S = "Model s, barely trained"


def run_cit(tools: Path, folder: Path, *words: str | Path) -> str:
    done = subprocess.run([tools / "cit", *words], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def export(tools: Path, folder: Path, *options: str) -> onnxruntime.InferenceSession:
    path = folder / "model.onnx"
    run_cit(tools, folder, "export", "--format", "onnx", "--out", path, *options)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


def write_photos(tiles: list[Path], folder: Path, size: tuple[int, int], suffix: str) -> None:
    """The top of each tile, in the shape and size asked for."""
    folder.mkdir()
    for tile in tiles:
        photo = Image.open(tile)
        part = (0, 0, size[0] * photo.width // max(size), size[1] * photo.width // max(size))
        photo.resize(size, box=part).save(folder / f"{tile.stem}.{suffix}", quality=92)


def compare(title: str, session: onnxruntime.InferenceSession, printed: str, exact: bool) -> bool:
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    ours, theirs, shifts, changes = 0, 0, [], []
    for photo in map(json.loads, printed.splitlines()):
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
    print(
        f"  {title:24} cit {ours:4}, ONNX {theirs:4}, both {len(shifts):4};"
        f" {'largest' if exact else 'median'} difference {summary(shifts or 0):.3f} px,"
        f" {summary(changes or 0):.1e} in score{'' if ok else '  FAILED'}"
    )
    return ok


def check_raw(
    raw: onnxruntime.InferenceSession, whole: onnxruntime.InferenceSession, folder: Path
) -> bool:
    """In a batch, the raw network's best score for each photo is the whole file's."""
    photos = np.stack([np.asarray(Image.open(path)) for path in sorted(folder.iterdir())[:4]])
    images = (photos.transpose(0, 3, 1, 2) / 255).astype(np.float32)
    best = raw.run(None, {"images": images})[0][:, :, 4:].max((1, 2))
    found = [whole.run(["scores"], {"photo": photo})[0] for photo in photos]
    worst = max(
        abs(top - scores[0]) for top, scores in zip(best, found, strict=True) if len(scores)
    )
    print(f"  {'--raw, batch of 4':24} largest difference {worst:.1e} in score")
    return bool(worst < 1e-4)


def check(tools: Path, tiles: list[Path], folder: Path, model: list[str], trained: bool) -> bool:
    session = export(tools, folder, *model)
    size = int(session.get_modelmeta().custom_metadata_map["size"])
    kinds = [
        ((size, size), "png"),
        ((size, size * 9 // 16), "png"),
        ((size * 3 // 4 + 1, size), "png"),
    ]
    if trained:  # other networks answer the slightest change with other boxes
        kinds += [((640, 640), "jpg"), ((1280, 720), "jpg"), ((4000, 3000), "jpg")]
    results = []
    for number, (sides, suffix) in enumerate(kinds):
        photos = folder / str(number)
        write_photos(tiles[:: 1 + sides[0] // 1000], photos, sides, suffix)
        options = ["--precision", "fp32", "--device", "cpu", "--tile", "none", "--json"]
        printed = run_cit(tools, folder, "detect", photos, *options, *model)
        title = f"{sides[0]} x {sides[1]} {suffix}"
        results.append(compare(title, session, printed, exact=suffix == "png"))
    grey = np.full((90, 70, 3), 114, np.uint8)
    nothing = export(tools, folder, *model, "--conf", "1").run(None, {"photo": grey})
    results.append([output.shape for output in nothing] == [(0, 4), (0,), (0,)])
    results.append(check_raw(export(tools, folder, *model, "--raw"), session, folder / "0"))
    return all(results)


def main(tools: str, data: str, *weights: str) -> None:
    stems = (Path(data) / "splits/val.txt").read_text().split()
    tiles = [Path(data) / f"photos/{stem}.jpg" for stem in stems[:: len(stems) // PHOTOS]]
    binaries = Path(tools).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        models = {file: ["--weights", str(Path(file).resolve())] for file in weights}
        if not weights:
            brief = Path(scratch) / "s.safetensors"
            train_brief_s(binaries, brief)
            models = {"The starter model": [], BRIEF_S: ["--weights", str(brief), "--conf", "0.01"]}
        for title, model in models.items():
            print(title, flush=True)
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if not check(binaries, tiles, folder, model, trained=title != BRIEF_S):
                sys.exit("ONNX Runtime and cit-detect disagree")


if __name__ == "__main__":
    main(*sys.argv[1:])
