"""Checks cit-eval and every slice and band of cit-report against pycocotools, on orchard957."""

import contextlib
import io
import itertools
import json
import random
import re
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bench.boxes import TOLERANCE, coco_truth, largest_gap
from bench.common import DATA, ORCHARD, Cit, Json, check, run_script, scratch

SIZES = ["all", "small", "medium", "large"]


def evaluated(
    truth: Json, found: list[Json], images: list[int], classes: list[int], cap: int, iou: float
) -> COCOeval:
    """Matches every detection, since precision and recall have no cap. AP is at `cap` first.

    The thresholds are `iou`, and then COCO's ten.
    """
    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO()
        labels.dataset = truth
        labels.createIndex()
        result = COCOeval(labels, labels.loadRes([dict(one) for one in found]), "bbox")
        result.params.imgIds, result.params.catIds = images, classes
        result.params.maxDets = [cap, len(found)]
        result.params.iouThrs = np.array([iou, *result.params.iouThrs])
        result.evaluate()
        result.accumulate()
    return result


def figures(result: COCOeval, size: int, threshold: float) -> Json:
    def mean(values: np.ndarray) -> float | None:
        return float(values[values > -1].mean()) if (values > -1).any() else None

    hits = shown = fruit = 0
    for one in result.evalImgs:
        if one and one["aRng"] == result.params.areaRng[size]:
            counted = (np.array(one["dtScores"]) >= threshold) & ~one["dtIgnore"][0].astype(bool)
            hits += int((counted & (one["dtMatches"][0] > 0)).sum())
            shown += int(counted.sum())
            fruit += int((one["gtIgnore"] == 0).sum())
    precision = result.eval["precision"]
    return {
        "fruit": fruit,
        "precision": hits / shown if shown and fruit else None,
        "recall": hits / fruit if fruit else None,
        "f1": 2 * hits / (shown + fruit) if fruit else None,
        "map_at_iou": mean(precision[0, :, :, size, 0]),
        "map50": mean(precision[1, :, :, size, 0]),
        "map50_95": mean(precision[1:, :, :, size, 0]),
    } | {
        f"ap_{SIZES[i]}": mean(precision[1:, :, :, i, 0]) if size in (0, i) else None
        for i in (1, 2, 3)
    }


def normalised(result: COCOeval, truth: Json) -> float:
    """Hoiem's normalised AP: pycocotools' precision, had each class all of its fruit in `truth`."""
    means = []
    for index, category in enumerate(result.params.catIds):
        some, every = (
            sum(one["category_id"] == category and one["area"] >= 0 for one in annotations)
            for annotations in (result.cocoGt.dataset["annotations"], truth["annotations"])
        )
        if some:
            hits = result.eval["precision"][0, :, index, 0, 0]
            means.append((hits * every / (hits * every + (1 - hits) * some)).mean())
    return float(np.mean(means))


def band_of(fraction: float | None) -> str:
    if fraction is None:
        return "unknown"
    names = ["0-10%", "10-30%", "30-60%", "over 60%"]
    return names[(fraction >= 0.1) + (fraction >= 0.3) + (fraction > 0.6)]


def check_bands(
    title: str, report: Json, photos: list[Json], truth: Json, found: list[Json]
) -> None:
    """Other bands' fruit get an area of -1, which puts them outside every range of size."""
    boxes = [box for photo in photos for box in photo["boxes"]]
    images, classes = ([one["id"] for one in truth[key]] for key in ("images", "categories"))
    bands = [band for band in report["bands"] if band["fruit"] and band["by"] != "behind"]
    gap = 0.0
    for band in bands:
        annotations = [
            one if band_of(box[band["by"]]) == band["band"] else one | {"area": -1}
            for one, box in zip(truth["annotations"], boxes, strict=True)
        ]
        chosen = truth | {"annotations": annotations}
        result = evaluated(chosen, found, images, classes, report["cap"], report["iou"])
        every = figures(result, 0, report["threshold"])
        theirs = {key: every[key] for key in ("fruit", "map50", "map50_95", "map_at_iou")}
        theirs["map_normalised"] = normalised(result, truth)
        gap = max(gap, largest_gap(f"{band['by']} {band['band']}", band, theirs))
    check(
        bands and gap <= TOLERANCE,
        f"{title}: {len(bands)} bands, largest difference from pycocotools {gap:.1e}",
    )


def check_slices(cit: Cit, title: str, truth: Json, found: list[Json], iou: float = 0.5) -> None:
    photos = cit.lines("list", "--split", "test")
    truth = coco_truth(photos, truth["images"], truth["categories"])
    cit.write_json("truth.json", truth)
    cit.write_json("found.json", found)
    cit.run("eval", "--detections", "found.json", "--coco", "truth.json", "--name", title)
    keys = ["--by-occlusion", "--by", "size", "--by", "subset,class", "--iou", str(iou)]
    report = cit.json("report", "--run", title, *keys)
    rows = [row for row in report["rows"] if row["photos"]]
    ids = {image["file_name"]: image["id"] for image in truth["images"]}
    gap = 0.0
    for row in rows:
        chosen = dict(zip(row["by"].split(","), row["slice"].split(", "), strict=True))
        images = [
            ids[Path(photo["path"]).name]
            for photo in photos
            if chosen.get("subset") in (None, photo["subset"])
        ]
        classes = [c["id"] for c in truth["categories"] if chosen.get("class") in (None, c["name"])]
        result = evaluated(truth, found, images, classes, report["cap"], iou)
        theirs = figures(result, SIZES.index(chosen.get("size", "all")), row["threshold"])
        gap = max(gap, largest_gap(row["slice"], row, theirs))
    check(
        rows and gap <= TOLERANCE,
        f"{title}: {len(rows)} slices, cap {report['cap']},"
        f" largest difference from pycocotools {gap:.1e}",
    )
    if report["cap"] == 300:  # pycocotools takes minutes over a dense tree
        check_bands(title, report, photos, truth, found)


def make_awkward(photos: Path, truth: Json, found: list[Json]) -> None:
    """Difficult boxes, tied scores and IoUs, over 300 detections, and ids out of name order."""
    chance = random.Random(1)
    for image in truth["images"]:
        label = (photos / image["file_name"]).with_suffix(".xml")
        text = re.sub(r"<difficult>.*?</difficult>", "", label.read_text())
        label.write_text(
            re.sub(
                "</name>",
                lambda _: f"</name><difficult>{chance.random() < 0.2:d}</difficult>",
                text,
            )
        )
    ids = [image["id"] for image in truth["images"]]
    new_ids = dict(zip(ids, chance.sample(ids, len(ids)), strict=True))
    found += [dict(one) for one in found if one["image_id"] % 10 == 0 for _ in range(4)]
    chance.shuffle(found)
    for image in truth["images"]:
        image["id"] = new_ids[image["id"]]
    for one in found:
        one["image_id"] = new_ids[one["image_id"]]
        one["score"] = round(one["score"], 1)
        one["bbox"] = [round(number) for number in one["bbox"]]


def make_dense(photos: Path, truth: Json, found: list[Json]) -> None:
    """400 more fruit on one photo, and more detections of them than even the raised cap."""
    chance = random.Random(2)
    image, category = truth["images"][0], truth["categories"][0]
    objects = ""
    for x, y in itertools.product(range(0, 600, 30), repeat=2):
        objects += (
            f"<object><name>{category['name']}</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + 25}</xmax><ymax>{y + 25}</ymax></bndbox></object>"
        )
        for _ in range(3):
            box = [x + chance.randrange(12), y, 25, 25]
            ids = {"image_id": image["id"], "category_id": category["id"]}
            found.append(ids | {"bbox": box, "score": chance.random()})
    label = (photos / image["file_name"]).with_suffix(".xml")
    label.write_text(label.read_text().replace("</annotation>", objects + "</annotation>"))


def main() -> None:
    scoring = DATA / "scoring"
    truth_file, found_file = scoring / "test-truth.json", scoring / "test-detections.json"
    with scratch() as cit:
        photos = cit.folder / "photos"
        photos.mkdir()
        for file in (ORCHARD / "photos").iterdir():
            (photos / file.name).write_bytes(file.read_bytes())
        cit.run("ingest", photos)
        cit.run("split", "--from", ORCHARD / "splits")
        ours = cit.json("eval", "--detections", found_file, "--coco", truth_file)
        expected = json.loads((scoring / "expected.json").read_text())["max_dets_300"]
        gap = largest_gap("expected.json", ours, expected)
        check(gap <= TOLERANCE, f"cit-eval: largest difference from expected.json {gap:.1e}")

        # Leaf occlusion need not be known for every subset to get photos.
        subsets = ["clear", "occlusion", "severe-occlusion", "overlap", "severe-overlap"]
        lines = [f"{p['path']},{subsets[i % 5]}\n" for i, p in enumerate(cit.lines("list"))]
        (cit.folder / "subsets.csv").write_text("photo,subset\n" + "".join(lines))
        cit.run("tag", "--from", "subsets.csv")
        truth, found = json.loads(truth_file.read_text()), json.loads(found_file.read_text())
        check_slices(cit, "plain", truth, found)
        make_awkward(photos, truth, found)
        cit.run("ingest", photos)
        assert any(box["difficult"] for photo in cit.lines("list") for box in photo["boxes"])
        check_slices(cit, "difficult boxes and ties", truth, found)
        check_slices(cit, "the same at IoU 0.3", truth, found, 0.3)
        make_dense(photos, truth, found)
        cit.run("ingest", photos)
        check_slices(cit, "a dense tree", truth, found)


if __name__ == "__main__":
    run_script(main)
