"""The standard ConvNeXts, with the layer names and results of timm's. `resnet` says why."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from samecar.networks import convnext_layout as layout


class ChannelNorm(nn.LayerNorm):
    """LayerNorm over the channels of an N x C x H x W map."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Depthwise(nn.Conv2d):
    """A convolution of each channel on its own."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__(channels, channels, side, padding=side // 2, groups=channels)


class Block(nn.Module):
    """A depthwise convolution and an MLP, added to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        side, hidden = layout.DEPTHWISE_SIDE, layout.EXPANSION * channels
        self.gamma = nn.Parameter(torch.full([channels], 1e-6))
        self.conv_dw = Depthwise(channels, side)
        self.norm = nn.LayerNorm(channels, layout.EPSILON)
        self.mlp = _named(
            fc1=nn.Linear(channels, hidden), act=nn.GELU(), fc2=nn.Linear(hidden, channels)
        )

    def forward(self, maps: Tensor) -> Tensor:
        branch = self.mlp(self.norm(self.conv_dw(maps).permute(0, 2, 3, 1)))
        return maps + (self.gamma * branch).permute(0, 3, 1, 2)


class ConvNeXt(nn.Module):
    """It returns the maps of the given stages, and has no layers past the last of them."""

    def __init__(self, family: str, stages: Sequence[int]) -> None:
        super().__init__()
        self.stages, self.layout = stages, layout.stages(family, max(stages))
        first = self.layout[0].channels
        self.stem_0 = nn.Conv2d(3, first, layout.PATCH, layout.PATCH)
        self.stem_1 = ChannelNorm(first, layout.EPSILON)
        for name, channels, depth in self.layout:
            downsample = nn.Sequential()
            if channels > first:
                downsample.append(ChannelNorm(channels // 2, layout.EPSILON))
                downsample.append(nn.Conv2d(channels // 2, channels, 2, 2))
            blocks = nn.Sequential(*(Block(channels) for _ in range(depth)))
            self.add_module(name, _named(downsample=downsample, blocks=blocks))
        self.channels = [self.layout[stage - 1].channels for stage in stages]

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.first_maps(images)
        for stage in self.layout[len(maps) :]:
            maps.append(self.get_submodule(stage.name)(maps[-1]))
        return [maps[stage - 1] for stage in self.stages]

    def first_maps(self, images: Tensor) -> list[Tensor]:
        """Return the maps of the first stage, or of the first few."""
        return [self.get_submodule(self.layout[0].name)(self.stem_1(self.stem_0(images)))]


def _named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))
