"""Checks cit-count, beside ByteTrack, on videos in which every fruit is known.

The settings of both were chosen on the tuning videos, and the check is on the others. With the
argument `tune` it reports on the tuning videos, and searches ByteTrack's settings.
BUILD/walks keeps the videos for the next run.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.boxes import corners_of, overlaps
from bench.common import Json, check, execute, run_script, scratch
from bench.peers.bytetrack import GRID, Settings, track_lengths
from bench.walks import RATE, Fruit, read_truth, real_pan, rendered_walk

THRESHOLD = 0.2  # the starter's
LEAST_IOU = 0.3  # a box may frame only the visible part
SEEN_SECONDS = 0.3  # the detector sees a fruit that it finds for this long in all
PHOTO_STEP = 30  # frames between the photos of a run
GROUND = 0.2
DEFAULT_FPS = 10  # the goals are for default settings; the other figures are only printed

# By frames a second: the best on the tuning videos, and the fewest frames of a fruit's track.
BYTETRACK = {10: (Settings(0.35, 0.95, False, 30), 4), 30: (Settings(0.35, 0.95, False, 90), 17)}


def videos(tuning: bool) -> dict[str, list[Path]]:
    seeds = range(1, 4) if tuning else range(11, 15)
    return {
        "rendered walks": [rendered_walk(seed) for seed in seeds],
        "pans over real photos": [real_pan("val" if tuning else "test", seed) for seed in seeds],
    }


def count(path: Path, *options: object) -> list[Json]:
    """cit-count's frames, with each detection and the number of its fruit."""
    with scratch() as cit:
        cit.run("count", path, "--conf", THRESHOLD, "--tracks", "tracks.json", *options)
        return [json.loads(line) for line in (cit.folder / "tracks.json").open()]


def count_photos(folder: Path) -> list[Json]:
    with scratch() as cit:
        taken = f"-vf select=not(mod(n\\,{PHOTO_STEP})) -vsync 0 -q:v 3 -start_number 0".split()
        execute("ffmpeg", "-i", folder / "walk.mp4", *taken, cit.folder / "%d.jpg")
        frames = count(cit.folder)
    return [frame | {"frame": PHOTO_STEP * int(Path(frame["path"]).stem)} for frame in frames]


def identify(frames: list[Json], truth: dict[int, list[Fruit]]) -> list[tuple[Json, Fruit | None]]:
    """Each box, best first, with the true fruit that it lies on."""
    pairs = []
    for frame in frames:
        fruit = truth.get(frame["frame"], [])
        boxes = np.array([one.box for one in fruit]).reshape(-1, 4)
        free = np.ones(len(fruit))
        for box, corners in zip(frame["boxes"], corners_of(frame["boxes"]), strict=True):
            iou = overlaps(corners, boxes) * free
            hit = len(iou) and iou.max() >= LEAST_IOU
            pairs.append((box, fruit[iou.argmax()] if hit else None))
            if hit:
                free[iou.argmax()] = 0
    return pairs


class Result(NamedTuple):
    seen: int  # the truth
    counted: int
    missed: int  # seen, and not counted
    twice: int
    glimpsed: int  # a true fruit that was found too briefly to be seen
    false: int  # no fruit, or one with no label

    def error(self, counted: int | None = None) -> float:
        return (self.counted if counted is None else counted) / self.seen - 1


def judge(frames: list[Json], folder: Path, least_frames: float, place: str = "") -> Result:
    found: Counter[int] = Counter()
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for box, fruit in identify(frames, read_truth(folder)):
        wanted = fruit.number if fruit and place in ("", fruit.place) else 0
        found[wanted] += box["score"] >= THRESHOLD
        if box["fruit"]:
            votes[box["fruit"]][wanted] += 1
    seen = {number for number, times in found.items() if number and times >= least_frames}
    meant = [vote.most_common(1)[0][0] for vote in votes.values()]
    true, false = set(meant) - {0}, meant.count(0)
    twice = len(meant) - false - len(true)
    return Result(len(seen), len(meant), len(seen - true), twice, len(true - seen), false)


def mean_error(errors: list[float]) -> float:
    return float(np.abs(errors).mean())


def report(title: str, results: list[Result]) -> float:
    errors = [result.error() for result in results]
    total = Result(*map(sum, zip(*results, strict=True)))
    print(f"{title}: {mean_error(errors):.1%} ({' '.join(f'{e:+.1%}' for e in errors)}); {total}")
    return mean_error(errors)


def tune_bytetrack(runs: list[tuple[list[Json], Result]]) -> tuple[Settings, int]:
    tried = []
    for settings in GRID:
        lengths = [(track_lengths(frames, settings), result) for frames, result in runs]
        for least in range(1, RATE):
            errors = [result.error((found >= least).sum()) for found, result in lengths]
            tried.append((mean_error(errors), settings, least))
    return min(tried)[1:]


def compare(sets: dict[str, list[Path]], fps: int, tuning: bool) -> None:
    runs: dict[str, list[tuple[list[Json], Result]]] = defaultdict(list)
    for name, folders in sets.items():
        for folder in folders:
            frames = count(folder / "walk.mp4", "--fps", fps)
            runs[name].append((frames, judge(frames, folder, round(SEEN_SECONDS * fps))))
    settings, least = tune_bytetrack(sum(runs.values(), [])) if tuning else BYTETRACK[fps]
    print(f"At {fps} frames a second. ByteTrack: {settings}, tracks of {least} frames or more")
    for name, done in runs.items():
        ours = report(name, [result for _, result in done])
        theirs = [r.error((track_lengths(f, settings) >= least).sum()) for f, r in done]
        figures = f"{mean_error(theirs):.1%} ({' '.join(f'{e:+.1%}' for e in theirs)})"
        print(f"  ByteTrack: {figures}")
        if fps == DEFAULT_FPS:
            check(ours <= 0.05, "within 5%")
            check(2 * ours <= mean_error(theirs), "half the error of ByteTrack")


def main(part: str = "report") -> None:
    sets = videos(part == "tune")
    for fps in BYTETRACK:
        compare(sets, fps, part == "tune")
    near = [
        judge(count(folder / "walk.mp4", "--near-row", "--ground", GROUND), folder, 3, "near")
        for folder in sets["rendered walks"]
    ]
    report("the near row alone", near)
    for name, folders in sets.items():
        report(f"{name}, as photos", [judge(count_photos(f), f, 1) for f in folders])


if __name__ == "__main__":
    run_script(main)
