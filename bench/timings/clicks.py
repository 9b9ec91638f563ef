"""Counts what a careful labeller does to correct pre-labels, with and without the page's helps.

Arguments pick among the sets below. Those that end in -val are for choosing settings.

The labeller knows a fruit on sight, so it can tell whether a box in view fits one, at an IoU of
0.5. It cannot foresee what the server will offer. Each click and key counts one, and a drag two.
Without the helps it has the earlier page: drag to draw, move or resize; click and Delete.
"""

import math
import random
import shutil
import statistics
import time
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations, groupby, product
from pathlib import Path

import numpy as np
from PIL import Image

from bench.boxes import CORNERS, corners_of, overlaps
from bench.common import CIT, DATA, Json, check, orchard_photos, run_script, scratch
from tests.review.server import Server

DRAG, FITS, NEAR = 2, 0.5, 0.1
AIM = 0.1  # the pointer's standard error on each axis, in the fruit's sides
RESTS = 3  # of the pointer on a fruit, before the labeller gives up on the offers and drags
MANY_FAULTS = 12  # in view, from which the labeller tries the slider
SELECT_AND_DELETE = 1 + DRAG + 1  # Ctrl, the drag, Delete
CANVAS, FRUIT_ON_SCREEN = (1630, 900), 40  # pixels, on a screen of 1920 x 1080


@dataclass
class Faults:
    """Indices into the boxes and the fruit."""

    misplaced: list[tuple[int, int]]
    false: list[int]
    missed: list[int]

    def __len__(self) -> int:
        return len(self.misplaced) + len(self.false) + len(self.missed)


def faults_of(boxes: np.ndarray, fruit: np.ndarray) -> Faults:
    ious = np.array([overlaps(box, fruit) for box in boxes]).reshape(len(boxes), len(fruit))
    faults = Faults([], list(range(len(boxes))), list(range(len(fruit))))
    for box, one in sorted(np.argwhere(ious >= NEAR).tolist(), key=lambda at: -ious[at[0], at[1]]):
        if box in faults.false and one in faults.missed:
            faults.false.remove(box)
            faults.missed.remove(one)
            if ious[box, one] < FITS:
                faults.misplaced.append((box, one))
    return faults


def fits(box: np.ndarray, fruit: np.ndarray) -> bool:
    return bool(overlaps(fruit, box[None])[0] >= FITS)


def holding(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The indices of the boxes under the pointer, with the one that the page takes first."""
    under = np.flatnonzero(((boxes[:, :2] <= point) & (point <= boxes[:, 2:])).all(1))
    return under[np.argsort((boxes[under, 2:] - boxes[under, :2]).prod(1))]


def cost_of_drawing(boxes: np.ndarray, fruit: np.ndarray) -> int:
    """It takes W first if each corner to start from lies in another box."""
    return DRAG + all(len(holding(boxes, np.array(at))) for at in product(fruit[::2], fruit[1::2]))


def cost_of_dragging(box: np.ndarray, fruit: np.ndarray) -> int:
    """One drag if moving the box or one corner is enough, and else two."""
    tries = [box + np.tile((fruit - box).reshape(2, 2).mean(0), 2)]
    tries += [np.where(np.isin(range(4), at), fruit, box) for at in product((0, 2), (1, 3))]
    return DRAG if any(fits(each, fruit) for each in tries) else 2 * DRAG


def count_views(size: tuple[int, int], boxes: np.ndarray) -> tuple[int, int]:
    """The views that cover a large photo at working zoom, and the wheel's notches to that zoom."""
    side = np.median(np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(1))) if len(boxes) else math.inf
    fit = min(room / length for room, length in zip(CANVAS, size, strict=True))
    scale = max(min(FRUIT_ON_SCREEN / side, 1), fit)
    along = [
        math.ceil((length * scale - FRUIT_ON_SCREEN) / (room - FRUIT_ON_SCREEN) - 1e-9)
        for room, length in zip(CANVAS, size, strict=True)
    ]
    return math.prod(along), math.ceil(math.log(scale / fit) / 0.24)


def replay_unaided(boxes: np.ndarray, fruit: np.ndarray, size: tuple[int, int]) -> Counter[str]:
    faults = faults_of(boxes, fruit)
    views, notches = count_views(size, boxes)
    kept = np.delete(boxes, faults.false, 0)
    return Counter(
        false=2 * len(faults.false),
        misplaced=sum(cost_of_dragging(boxes[box], fruit[one]) for box, one in faults.misplaced),
        missed=sum(cost_of_drawing(kept, fruit[one]) for one in faults.missed),
        views=notches + DRAG * (views - 1) if views > 1 else 0,
    )


def most_in_a_rectangle(centres: np.ndarray, false: set[int]) -> list[int]:
    """The most false boxes that one rectangle selects, and no other box."""
    best: list[int] = []
    downwards = np.argsort(centres[:, 1])
    across = centres[downwards, 0]
    for left, right in combinations(sorted(centres[list(false), 0]), 2):
        between = downwards[(left <= across) & (across <= right)].tolist()
        runs = [list(run) for is_false, run in groupby(between, false.__contains__) if is_false]
        best = max(best, *runs, key=len)
    return best


def as_json(boxes: np.ndarray) -> list[Json]:
    return [dict(zip(CORNERS, box, strict=True)) for box in boxes.tolist()]


@dataclass
class Labeller:
    """One person with the page's helps, over a set of photos."""

    server: Server
    aim: random.Random = field(default_factory=lambda: random.Random(1))
    slider: float = 0
    path: str = ""
    milliseconds: list[float] = field(default_factory=list)
    first_offers: list[float] = field(default_factory=list)  # IoUs, for fruit without a box

    def try_slider(self, boxes: np.ndarray, scores: np.ndarray, fruit: np.ndarray) -> int:
        """The boxes follow the slider as it is dragged, so the labeller can stop at its best."""

        def faults_at(position: float) -> int:
            return len(faults_of(boxes[scores >= position], fruit))

        if faults_at(self.slider) < MANY_FAULTS:
            return 0
        positions = [step / 50 for step in range(50)]
        self.slider = min(positions, key=lambda at: (faults_at(at), abs(at - self.slider)))
        return DRAG

    def offer(self, boxes: np.ndarray, fruit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rests the pointer on the fruit. Gives where, and the box that the page shows, if any."""
        errors = np.clip([self.aim.gauss(0, AIM) for _ in "xy"], -0.5, 0.5)
        point = fruit[:2] + (0.5 + errors) * (fruit[2:] - fruit[:2])
        start = time.perf_counter()
        body = {"x": point[0], "y": point[1], "boxes": as_json(boxes)}
        box = self.server.ask(f"{self.path}/box", body)["box"]
        self.milliseconds.append(1000 * (time.perf_counter() - start))
        return point, corners_of([box])[0] if box else np.zeros(4)

    def add(self, boxes: np.ndarray, fruit: np.ndarray) -> tuple[np.ndarray, int]:
        """A click, or E over another box."""
        for rest in range(RESTS):
            box = self.offer(boxes, fruit)[1]
            if not rest:
                self.first_offers.append(overlaps(fruit, box[None])[0])
            if fits(box, fruit):
                return box, 1
        return fruit, cost_of_drawing(boxes, fruit)

    def replace(self, boxes: np.ndarray, index: int, fruit: np.ndarray) -> tuple[np.ndarray, int]:
        """R if the pointer is in the misplaced box, and else a right click on that as well."""
        for _ in range(RESTS):
            point, box = self.offer(boxes, fruit)
            if fits(box, fruit):
                return box, 1 if index in holding(boxes, point)[:1] else 2
        return fruit, min(cost_of_dragging(boxes[index], fruit), 1 + cost_of_drawing(boxes, fruit))

    def replay(self, state: Json, fruit: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
        self.path = f"photos/{state['id']}"
        while not self.server.ask(f"{self.path}/prepare", {})["ready"]:
            time.sleep(0.02)
        boxes = corners_of(state["boxes"]).astype(float)
        scores = np.array([box["score"] for box in state["boxes"]])
        views = count_views((state["width"], state["height"]), boxes)[0]
        actions = Counter(slider=self.try_slider(boxes, scores, fruit), views=views * (views > 1))
        boxes = boxes[scores >= self.slider]

        while false := faults_of(boxes, fruit).false:
            many = most_in_a_rectangle((boxes[:, :2] + boxes[:, 2:]) / 2, set(false))
            together = len(many) > SELECT_AND_DELETE
            actions["false"] += SELECT_AND_DELETE if together else len(false)
            boxes = np.delete(boxes, many if together else false, 0)
        # A new box may fit a neighbour better than the fruit that it was meant for.
        while faults := faults_of(boxes, fruit):
            if faults.misplaced:
                index, one = faults.misplaced[0]
                boxes[index], cost = self.replace(boxes, index, fruit[one])
                actions["misplaced"] += cost
            elif faults.missed:
                box, cost = self.add(boxes, fruit[faults.missed[0]])
                boxes = np.vstack([boxes, box])
                actions["missed"] += cost
            else:
                boxes = np.delete(boxes, faults.false, 0)
                actions["false"] += len(faults.false)
        return boxes, actions


def tighten(server: Server, state: Json, fruit: np.ndarray) -> list[tuple[float, float]]:
    """Each fruit's IoU in a box whose edges are up to 0.6 of its side too far out, and after T."""
    sides = fruit[:, 2:] - fruit[:, :2]
    slack = np.random.default_rng(state["id"]).uniform(0, 0.6, fruit.shape)
    limits = [state["width"], state["height"]] * 2
    loose = np.clip(fruit + slack * np.hstack([-sides, sides]), 0, limits)
    answer = server.ask(f"photos/{state['id']}/tighten", {"loose": as_json(loose), "boxes": []})
    tight = corners_of(
        [new or old for new, old in zip(answer["boxes"], as_json(loose), strict=True)]
    )
    return [
        tuple(overlaps(one, np.array(both))) for one, *both in zip(fruit, loose, tight, strict=True)
    ]


def true_boxes(photo: Path) -> np.ndarray:
    boxes = ET.parse(photo.with_suffix(".xml")).iter("bndbox")
    return corners_of([{key: float(box.findtext(key, "")) for key in CORNERS} for box in boxes])


Truth = dict[str, np.ndarray]  # by file name


def copies(photos: list[Path], folder: Path) -> Truth:
    return {Path(shutil.copy(photo, folder)).name: true_boxes(photo) for photo in photos}


def trees(tiles: list[Path], folder: Path) -> Truth:
    """Photos of 3840 x 2560, each pieced together from 24 tiles."""
    truth, count = {}, len(tiles) // 24
    places = list(product(range(0, 3840, 640), range(0, 2560, 640)))
    for index in range(count):
        photo, pieces = (
            Image.new("RGB", (3840, 2560)),
            zip(tiles[index::count], places, strict=False),
        )
        boxes = []
        for tile, place in pieces:
            photo.paste(Image.open(tile), place)
            boxes.append(true_boxes(tile) + np.tile(place, 2))
        photo.save(folder / f"{index}.jpg", quality=92)
        truth[f"{index}.jpg"] = np.vstack(boxes)
    return truth


def cherries(half: int) -> list[Path]:
    """A third of the tiles of every other source photo."""
    tiles = sorted(DATA.glob("more-fruit/cherry-*/*.jpg"))
    sources = [list(run) for _, run in groupby(tiles, lambda tile: tile.stem.rpartition("_")[0])]
    return [tile for source in sources[half::2] for tile in source][::3]


def new_fruit(name: str) -> list[Path]:
    folder = DATA / "new-fruit" / name
    stems = set((folder / "splits/val.txt").read_text().splitlines())
    return [path for path in sorted(folder.glob("photos/*.jpg")) if path.stem in stems]


SETS: dict[str, Callable[[Path], Truth]] = {
    "orchard-val": lambda folder: copies(orchard_photos("val"), folder),
    "cherries-val": lambda folder: copies(cherries(0), folder),
    "trees-val": lambda folder: trees(orchard_photos("val")[::2], folder),
    "orchard": lambda folder: copies(orchard_photos("test"), folder),
    "cherries": lambda folder: copies(cherries(1), folder),
    "trees": lambda folder: trees(orchard_photos("test"), folder),
    "pears": lambda folder: copies(new_fruit("pear"), folder),
    "trellis-apples": lambda folder: copies(new_fruit("trellis-apples"), folder),
}


def replay_set(server: Server, truth: Truth) -> None:
    labeller, unaided, aided = Labeller(server), Counter[str](), Counter[str]()
    tightened = []
    for row in server.ask("photos")["photos"]:
        state, fruit = server.ask(f"photos/{row['id']}"), truth[Path(row["path"]).name]
        unaided += replay_unaided(corners_of(state["boxes"]), fruit, (row["width"], row["height"]))
        boxes, actions = labeller.replay(state, fruit)
        aided += actions
        tightened += tighten(server, state, fruit)
        labels = [box | {"class": "fruit"} for box in as_json(boxes)]
        server.ask(labeller.path, state | {"boxes": labels, "verified": True})
    photos, before, after = len(truth), unaided.total(), aided.total()
    print(f"  {photos} photos, {sum(map(len, truth.values()))} fruit")
    print(f"  unaided {before}: {dict(unaided)}\n  aided {after}: {dict(aided)}")
    print(f"  ratio {after / before:.2f}; with Space {(after + photos) / (before + photos):.2f}")
    taken = [iou for iou in labeller.first_offers if iou >= FITS]
    print(
        f"  the first offer fits {len(taken)} of {len(labeller.first_offers)} fruit without a box,"
        f" at a mean IoU of {statistics.mean(taken):.2f}"
    )
    loose, tight = np.mean(tightened, 0)
    print(f"  T takes loose boxes from a mean IoU of {loose:.2f} to {tight:.2f}")
    median, most = np.percentile(labeller.milliseconds, [50, 99])
    print(f"  an offer takes {median:.1f} ms; 99 in 100 take under {most:.1f} ms")


def main(*names: str) -> None:
    for name in names or [name for name in SETS if not name.endswith("-val")]:
        print(name)
        with scratch() as cit:
            (cit.folder / "photos").mkdir()
            truth = SETS[name](cit.folder / "photos")
            cit.run("prelabel", "photos")
            server = Server(CIT, cit.folder)
            try:
                replay_set(server, truth)
            finally:
                server.stop()
            left = sum(
                len(faults_of(corners_of(photo["boxes"]), truth[Path(photo["path"]).name]))
                for photo in cit.lines("list", "--state", "labelled")
            )
            check(not left and not cit.lines("list", "--state", "prelabelled"), "no fault is left")


if __name__ == "__main__":
    run_script(main)
