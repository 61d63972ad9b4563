"""A ResNet as a `FusedBackbone`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.convolution import Convolution
from samecar.kernels.pooling import max_pool
from samecar.networks.fused import FusedBackbone, FusedStage
from samecar.networks.resnet_layout import STEM, Block, Layer

_EPSILON = 1e-5  # BatchNorm's.
_PIXELS_AT_ONCE = 1024


@dataclass(frozen=True)
class _FusedBlock:
    branch: list[Convolution]
    shortcut: Convolution | None

    def __call__(self, maps: Floats) -> Floats:
        shortcut = self.shortcut(maps) if self.shortcut else maps
        for convolution in self.branch[:-1]:
            maps = convolution(maps, relu=True)
        return self.branch[-1](maps, shortcut, relu=True)


def fuse_resnet(stages: Iterable[list[Block]], weights: Mapping[str, Floats]) -> FusedBackbone:
    """Let each convolution take in the BatchNorm, shortcut and ReLU that follow it."""

    def fuse(layer: Layer, prefix: str = "") -> Convolution:
        scale, shift = scale_and_shift(weights, prefix + layer.norm)
        kernels = weights[f"{prefix}{layer.convolution}.weight"] * scale[:, None, None, None]
        return Convolution(kernels, shift, layer.stride)

    def fuse_block(block: Block) -> _FusedBlock:
        branch = [fuse(layer, f"{block.name}.") for layer in block.branch]
        return _FusedBlock(branch, block.shortcut and fuse(block.shortcut, f"{block.name}."))

    def fuse_stage(blocks: list[Block]) -> FusedStage:
        stride = blocks[0].shortcut.stride if blocks[0].shortcut else 1
        return FusedStage([fuse_block(block) for block in blocks], _PIXELS_AT_ONCE * stride**2)

    return FusedBackbone([fuse(STEM), max_pool], list(map(fuse_stage, stages)))


def scale_and_shift(weights: Mapping[str, Floats], norm: str) -> tuple[Floats, Floats]:
    """Return what the BatchNorm of this name amounts to at inference."""
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
    return scale, weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"]
