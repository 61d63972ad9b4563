"""CycleGAN's generator and discriminator (Zhu et al., ICCV 2017). Images are in -1 to 1."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.networks.embedder import Embedder
from samecar.networks.instance_norm import NormAndLeak


def _initialise(network: nn.Module) -> None:
    for name, weight in network.named_parameters():
        nn.init.normal_(weight, std=0.02 if name.endswith("weight") else 0)


def _convolution(inputs: int, outputs: int, kernel: int = 3, *, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2, bias=bias, padding_mode="reflect")


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        first, second = _convolution(width, width), _convolution(width, width)
        super().__init__(first, NormAndLeak(0), second, NormAndLeak(1))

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
        end = 3 if light else 7
        widths = width, 2 * width, 4 * width
        layers: list[nn.Module] = [_convolution(3, width, end), NormAndLeak(0)]
        for narrow, wide in pairwise(widths):
            layers += [nn.Conv2d(narrow, wide, 3, 2, 1, bias=False), NormAndLeak(0)]
        layers += [_Residual(widths[-1]) for _ in range(blocks)]
        for wide, narrow in pairwise(reversed(widths)):
            # A kernel of 3 overlaps unevenly, and takes long to unlearn the chequers that it draws.
            shape = (4, 2, 1, 0) if light else (3, 2, 1, 1)
            layers += [nn.ConvTranspose2d(wide, narrow, *shape, bias=False), NormAndLeak(0)]
        last = _convolution(width, 3, end, bias=True)
        self.layers = nn.Sequential(*layers, last)
        _initialise(self)
        if light:
            nn.init.zeros_(last.weight)

    def forward(self, images: Tensor) -> Tensor:
        change = self.layers(images)[..., : images.shape[2], : images.shape[3]]
        return (change + images).clamp(-1, 1) if self.light else change.tanh()


class Discriminator(nn.Sequential):
    """PatchGAN: a score for each 70 x 70 patch."""

    def __init__(self, width: int) -> None:
        layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        for stride in (2, 2, 1):
            layers += [nn.Conv2d(width, 2 * width, 4, stride, 1, bias=False), NormAndLeak(0.2)]
            width *= 2
        super().__init__(*layers, nn.Conv2d(width, 1, 4, 1, 1))
        _initialise(self)


class ProjectedDiscriminator(nn.Module):
    """Scores each place in a trained network's maps, after Sauer et al. (NeurIPS 2021).

    It can tell styles apart from its first steps, where PatchGAN must first learn to see.
    """

    def __init__(self, fixed: Embedder, width: int) -> None:
        super().__init__()
        self.maps = fixed.maps  # Not a submodule, so it is neither trained nor saved.
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Conv2d(channels, width, 1), nn.LeakyReLU(0.2), nn.Conv2d(width, 1, 1))
            for channels in fixed.widths
        )

    def forward(self, images: Tensor) -> Tensor:
        """Return a row an image: the means of its maps, then its scores."""
        maps = self.maps((images + 1) / 2)
        scores = [head(each) for head, each in zip(self.heads, maps, strict=True)]
        height, width = maps[-1].shape[2:]
        coarse = [F.adaptive_avg_pool2d(each, (height, width)).flatten(1) for each in scores]
        return torch.cat([*(each.mean((2, 3)) for each in maps), *coarse], dim=1)
