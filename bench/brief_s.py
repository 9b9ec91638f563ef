"""Weights for `s`, for checks and timings that need the network but not its accuracy."""

import subprocess
import tempfile
from pathlib import Path


def train_brief_s(tools: Path, out: Path) -> None:
    """A few dozen steps on small rendered scenes: enough that no weight is as it started."""
    commands = [
        "synth scenes --count 20 --size 128",
        "ingest scenes",
        "split --ratio 8:1:1",
        "train --model s --weights none --size 128 --batch 4 --epochs 8 --seed 1 --out weights",
    ]
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        for command in commands:
            done = subprocess.run(
                [tools / "cit", *command.split()], cwd=folder, capture_output=True, text=True
            )
            if done.returncode:
                raise SystemExit(done.stderr)
        (Path(folder) / "weights").rename(out)
