"""Times cit-count on 1080p videos, and compares its memory for a long video and a short one.

Argument: the long video's length in minutes, 60 by default. The times include start-up.
"""

from pathlib import Path

from bench.common import CIT, Cit, check, execute, run_script, scratch
from bench.timings.video import H264, film, repeated

SECONDS = 60
MOST_GROWTH = 1.15


def peak_megabytes(cit: Cit, video: Path) -> float:
    peak = cit.folder / "peak"
    execute("/usr/bin/time", "-f", "%M", "-o", peak, CIT, "count", video, cwd=cit.folder)
    return int(peak.read_text()) / 1024


def main(minutes: str = "60") -> None:
    with scratch() as cit:
        cit.run("synth", "row", "--walk", 15, "--size", "1920x1080")
        walk = cit.folder / "row/walk.mp4"
        clips = {"a pan over real photos": film(cit.folder, "pan.mp4", H264), "a walk": walk}
        videos = {name: repeated(clip, SECONDS) for name, clip in clips.items()}
        for name, video in videos.items():
            seconds = cit.timed(f"{SECONDS} s of {name}", "count", video)
            check(seconds < SECONDS, f"{SECONDS / seconds:.1f} times as fast as it plays")
        short = peak_megabytes(cit, videos["a walk"])
        long = peak_megabytes(cit, repeated(walk, SECONDS * float(minutes)))
        check(long <= MOST_GROWTH * short, f"{short:.0f} MB for 1 minute, {long:.0f} for {minutes}")


if __name__ == "__main__":
    run_script(main)
