"""Checks cit's Next-ViT-small against timm's, and all of `s` against peers/torch_agyolo.py.

The weights are random, with norm statistics that are not the identity.
"""

import tempfile
from pathlib import Path

import timm
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from bench.common import PROGRAMS, check, execute, run_script
from bench.peers.torch_agyolo import AgYolo

SIDE = 640
TOLERANCE = 1e-4


def as_input(pixels: Tensor) -> Tensor:
    mean = torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN)
    deviation = torch.tensor(timm.data.IMAGENET_DEFAULT_STD)
    return ((pixels[..., [2, 1, 0]] / 255 - mean) / deviation).permute(2, 0, 1)[None]


def roughen(model: nn.Module) -> None:
    """Leaves no bias zero, and every norm with statistics near those that it really meets."""
    norms = [m for m in model.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
    for name, values in model.named_parameters():
        if name.endswith("bias"):
            values.normal_(0, 0.1)
    for norm in norms:
        norm.weight.uniform_(0.5, 1.5)
        norm.momentum = 1
    model.train()(as_input(torch.randint(256, (256, 256, 4))).expand(2, -1, -1, -1))
    for norm in norms:
        norm.running_mean += 0.1 * norm.running_var.sqrt() * torch.randn_like(norm.running_mean)
        norm.running_var *= torch.empty_like(norm.running_var).uniform_(1, 2)
    model.eval()


def run_cit(folder: Path, pixels: Tensor) -> tuple[int, dict[str, Tensor]]:
    (folder / "pixels").write_bytes(pixels.numpy().tobytes())
    paths = [folder / name for name in ("model.safetensors", "pixels", "maps")]
    count = execute(PROGRAMS / "features", paths[0], SIDE, *paths[1:]).stdout
    return int(count), load_file(folder / "maps")


def compare(kind: str, ours: dict[str, Tensor], theirs: list[Tensor]) -> None:
    for level, batch in enumerate(theirs):
        expected = batch[0].permute(1, 2, 0)
        difference = (ours[f"{kind}.{level}"][..., : expected.shape[2]] - expected).abs().max()
        check(
            difference <= TOLERANCE,
            f"{kind} at stride {8 << level}: largest difference {difference:.1e}"
            f" in values up to {expected.abs().max():.1f}",
        )


@torch.no_grad()
def main() -> None:
    torch.manual_seed(0)
    pixels = torch.randint(256, (SIDE, SIDE, 4), dtype=torch.uint8)
    backbone, whole = timm.create_model("nextvit_small"), AgYolo()
    roughen(backbone)
    roughen(whole)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timm.models._hub.save_for_hf(backbone, folder, safe_serialization=True)
        count, features = run_cit(folder, pixels)
        save_file(whole.state_dict(), folder / "model.safetensors")
        _, heads = run_cit(folder, pixels)

    expected = sum(p.numel() for p in [*backbone.stem.parameters(), *backbone.stages.parameters()])
    check(
        count == expected,
        f"backbone parameters: cit {count:,}, timm {timm.__version__} {expected:,}",
    )
    maps = backbone.forward_intermediates(as_input(pixels), [1, 2, 3], intermediates_only=True)
    compare("feature", features, maps)
    compare("head", heads, whole(as_input(pixels)))


if __name__ == "__main__":
    run_script(main)
