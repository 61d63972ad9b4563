"""A ResNet with fixed weights on the CPU kernels, without PyTorch."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.convolution import Convolution
from samecar.kernels.pooling import max_pool
from samecar.networks.resnet_layout import STEM, Block, Layer
from samecar.threads import spans

_EPSILON = 1e-5  # BatchNorm's.
_PIXELS_AT_ONCE = 1024
"""Each stage takes as many maps as make this many pixels, so that they stay in the cache."""


class _FusedBlock(NamedTuple):
    branch: list[Convolution]
    shortcut: Convolution | None

    def __call__(self, maps: Floats) -> Floats:
        shortcut = self.shortcut(maps) if self.shortcut else maps
        for convolution in self.branch[:-1]:
            maps = convolution(maps, relu=True)
        return self.branch[-1](maps, shortcut, relu=True)


class FusedResNet:
    """Each convolution takes in the BatchNorm, shortcut and ReLU that follow it."""

    def __init__(self, stages: Iterable[list[Block]], weights: Mapping[str, Floats]) -> None:
        def fuse(layer: Layer, prefix: str = "") -> Convolution:
            scale, shift = scale_and_shift(weights, prefix + layer.norm)
            kernels = weights[f"{prefix}{layer.convolution}.weight"] * scale[:, None, None, None]
            return Convolution(kernels, shift, layer.stride)

        def fuse_block(block: Block) -> _FusedBlock:
            branch = [fuse(layer, f"{block.name}.") for layer in block.branch]
            return _FusedBlock(branch, block.shortcut and fuse(block.shortcut, f"{block.name}."))

        self.stem = fuse(STEM)
        self.stages = [list(map(fuse_block, blocks)) for blocks in stages]

    def __call__(self, images: Iterable[Floats]) -> Iterator[list[Floats]]:
        """From normalised H x W x 3 images, yield each stage's maps, as batches of H x W x C."""
        batches = [max_pool(self.stem(image[None])) for image in images]
        for blocks in self.stages:
            stride = blocks[0].shortcut.stride if blocks[0].shortcut else 1
            if (count := _PIXELS_AT_ONCE * stride**2 // batches[0][..., 0].size) > 1:
                batches = [np.concatenate(batches[span]) for span in spans(len(batches), count)]
            batches = [_through(blocks, batch) for batch in batches]
            yield batches


def _through(blocks: list[_FusedBlock], maps: Floats) -> Floats:
    for block in blocks:
        maps = block(maps)
    return maps


def scale_and_shift(weights: Mapping[str, Floats], norm: str) -> tuple[Floats, Floats]:
    """Return what the BatchNorm of this name amounts to at inference."""
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
    return scale, weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"]
