#!/usr/bin/env python3
"""AG-YOLO `s` in PyTorch, with cit's tensor names. As a script, it times the bare network.

It prints one JSON object. There is no decoding or NMS, and a mean of squares stands in for the
loss, so PyTorch does less work than cit does in programs/engine.c. --whole-step adds the rest of
what cit's step does, which on a GPU is a large part: the photos come as bytes from the host, the
loss or the candidates go back to it, gradients are clipped, and a moving average is kept.
"""

import argparse
import json
import resource
import statistics
import time

import timm
import torch
from torch import Tensor, nn

NECK = (128, 256, 512)


class Cbs(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.silu(self.norm(self.conv(x)))


class Join(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.deep = nn.Sequential(Cbs(inputs, half), Cbs(half, half), Cbs(half, half, 3))
        self.direct = Cbs(inputs, half)
        self.out = Cbs(outputs, outputs)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        x = torch.cat([first, second], 1)
        return self.out(torch.cat([self.deep(x), self.direct(x)], 1))


class Neck(nn.Module):
    def __init__(self, p3: int, p4: int, p5: int) -> None:
        super().__init__()
        fine, middle, coarse = NECK
        self.sppf = nn.ModuleDict({"in": Cbs(p5, p5 // 2), "out": Cbs(2 * p5, coarse)})
        self.top = Cbs(coarse, middle)
        self.fpn4 = Join(middle + p4, middle)
        self.middle = Cbs(middle, fine)
        self.fpn3 = Join(fine + p3, fine)
        self.down3 = Cbs(fine, fine, 3, 2)
        self.pan4 = Join(2 * fine, middle)
        self.down4 = Cbs(middle, middle, 3, 2)
        self.pan5 = Join(2 * middle, coarse)

    def forward(self, p3: Tensor, p4: Tensor, p5: Tensor) -> list[Tensor]:
        scales = [self.sppf["in"](p5)]
        for _ in range(3):
            scales.append(nn.functional.max_pool2d(scales[-1], 5, 1, 2))
        top = self.top(self.sppf["out"](torch.cat(scales, 1)))
        middle = self.middle(self.fpn4(nn.functional.interpolate(top, scale_factor=2), p4))
        o3 = self.fpn3(nn.functional.interpolate(middle, scale_factor=2), p3)
        o4 = self.pan4(self.down3(o3), middle)
        return [o3, o4, self.pan5(self.down4(o4), top)]


class Gate(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, channels // 4, 1)
        self.expand = nn.Conv2d(channels // 4, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.expand(self.reduce(x).relu()).sigmoid()


class Gcfm(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.positions = nn.Conv2d(channels, 1, 1)
        self.transform = nn.Conv2d(channels, channels, 1)
        self.local = Gate(channels)
        self.add_module("global", Gate(channels))

    def forward(self, x: Tensor) -> Tensor:
        weights = self.positions(x).flatten(2).softmax(2)
        context = self.transform((x.flatten(2) @ weights.transpose(1, 2)).unsqueeze(3))
        whole = getattr(self, "global")(x.mean((2, 3), keepdim=True))
        return (x + context) * self.local(x) + x * whole


class AgYolo(nn.Module):
    def __init__(self, classes: int = 2) -> None:
        super().__init__()
        backbone = timm.create_model("nextvit_small")
        self.stem, self.stages = backbone.stem, backbone.stages
        self.neck = Neck(256, 512, 1024)
        self.gcfm = nn.ModuleList(Gcfm(width) for width in NECK)
        self.head = nn.ModuleList(nn.Conv2d(width, 3 * (5 + classes), 1) for width in NECK)

    def forward(self, x: Tensor) -> list[Tensor]:
        maps = [self.stem(x)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        levels = zip(self.neck(*maps[-3:]), self.gcfm, self.head, strict=True)
        return [head(gcfm(level)) for level, gcfm, head in levels]


def fold_norms(model: nn.Module) -> nn.Module:
    """Gives PyTorch its best case for detection: no batch norm that can be folded is left."""
    model = timm.utils.reparameterize_model(model.eval())
    for module in model.modules():
        conv = "group_conv3x3" if hasattr(module, "group_conv3x3") else "conv"
        if hasattr(module, conv) and isinstance(getattr(module, "norm", None), nn.BatchNorm2d):
            fused = nn.utils.fusion.fuse_conv_bn_eval(getattr(module, conv), module.norm)
            setattr(module, conv, fused)
            module.norm = nn.Identity()
    return model


def candidates(levels: list[Tensor]) -> Tensor:
    """The predictions that reach a score of 0.25, on the host. Their boxes are left undecoded."""
    fields = levels[0].shape[1] // 3
    rows = torch.cat([level.permute(0, 2, 3, 1).reshape(-1, fields) for level in levels]).sigmoid()
    return rows[rows[:, 4] * rows[:, 5:].amax(1) >= 0.25].cpu()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=640)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--fp32", action="store_true")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--whole-step", action="store_true")
    options = parser.parse_args()

    device = torch.device(options.device)
    torch.backends.cudnn.benchmark = True
    # Training keeps fp32 weights under autocast; detection converts them once.
    stored = torch.float32 if options.train or options.fp32 else torch.bfloat16
    layout = {"device": device, "dtype": stored, "memory_format": torch.channels_last}
    model = (AgYolo() if options.train else fold_norms(AgYolo())).to(**layout)
    photos = torch.randn(options.batch, 3, options.size, options.size).to(**layout)
    optimiser = torch.optim.SGD(model.parameters(), 1e-4, 0.9, nesterov=True, fused=True)
    # On a GPU this mode replays CUDA graphs, as cit does.
    mode = "reduce-overhead" if device.type == "cuda" else "default"
    forward = torch.compile(model, mode=mode) if options.compile else model
    if options.whole_step:
        pixels = torch.randint(256, photos.permute(0, 2, 3, 1).shape, dtype=torch.uint8)
        staged = torch.empty(pixels.shape, dtype=torch.uint8, pin_memory=device.type == "cuda")
        weights = [weight.detach() for weight in model.parameters()]
        average = [weight.clone() for weight in weights]
        # As in cit, untrained heads find next to nothing.
        for head in model.head:
            nn.init.constant_(head.bias, -5)

    def batch() -> Tensor:
        if not options.whole_step:
            return photos
        sent = staged.copy_(pixels).to(device, non_blocking=True)
        return sent.permute(0, 3, 1, 2).to(stored).div_(255)

    def learn(levels: list[Tensor]) -> None:
        loss = torch.stack([level.float().square().mean() for level in levels]).sum()
        loss.backward()
        if options.whole_step:
            nn.utils.clip_grad_norm_(model.parameters(), 10)
        optimiser.step()
        optimiser.zero_grad()
        if options.whole_step:
            torch._foreach_lerp_(average, weights, 0.001)
            loss.item()

    def step() -> float:
        start = time.perf_counter()
        mixed = options.train and not options.fp32
        with (
            torch.inference_mode(not options.train),
            torch.autocast(device.type, torch.bfloat16, mixed),
        ):
            levels = forward(batch())
        if options.train:
            learn(levels)
        elif options.whole_step:
            candidates(levels)
        if device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    for _ in range(1 if options.train and device.type == "cpu" else 3):
        step()
    seconds = statistics.median(step() for _ in range(options.repeats))
    result = {
        "device": f"PyTorch {torch.__version__}, {device}",
        "seconds": seconds,
        "photos_per_second": options.batch / seconds,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-9,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
