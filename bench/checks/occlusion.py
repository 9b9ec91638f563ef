"""Check cit-tag's estimates against known fractions, and against what a detector misses."""

import numpy as np

from bench.boxes import corners_of
from bench.common import ORCHARD, Cit, check, run_script, scratch

MAX_REAL_ERROR, MIN_RANK_CORRELATION, MAX_RENDERED_ERROR, MAX_OVERLAP_ERROR = 0.09, 0.8, 0.05, 0.02


def check_real(cit: Cit) -> None:
    cit.run("tag", "--strict", "--from", ORCHARD / "hidden-shares.csv")
    for stage in ("ripe", "unripe"):
        agreement = cit.json("tag", "--class", stage)["agreement"]
        found = agreement["occlusion"]
        error, correlation = found["mean_error"], found["rank_correlation"]
        check(
            error <= MAX_REAL_ERROR and correlation >= MIN_RANK_CORRELATION,
            f"orchard957, {found['fruit']} {stage} fruit: mean error {error:.3f},"
            f" rank correlation {correlation:.3f}, bias {found['bias']:.3f};"
            f" mean error of behind {agreement['behind']['mean_error']:.3f}",
        )


def sampled_overlap(boxes: np.ndarray) -> np.ndarray:
    """The fraction of each box's ellipse that the others cover, on 20,000 points of a spiral."""
    steps = np.arange(20000)
    disc = np.sqrt((steps + 0.5) / len(steps)) * np.exp(1j * steps * np.pi * (3 - 5**0.5))
    middles, radii = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    fractions = np.zeros(len(boxes))
    for own in range(len(boxes)):
        near = (abs(middles - middles[own]) < radii + radii[own]).all(axis=1)
        near[own] = False
        points = middles[own] + radii[own] * np.stack([disc.real, disc.imag], axis=1)
        reach = ((points[:, None] - middles[near]) / radii[near]) ** 2
        fractions[own] = (reach.sum(axis=2) < 1).any(axis=1).mean()
    return fractions


def check_rendered(cit: Cit) -> None:
    cit.run("synth", "scenes", "--count", "300", "--seed", "2027")
    cit.run("ingest", "scenes")
    cit.run("tag")
    estimated = [photo["boxes"] for photo in cit.photos().values() if photo["boxes"]]
    cit.run("tag", "--strict", "--from", "scenes/hidden-shares.csv")
    exact = [box for photo in cit.photos().values() for box in photo["boxes"]]
    fruit = [box for boxes in estimated for box in boxes]
    truth = np.array([box["occlusion"] for box in exact])
    misses = np.array([box["occlusion"] for box in fruit]) - truth
    behind = np.mean([abs(a["behind"] - b["behind"]) for a, b in zip(fruit, exact, strict=True)])
    geometry = np.concatenate([sampled_overlap(corners_of(boxes)) for boxes in estimated])
    overlap = abs(geometry - [box["overlap"] for box in fruit]).max()
    error, severe = abs(misses).mean(), misses[truth > 0.6]
    check(
        error <= MAX_RENDERED_ERROR,
        f"rendered, {len(fruit)} fruit: mean error {error:.3f}; of behind {behind:.3f}",
    )
    check(
        abs(severe.mean()) <= MAX_RENDERED_ERROR,
        f"rendered, the {len(severe)} over 60% hidden: bias {severe.mean():.3f}",
    )
    check(overlap <= MAX_OVERLAP_ERROR, f"rendered: largest error of overlap {overlap:.3f}")


def check_recall(cit: Cit) -> None:
    cit.run("split", "--from", ORCHARD / "splits")
    bands = cit.json("report", "--run", "starter", "--split", "val", "--by-occlusion")["bands"]
    known = [band for band in bands if band["by"] == "occlusion" and band["band"] != "unknown"]
    for band in known:
        print(band["band"], band["fruit"], "fruit, recall", band["recall"], band["recall_interval"])
    step = np.diff([band["recall"] for band in known]).max()
    check(step < 0, f"recall falls from each band to the next, by at least {-step:.3f}")


def main() -> None:
    with scratch(ORCHARD / "photos") as cit:
        check_recall(cit)
        check_real(cit)
    with scratch() as cit:
        check_rendered(cit)


if __name__ == "__main__":
    run_script(main)
