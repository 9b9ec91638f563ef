"""Prints the frames a second of Ultralytics' predict() on a video, without its start-up.

Arguments: FOLDER VIDEO NETWORK PyTorch|ONNXRuntime SIZE

The weights are random, so it finds no boxes and spends nothing on them. The ONNX model is
exported into FOLDER for the video's shape.
"""

import math
import os
import sys
import time


def main(folder: str, video: str, network: str, runtime: str, size: str) -> None:
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.chdir(folder)
    from ultralytics import YOLO

    model, shape = YOLO(f"{network}.yaml"), (32 * math.ceil(int(size) * 9 / 16 / 32), int(size))
    if runtime == "ONNXRuntime":
        model = YOLO(model.export(format="onnx", imgsz=shape, simplify=False), task="detect")
    results = iter(model.predict(video, imgsz=shape, stream=True, device="cpu"))
    next(results)
    start = time.perf_counter()
    frames = sum(1 for _ in results)
    print(frames / (time.perf_counter() - start))


if __name__ == "__main__":
    main(*sys.argv[1:])
