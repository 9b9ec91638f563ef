"""Follows docs/harvest.md from videos to a harvest, in an orchard whose fruit are known.

Each tree is a tile of orchard957's val part, and its hand count is the number of the tile's
labels. The trees touch, as in a hedge. BUILD/walks keeps the videos and counts for the next run.
"""

import json
import random
import subprocess
from pathlib import Path

import cv2
import numpy as np

from bench.common import CIT, Cit, Json, check, orchard_photos, run_script, scratch
from bench.photos import tile_boxes
from bench.walks import FOLDER, RATE, TILE, film

ROWS, TREES_A_ROW, FILMED, BY_HAND, DRAWS = 3, 40, 60, 15, 400
TREES = ROWS * TREES_A_ROW
SIDE = 384  # of a frame, which is one tree wide
REACH = 0.25  # of each neighbour, that a tree's own video shows


def name_of(tree: int) -> str:
    return f"row{tree // TREES_A_ROW + 1}-tree{tree % TREES_A_ROW + 1:02}"


def pan(tiles: list[Path | None], start: float, end: float, seconds: float, video: Path) -> None:
    """The frame's left edge goes from `start` to `end`, in tiles. None is a gap."""
    gap = np.full((TILE, TILE, 3), 128, np.uint8)
    picture = np.hstack([cv2.imread(str(tile)) if tile else gap for tile in tiles])
    picture = cv2.resize(picture, (SIDE * len(tiles), SIDE), interpolation=cv2.INTER_AREA)
    lefts = SIDE * np.linspace(start, end, round(seconds * RATE))
    video.parent.mkdir(parents=True, exist_ok=True)
    film(picture, [np.array([[1, 0, -left], [0, 1, 0]]) for left in lefts], (SIDE, SIDE), video)


def film_orchard(tiles: list[Path], folder: Path, neighbours: bool) -> None:
    for row in range(ROWS):
        hedge = [None, *tiles[row * TREES_A_ROW :][:TREES_A_ROW], None]
        if neighbours:
            whole = folder / f"block-a/row{row + 1}.mp4"
            pan(hedge, 1 - REACH, TREES_A_ROW + REACH, TREES_A_ROW, whole)
        for place in range(TREES_A_ROW):
            shown = hedge[place : place + 3] if neighbours else [None, hedge[place + 1], None]
            video = folder / f"block-a/{name_of(row * TREES_A_ROW + place)}.mp4"
            pan(shown, 1 - REACH, 1 + REACH, 1, video)


def camera_counts(tiles: list[Path], name: str, neighbours: bool) -> dict[str, str]:
    """Each video's line of JSON, by its stem."""
    saved = FOLDER / f"{name}.json"
    if not saved.exists():
        film_orchard(tiles, FOLDER / name, neighbours)
        saved.write_text(Cit(FOLDER).run("count", name, "--json"))
    return {Path(json.loads(line)["path"]).stem: line for line in saved.read_text().splitlines()}


def harvest(cit: Cit, lines: list[str], hand: dict[int, int], *options: object) -> Json | None:
    """None if it is refused."""
    (cit.folder / "counts.json").write_text("\n".join(lines))
    sheet = [f"a,{t // TREES_A_ROW + 1},{t % TREES_A_ROW + 1},{n}" for t, n in hand.items()]
    (cit.folder / "hand.csv").write_text("\n".join(["block,row,tree,hand count", *sheet]))
    words = [CIT, "count", "counts.json", "--hand-counts", "hand.csv", "--json", *options]
    done = subprocess.run(list(map(str, words)), cwd=cit.folder, capture_output=True, text=True)
    if done.returncode and "no harvest" not in done.stderr:
        raise SystemExit(done.stderr)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])["harvest"]


def report(title: str, answers: list[Json | None], truth: int) -> float:
    """Returns the fraction of the intervals that hold the truth."""
    given = [answer for answer in answers if answer]
    errors = np.array([answer["harvest_fruit"] / truth - 1 for answer in given])
    held = np.mean([a["harvest_fruit_low"] <= truth <= a["harvest_fruit_high"] for a in given])
    print(
        f"{title}: refused {1 - len(given) / len(answers):.1%}, bias {errors.mean():+.1%},"
        f" mean error {np.abs(errors).mean():.1%}, held the truth {held:.1%}"
    )
    return float(held)


def main() -> None:
    rng = random.Random(1)
    tiles = rng.sample(orchard_photos("val"), TREES)
    fruit = [len(tile_boxes(tile)) for tile in tiles]
    hedge, alone = camera_counts(tiles, "orchard", True), camera_counts(tiles, "alone", False)
    rows = [hedge[f"row{row + 1}"] for row in range(ROWS)]
    draws = [rng.sample(range(TREES), FILMED) for _ in range(DRAWS)]
    print(f"{TREES} trees hold {sum(fruit)} fruit. {DRAWS} draws of {BY_HAND} hand counts:")

    def follow(title: str, trees: dict[str, str], with_rows: bool) -> float:
        answers = []
        with scratch() as cit:
            for drawn in draws:
                lines = [trees[name_of(tree)] for tree in drawn]
                hand = {tree: fruit[tree] for tree in drawn[:BY_HAND]}
                answers.append(
                    harvest(cit, rows + lines[:BY_HAND], hand, "--trees-per-row", TREES_A_ROW)
                    if with_rows
                    else harvest(cit, lines, hand, "--trees", TREES)
                )
        return report(title, answers, sum(fruit))

    # This is one orchard. How near to 95% the rate is over many is for checks/harvest.py.
    held = follow(f"{FILMED} trees, with their neighbours", hedge, False)
    check(held >= 0.93, "at least 93% of the intervals hold the truth")
    # What the manual warns of. The single trees are filmed at half the rows' pace.
    follow("whole rows, and trees alone", alone, True)
    follow("whole rows, and trees with their neighbours", hedge, True)


if __name__ == "__main__":
    run_script(main)
