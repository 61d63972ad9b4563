"""CycleGAN's generator and discriminator (Zhu et al., ICCV 2017). Images are in -1 to 1."""

from itertools import pairwise
from typing import Literal

from torch import Tensor, nn

Padding = Literal["reflect", "zeros"]


def _instance_norm(channels: int) -> nn.Module:
    # The same as InstanceNorm2d, but this one has a channels-last kernel.
    return nn.GroupNorm(channels, channels, affine=False)


def _activated(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, _instance_norm(layer.out_channels), nn.ReLU(inplace=True)]


def _initialise(network: nn.Module) -> None:
    for name, weight in network.named_parameters():
        nn.init.normal_(weight, std=0.02 if name.endswith("weight") else 0)


class _Residual(nn.Sequential):
    def __init__(self, width: int, padding: Padding) -> None:
        first, second = (
            nn.Conv2d(width, width, 3, 1, 1, bias=False, padding_mode=padding) for _ in range(2)
        )
        super().__init__(*_activated(first), second, _instance_norm(width))

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


class Generator(nn.Module):
    """Down twice, through residual blocks, and up twice.

    A `light` one has 3 x 3 kernels at its ends, and adds its output to the image. It starts as
    the identity, so that a few minutes go on style and not on learning to copy.
    """

    def __init__(self, width: int, blocks: int, light: bool) -> None:
        super().__init__()
        self.light = light
        padding: Padding = "zeros" if light else "reflect"
        end = 3 if light else 7
        widths = width, 2 * width, 4 * width
        layers = _activated(
            nn.Conv2d(3, width, end, 1, end // 2, bias=False, padding_mode="reflect")
        )
        for narrow, wide in pairwise(widths):
            layers += _activated(nn.Conv2d(narrow, wide, 3, 2, 1, bias=False))
        layers += [_Residual(widths[-1], padding) for _ in range(blocks)]
        for wide, narrow in pairwise(reversed(widths)):
            layers += _activated(nn.ConvTranspose2d(wide, narrow, 3, 2, 1, 1, bias=False))
        last = nn.Conv2d(width, 3, end, 1, end // 2, padding_mode=padding)
        self.layers = nn.Sequential(*layers, last)
        _initialise(self)
        if light:
            nn.init.zeros_(last.weight)

    def forward(self, images: Tensor) -> Tensor:
        change = self.layers(images)
        return (change + (0.99 * images).atanh() if self.light else change).tanh()


class Discriminator(nn.Sequential):
    """PatchGAN: a score for each 70 x 70 patch."""

    def __init__(self, width: int) -> None:
        layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        for stride in (2, 2, 1):
            layers.append(nn.Conv2d(width, 2 * width, 4, stride, 1, bias=False))
            width *= 2
            layers += [_instance_norm(width), nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*layers, nn.Conv2d(width, 1, 4, 1, 1))
        _initialise(self)
