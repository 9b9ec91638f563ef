"""Times peers from JPEG files to boxes, and prints a JSON object of photos a second.

Arguments: CACHE PHOTOS SECONDS RUNTIME-PRECISION/NETWORK/WIDTHxHEIGHT...

This is leaner than Ultralytics' own predict(): the JPEG decoder shrinks, the input is no larger
than the photo's shape needs, and suppression is OpenCV's. Each peer is timed with all cores on one
photo and with a photo on each core, and the faster counts. `s` stops at its heads' maps.
With 0 SECONDS it detects in one photo and exits, for timing a cold start.
"""

import functools
import itertools
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

THRESHOLD, IOU = 0.25, 0.55
DECODINGS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}

# From a picture of bytes, [height, width, 3], to the network's first output.
Network = Callable[[np.ndarray], np.ndarray]


class Job(NamedTuple):
    runtime: str
    precision: str
    network: str
    shape: tuple[int, int]  # width and height

    def __str__(self) -> str:
        return f"{self.runtime}-{self.precision}/{self.network}/{self.shape[0]}x{self.shape[1]}"

    @staticmethod
    def parse(word: str) -> "Job":
        runtime, precision, network, shape = word.replace("-", "/").split("/")
        width, height = map(int, shape.split("x"))
        return Job(runtime, precision, network, (width, height))

    def file(self, cache: Path) -> Path:
        if self.runtime == "PyTorch":
            return cache / f"{self.network}.pt"
        stem = f"{self.network}-{self.shape[0]}x{self.shape[1]}"
        if self.precision != "int8":
            return cache / f"{stem}.onnx"
        return cache / f"{stem}-int8.{'xml' if self.runtime == 'OpenVINO' else 'onnx'}"


def read_photo(path: Path, shrink: int) -> np.ndarray:
    picture = cv2.imread(str(path), DECODINGS[shrink])
    assert picture is not None, path
    return picture


def letterbox(picture: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, float]:
    scale = min(shape[0] / picture.shape[1], shape[1] / picture.shape[0])
    if scale != 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale)
    below, right = shape[1] - picture.shape[0], shape[0] - picture.shape[1]
    if below or right:
        picture = cv2.copyMakeBorder(
            picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=[114] * 3
        )
    return picture, scale


def on_pytorch(job: Job, file: Path, streams: int, threads: int) -> list[Network]:
    import torch

    torch.set_num_threads(threads)
    kind = torch.bfloat16 if job.precision == "bf16" else torch.float32
    model = torch.load(file, weights_only=False).to(kind, memory_format=torch.channels_last)

    @torch.inference_mode()
    def run(picture: np.ndarray) -> np.ndarray:
        output = model(torch.from_numpy(picture)[None].permute(0, 3, 1, 2).to(kind) / 255)
        return (output[0] if isinstance(output, list) else output).float().numpy()

    return [run] * streams


def on_onnxruntime(job: Job, file: Path, streams: int, threads: int) -> list[Network]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)

    def run(picture: np.ndarray) -> np.ndarray:
        planes = picture.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        planes *= np.float32(1 / 255)
        return session.run(None, {"images": planes})[0]

    return [run] * streams


def on_openvino(job: Job, file: Path, streams: int, threads: int) -> list[Network]:
    import openvino

    core = openvino.Core()
    steps = openvino.preprocess.PrePostProcessor(core.read_model(file))
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255)
    settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": streams * threads}
    precision = {"bf16": "bf16", "fp32": "f32"}.get(job.precision)
    hint = {"INFERENCE_PRECISION_HINT": precision} if precision else {}
    model = core.compile_model(steps.build(), "CPU", settings | hint)

    def run(request: Any, picture: np.ndarray) -> np.ndarray:
        return request.infer(picture[None], share_inputs=True, share_outputs=True)[0]

    return [functools.partial(run, model.create_infer_request()) for _ in range(streams)]


RUNTIMES = {"PyTorch": on_pytorch, "ONNXRuntime": on_onnxruntime, "OpenVINO": on_openvino}


def boxes_in(output: np.ndarray) -> np.ndarray:
    """Each column holds a box's centre and sides, and its scores."""
    scores = output[4:].max(0)
    boxes, scores = output[:4, scores >= THRESHOLD].T, scores[scores >= THRESHOLD]
    boxes[:, :2] -= boxes[:, 2:] / 2
    return boxes[list(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), THRESHOLD, IOU))]


def detect(job: Job, network: Network, path: Path, shrink: int) -> np.ndarray:
    picture, scale = letterbox(read_photo(path, shrink), job.shape)
    output = network(picture)
    return output if job.network == "s" else boxes_in(output[0]) * shrink / scale


def speed(job: Job, networks: list[Network], paths: list[Path], seconds: float) -> float:
    side = max(read_photo(paths[0], 1).shape)
    shrink = next(by for by in DECODINGS if by == 1 or side // by >= max(job.shape))
    queue = itertools.cycle(paths)

    def work(network: Network, duration: float) -> float:
        start, count = time.perf_counter(), 0
        while count == 0 or time.perf_counter() < start + duration:
            detect(job, network, next(queue), shrink)
            count += 1
        return count / (time.perf_counter() - start)

    with ThreadPoolExecutor(len(networks)) as pool:
        list(pool.map(work, networks, itertools.repeat(seconds / 4)))  # warms up
        return sum(pool.map(work, networks, itertools.repeat(seconds)))


def main(cache: Path, photos: Path, seconds: float, jobs: list[Job]) -> None:
    cv2.setNumThreads(0)
    cores, paths, results = len(os.sched_getaffinity(0)), sorted(photos.glob("*.jpg")), {}
    for job in jobs:
        load = functools.partial(RUNTIMES[job.runtime], job, job.file(cache))
        if seconds == 0:
            detect(job, load(1, cores)[0], paths[0], 1)
            continue
        ways = {(1, cores), (cores, 1)}
        results[str(job)] = max(speed(job, load(*way), paths, seconds) for way in ways)
    print(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), [*map(Job.parse, sys.argv[4:])])
