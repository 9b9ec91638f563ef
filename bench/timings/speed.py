"""Times cit beside its peers, turn about, since such machines are noisy.

Detection runs from JPEG files to boxes, without start-up; peers/detect.py says how the peers do.
Every peer runs once, and then the two fastest of each kind run again, as cit does. A side's best
round counts. A ratio above 1 means that cit is the faster.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bench.common import (
    CIT,
    PROGRAMS,
    execute,
    orchard_photos,
    run_script,
    seconds_for,
    train_brief_s,
)
from bench.peers.detect import Job
from bench.photos import Shape, write_photo

NANOS = ("yolov8n", "yolo11n", "yolo26n")
RUNTIMES = (
    ("PyTorch", "bf16"),
    ("ONNXRuntime", "fp32"),
    ("ONNXRuntime", "int8"),
    ("OpenVINO", "bf16"),
    ("OpenVINO", "int8"),
)
ONLY_AVX2 = [
    "env",
    "CIT_CPU_KERNELS=avx2",
    "ONEDNN_MAX_CPU_ISA=AVX2",
    "ATEN_CPU_CAPABILITY=avx2",
    "MKL_ENABLE_INSTRUCTIONS=AVX2",
]


class Own(NamedTuple):
    model: str
    precision: str
    size: int


def output_of(*command: object) -> str:
    return execute(*command, stderr=None).stdout


def peer_script(name: str) -> list[str]:
    return [sys.executable, "-m", f"bench.peers.{name}"]


def report(title: str, ours: float, theirs: float, peer: str, unit: str = "photos/s") -> None:
    ratio = theirs / ours if unit == "s" else ours / theirs
    print(f"  {title:26} {ours:8.2f} against {theirs:7.2f} {unit:8} {ratio:5.2f}x  {peer}")


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.cache = options.cache.resolve()
        self.size, self.pace = options.size, options.pace
        self.weights = {"n": options.weights, "s": self.cache / "s.safetensors"}
        self.tiles, self.large = self.cache / "tiles", self.cache / "12mp/row000"
        tiles = orchard_photos("val")
        if not self.large.exists():
            self.tiles.mkdir(parents=True, exist_ok=True)
            for tile in tiles:
                shutil.copyfile(tile, self.tiles / tile.name)
            for index in range(8):
                write_photo(self.large.parent, Shape(8, (800, 750), (5, 4)), tiles, index)

    def prepare(self, peers: Iterable[Job]) -> None:
        missing = [job for job in peers if not job.file(self.cache).exists()]
        if missing:
            output_of(*peer_script("models"), self.cache, self.tiles, *missing)

    def weights_of(self, model: str) -> Path | str:
        if model == "s" and not self.weights["s"].exists():
            train_brief_s(self.weights["s"])
        return self.weights[model]

    def time_detection(
        self, jobs: list[Own | Job], seconds: float, photos: Path, limits: Iterable[str] = ()
    ) -> dict:
        """Photos a second by job. Each runtime has a process, so that no idle thread spins."""
        seconds *= self.pace
        peers = [job for job in jobs if isinstance(job, Job)]
        speeds: dict[Own | Job, float] = {}
        self.prepare(peers)
        for job in jobs:
            if isinstance(job, Own):
                program = [PROGRAMS / "detect_speed", self.weights_of(job.model)]
                speeds[job] = float(
                    output_of(*limits, *program, job.precision, job.size, photos, seconds)
                )
        for runtime in sorted({job.runtime for job in peers}):
            own = [job for job in peers if job.runtime == runtime]
            script = [*peer_script("detect"), self.cache, photos, seconds]
            printed = output_of(*limits, *script, *own)
            speeds |= {Job.parse(job): speed for job, speed in json.loads(printed).items()}
        return speeds

    def race(self, ours: list[Own], kinds: list[list[Job]], heat: float, final: float) -> dict:
        speeds = self.time_detection([*ours, *sum(kinds, [])], heat, self.tiles)
        fastest = [job for kind in kinds for job in sorted(kind, key=speeds.__getitem__)[-2:]]
        for job, speed in self.time_detection([*ours, *fastest], final, self.tiles).items():
            speeds[job] = max(speeds[job], speed)
        return speeds


def detection_s(bench: Bench) -> None:
    print("Model s at 640 px")
    peers = [Job(*runtime, "s", (640, 640)) for runtime in RUNTIMES]
    ours = [Own("s", "float", 640), Own("s", "int8", 640)]
    kinds = [[job for job in peers if (job.precision == "int8") == is_int8] for is_int8 in (0, 1)]
    speeds = bench.race(ours, kinds, 1, 1.5)
    for job, rivals in zip(ours, (kinds[0], peers), strict=True):
        for peer in rivals:
            name = f"{peer.runtime} {peer.precision}"
            report(f"cit {job.precision}", speeds[job], speeds[peer], name)


def detection_n(bench: Bench) -> None:
    sizes = sorted({bench.size, 640})
    kinds = {
        size: [Job(*runtime, nano, (size, size)) for nano in NANOS for runtime in RUNTIMES]
        for size in sizes
    }
    ours = [Own("n", precision, size) for size in sizes for precision in ("float", "int8")]
    speeds = bench.race(ours, list(kinds.values()), 0.25, 1.2)
    print("Ultralytics' nano models, in photos a second")
    print(" " * 17 + "".join(f"{' '.join(runtime):>18}" for runtime in RUNTIMES))
    for size in sizes:
        for nano in NANOS:
            row = "".join(f"{speeds[job]:18.1f}" for job in kinds[size] if job.network == nano)
            print(f"  {nano} at {size:<4}{row}")
    print("Model n against the fastest of them")
    for job in ours:
        for size in sorted({job.size, 640}):
            peer = max(kinds[size], key=speeds.__getitem__)
            report(f"cit {job.precision} at {job.size}", speeds[job], speeds[peer], str(peer))


def train_both(bench: Bench, title: str, options: list[str], limits: Iterable[str] = ()) -> None:
    sides = [[str(PROGRAMS / "engine")], peer_script("torch_agyolo")]
    ours, theirs = (
        json.loads(output_of(*limits, *side, "--train", *options))["photos_per_second"]
        for side in sides
    )
    report(title, ours, theirs, "PyTorch")


def training(bench: Bench) -> None:
    print("Training s at 640 px in bf16")
    train_both(bench, "batch 16", ["--batch", "16", "--repeats", "1"])


def cold_start(bench: Bench) -> None:
    print("One photo of 640 x 640 in a new process, with the files in the page cache")
    photo = min(bench.tiles.iterdir())
    for model, network, size in ("n", "yolo26n", bench.size), ("s", "s", 640):
        peers = [
            Job(runtime, "fp32", network, (size, size)) for runtime in ("ONNXRuntime", "OpenVINO")
        ]
        bench.prepare(peers)
        weights = bench.weights_of(model)
        ours = [CIT, "detect", photo, "--size", size]
        ours += [] if weights == "starter" else ["--weights", Path(weights).resolve()]
        script = [*peer_script("detect"), bench.cache, bench.tiles, 0]
        # cit runs where there is no dataset, whose model it would take.
        commands = [(ours, bench.cache), *(([*script, peer], None) for peer in peers)]
        rounds = [
            [seconds_for(execute, *line, cwd=cwd) for line, cwd in commands] for _ in range(2)
        ]
        best = [min(times) for times in zip(*rounds, strict=True)]
        for peer, seconds in zip(peers, best[1:], strict=True):
            report(f"cit-detect, {model}", best[0], seconds, f"{peer}, with Python's start", "s")


def against_pytorch(
    bench: Bench, photos: Path, shapes: list[tuple[int, int]], limits: list[str]
) -> None:
    """`shapes` holds the inputs of n and s."""
    ours, theirs = ("fp32", "fp32") if limits is ONLY_AVX2 else ("float", "bf16")
    nanos = [Job("PyTorch", theirs, nano, shapes[0]) for nano in NANOS]
    s = Job("PyTorch", theirs, "s", shapes[1])
    jobs = [Own("n", ours, shapes[0][0]), Own("s", ours, shapes[1][0])]
    speeds = bench.time_detection([*jobs, *nanos, s], 0.4, photos, limits)
    for job, peer in zip(jobs, (max(nanos, key=speeds.__getitem__), s), strict=True):
        report(f"detection, {job.model}", speeds[job], speeds[peer], str(peer))


def train_briefly(bench: Bench, size: int, limits: list[str], *options: str) -> None:
    words = [*f"--size {size} --batch 2 --repeats 1".split(), *options]
    train_both(bench, f"training s, 2 x {size} px", words, limits)


def only_avx2(bench: Bench) -> None:
    print("AVX2 only, in fp32")
    against_pytorch(bench, bench.tiles, [(bench.size, bench.size), (640, 640)], ONLY_AVX2)
    train_briefly(bench, 256, ONLY_AVX2, "--fp32")


def one_core(bench: Bench) -> None:
    print("One core")
    limits = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "env", "OMP_NUM_THREADS=1"]
    against_pytorch(bench, bench.tiles, [(bench.size, bench.size), (640, 640)], limits)
    train_briefly(bench, 256, limits)


def other_size(bench: Bench) -> None:
    print("At 448 px")
    against_pytorch(bench, bench.tiles, [(448, 448)] * 2, [])
    train_briefly(bench, 448, [])


def large_photos(bench: Bench) -> None:
    print("Photos of 12 megapixels, at 640 px")
    against_pytorch(bench, bench.large, [(640, 480)] * 2, [])


PARTS = {
    "s": detection_s,
    "n": detection_n,
    "training": training,
    "cold": cold_start,
    "avx2": only_avx2,
    "one-core": one_core,
    "448": other_size,
    "12mp": large_photos,
}


def main(*arguments: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="keeps the peers' models for the next run")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--weights", default="starter", help="cit's model n")
    parser.add_argument("--size", type=int, default=320, help="n's input")
    parser.add_argument("--pace", type=float, default=1, help="multiplies each timing's length")
    options = parser.parse_args(arguments)
    bench = Bench(options)
    for part in options.parts:
        PARTS[part](bench)
        print(flush=True)


if __name__ == "__main__":
    run_script(main)
