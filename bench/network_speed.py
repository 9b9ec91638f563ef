#!/usr/bin/env python3
"""Times model `s` at 640 px in cit and in PyTorch, turn about, since such machines are noisy.

Usage: network_speed.py ENGINE_PROGRAM [OPTION...]      options go to both sides, e.g. --fp32
"""

import json
import subprocess
import sys
from pathlib import Path

JOBS = {
    "detection, batch 1": (3, ["--repeats", "15"]),
    "training, batch 16": (2, ["--train", "--batch", "16", "--repeats", "1"]),
}


def main(engine: str, options: list[str]) -> None:
    sides = {
        "cit": [engine],
        "PyTorch": [sys.executable, str(Path(__file__).with_name("torch_agyolo.py"))],
    }
    for job, (rounds, arguments) in JOBS.items():
        results: dict[str, list[dict]] = {side: [] for side in sides}
        for _ in range(rounds):
            for side, command in sides.items():
                printed = subprocess.check_output(command + arguments + options)
                results[side].append(json.loads(printed))
        best = {side: min(runs, key=lambda run: run["seconds"]) for side, runs in results.items()}
        print(f"Model s, {job}: {best['PyTorch']['seconds'] / best['cit']['seconds']:.2f}x PyTorch")
        for side, run in best.items():
            print(
                f"  {side:8} {1e3 * run['seconds']:8.0f} ms"
                f" {run['photos_per_second']:6.2f} photos/s"
                f" {run['peak_gb']:5.1f} GB   {run['device']}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
