"""Pyramidal convolution (Duta et al., 2020), the backbone of PLPNet in section 3.3 of paper A.

Paper A is "Dual-Level Viewpoint-Learning for Cross-Domain Vehicle Re-Identification".
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Level(NamedTuple):
    """One kernel size of a pyramid, which makes 1 / `divisor` of the output channels."""

    kernel: int
    groups: int
    divisor: int

    def convolution(self, inputs: int, outputs: int, stride: int) -> nn.Conv2d:
        width, padding = outputs // self.divisor, self.kernel // 2
        return nn.Conv2d(inputs, width, self.kernel, stride, padding, 1, self.groups, bias=False)


LEVELS = {
    1: (Level(3, 1, 4), Level(5, 4, 4), Level(7, 8, 4), Level(9, 16, 4)),
    2: (Level(3, 1, 4), Level(5, 4, 4), Level(7, 8, 2)),
    3: (Level(3, 1, 2), Level(5, 4, 2)),
    4: (Level(3, 1, 1),),
}


class GrownPyramid(nn.Module):
    """A trained 3 x 3 convolution as the centre of every level. The larger kernels start at 0."""

    def __init__(self, centre: nn.Conv2d, levels: Sequence[Level]) -> None:
        super().__init__()
        self.centre = centre
        shape = centre.in_channels, centre.out_channels, centre.stride[0]
        self.larger = nn.ModuleList(level.convolution(*shape) for level in levels[1:])
        for weight in self.larger.parameters():
            nn.init.zeros_(weight)

    def forward(self, features: Tensor) -> Tensor:
        centre = self.centre(features)
        larger = torch.cat([level(features) for level in self.larger], dim=1)
        return centre + F.pad(larger, (0, 0, 0, 0, centre.shape[1] - larger.shape[1], 0))


def grow_pyramids(resnet: nn.Module) -> None:
    """Turn a timm ResNet into a pyramidal one that computes the same function."""
    for stage, levels in LEVELS.items():
        for block in getattr(resnet, f"layer{stage}", []) if len(levels) > 1 else []:
            block.conv2 = GrownPyramid(block.conv2, levels)


class Pyramid(nn.Module):
    """The published form, with the names that its checkpoints use."""

    def __init__(self, width: int, levels: Sequence[Level], stride: int) -> None:
        super().__init__()
        for number, level in enumerate(levels, start=1):
            self.add_module(f"conv2_{number}", level.convolution(width, width, stride))

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([level(features) for level in self.children()], dim=1)


class PyramidBlock(nn.Module):
    """A bottleneck whose middle convolution is a pyramid."""

    def __init__(self, inputs: int, width: int, levels: Sequence[Level], stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, width, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = (
            Pyramid(width, levels, stride)
            if len(levels) > 1
            else levels[0].convolution(width, width, stride)
        )
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = nn.Conv2d(width, 4 * width, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(4 * width)
        self.downsample = nn.Sequential()
        if inputs != 4 * width:
            self.downsample.append(nn.MaxPool2d(3, 2, 1) if stride == 2 else nn.Identity())
            self.downsample.append(nn.Conv2d(inputs, 4 * width, 1, bias=False))
            self.downsample.append(nn.BatchNorm2d(4 * width))

    def forward(self, features: Tensor) -> Tensor:
        branch = F.relu(self.bn1(self.conv1(features)))
        branch = F.relu(self.bn2(self.conv2(branch)))
        return F.relu(self.bn3(self.conv3(branch)) + self.downsample(features))


class PyConvResNet50(nn.Module):
    """The published layout, without its classifier. It returns the maps of the given stages."""

    def __init__(self, stages: Sequence[int] = (4,), last_stride: int = 2) -> None:
        super().__init__()
        self.stages = stages
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        inputs = 64
        for stage, depth in enumerate((3, 4, 6, 3), start=1):
            width, stride = 32 * 2**stage, last_stride if stage == 4 else 2
            blocks = [PyramidBlock(inputs, width, LEVELS[stage], stride)]
            inputs = 4 * width
            blocks += [PyramidBlock(inputs, width, LEVELS[stage], 1) for _ in range(depth - 1)]
            self.add_module(f"layer{stage}", nn.Sequential(*blocks))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [F.relu(self.bn1(self.conv1(images)))]
        for stage in range(1, max(self.stages) + 1):
            maps.append(self.get_submodule(f"layer{stage}")(maps[-1]))
        return [maps[stage] for stage in self.stages]
