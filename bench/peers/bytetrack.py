"""Counts with Ultralytics' ByteTrack: each track that lasts long enough is a fruit."""

import itertools
from collections import Counter
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from ultralytics.engine.results import Boxes
from ultralytics.trackers.byte_tracker import BYTETracker

from bench.boxes import corners_of
from bench.common import Json


class Settings(NamedTuple):
    high_score: float  # also that of a new track
    match: float
    fuse_score: bool
    buffer: int  # frames


GRID = [
    Settings(score, match, fuse, buffer)
    for score, (match, fuse), buffer in itertools.product(
        (0.2, 0.35), ((0.8, True), (0.8, False), (0.95, False)), (30, 90)
    )
]


def track_lengths(frames: list[Json], settings: Settings) -> np.ndarray:
    """In how many of the frames each track was found."""
    tracker = BYTETracker(
        SimpleNamespace(
            track_high_thresh=settings.high_score,
            track_low_thresh=0.1,
            new_track_thresh=settings.high_score,
            track_buffer=settings.buffer,
            match_thresh=settings.match,
            fuse_score=settings.fuse_score,
        )
    )
    lengths: Counter[int] = Counter()
    for frame in frames:
        scores = np.array([box["score"] for box in frame["boxes"]])
        rows = np.column_stack([corners_of(frame["boxes"]), scores, np.zeros_like(scores)])
        tracks = tracker.update(Boxes(rows, (frame["height"], frame["width"])))
        lengths.update(int(track[4]) for track in tracks)
    return np.array(list(lengths.values()))
