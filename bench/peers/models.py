"""Exports and quantises the peers' networks, once, for detect.py.

Arguments: CACHE PHOTOS RUNTIME-PRECISION/NETWORK/WIDTHxHEIGHT...

The weights are random, which changes no timing. The norms and the int8 ranges are fitted to the
photos, so that no layer's values vanish.
"""

import functools
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.peers.detect import Job, letterbox, read_photo

CALIBRATION_PHOTOS = 4


def calibration(photos: Path, shape: tuple[int, int]) -> list[np.ndarray]:
    paths = sorted(photos.glob("*.jpg"))[:CALIBRATION_PHOTOS]
    pictures = (letterbox(read_photo(path, 1), shape)[0] for path in paths)
    return [picture.transpose(2, 0, 1)[None].astype(np.float32) / 255 for picture in pictures]


@functools.cache
def network(name: str, photos: Path) -> torch.nn.Module:
    """Ready to detect: its norms folded, and its head as the peer's own exporter leaves it."""
    torch.manual_seed(0)
    if name == "s":
        from bench.peers.torch_agyolo import AgYolo, fold_norms

        model: Any = AgYolo()
    else:
        from ultralytics import YOLO

        model = YOLO(f"{name}.yaml").model
        model = type(model)(model.yaml, nc=2, verbose=False)
    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.momentum = 1
    with torch.no_grad():
        model.train()(torch.tensor(np.concatenate(calibration(photos, (192, 192)))))
    if name == "s":
        return fold_norms(model).requires_grad_(False)
    head = model.eval().fuse(verbose=False).model[-1]
    head.export, head.format = True, "onnx"
    for module in model.modules():
        if hasattr(module, "forward_split"):
            module.forward = module.forward_split
    return model.requires_grad_(False)


def quantise_for_onnxruntime(source: Path, target: Path, inputs: list[np.ndarray]) -> None:
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        batches = iter(inputs)

        def get_next(self) -> dict | None:
            return next(({"images": batch} for batch in self.batches), None)

    quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
    quantization.quantize_static(
        target, target, Reader(), per_channel=True, activation_type=quantization.QuantType.QUInt8
    )


def quantise_for_openvino(source: Path, target: Path, inputs: list[np.ndarray]) -> None:
    import nncf
    import openvino

    nncf.set_log_level(logging.ERROR)
    model = nncf.quantize(
        openvino.Core().read_model(source),
        nncf.Dataset(inputs),
        subset_size=len(inputs),
        advanced_parameters=nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
    )
    openvino.save_model(model, target, compress_to_fp16=False)


def prepare(job: Job, cache: Path, photos: Path) -> Path:
    path = job.file(cache)
    if path.exists():
        return path
    print(f"Preparing {path.name}", file=sys.stderr, flush=True)
    # Under another name until it is whole. OpenVINO writes two files.
    draft = cache / "draft" / path.name
    draft.parent.mkdir(exist_ok=True)
    inputs = calibration(photos, job.shape)
    if path.suffix == ".pt":
        torch.save(network(job.network, photos), draft)
    elif job.precision != "int8":
        model, example = network(job.network, photos), (torch.tensor(inputs[0]),)
        torch.onnx.export(
            model, example, draft, input_names=["images"], opset_version=17, dynamo=False
        )
    else:
        source = prepare(job._replace(precision="fp32"), cache, photos)
        quantise = quantise_for_openvino if path.suffix == ".xml" else quantise_for_onnxruntime
        quantise(source, draft, inputs)
    if path.suffix == ".xml":
        draft.with_suffix(".bin").rename(path.with_suffix(".bin"))
    return draft.rename(path)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for word in sys.argv[3:]:
        prepare(Job.parse(word), Path(sys.argv[1]), Path(sys.argv[2]))
