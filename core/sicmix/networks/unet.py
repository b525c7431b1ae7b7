"""The U-Net that every method shares."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class UNet(nn.Module):
    """Images [B, C, H, W] to features [B, widths[0], H, W]. H and W are multiples of `stride`."""

    def __init__(self, channels: int, widths: Sequence[int] = (32, 64, 128, 256)) -> None:
        super().__init__()
        rising = list(reversed(widths))
        self.down = nn.ModuleList(map(_stage, [channels, *widths], widths))
        self.bridge = _stage(widths[-1], widths[-1])
        self.up = nn.ModuleList(
            _stage(below + skip, skip) for below, skip in zip([widths[-1], *rising], rising)
        )

    @property
    def stride(self) -> int:
        return 2 ** len(self.down)

    @property
    def margin(self) -> int:
        """How far an input pixel's influence reaches, rounded up to a multiple of `stride`."""
        # Per unit of scale: 4 for the convolutions of each level, 2 for the bridge's, and
        # 2 for each pooling with its bilinear upsampling.
        reach = 6 * (self.stride - 1) + 2 * self.stride
        return math.ceil(reach / self.stride) * self.stride

    def forward(self, images: Tensor) -> Tensor:
        features, skips = images, []
        for stage in self.down:
            skips.append(stage(features))
            features = functional.max_pool2d(skips[-1], 2)
        features = self.bridge(features)
        for stage in self.up:
            features = functional.interpolate(
                features, scale_factor=2.0, mode="bilinear", align_corners=False
            )
            features = torch.cat([features, skips.pop()], 1)
            features = stage(features)
        return features


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    # BatchNorm is a fixed map at inference; statistics taken per tile would leave seams.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
