"""The layers of the standard ConvNeXts (Liu et al., 2022) under timm's names, without PyTorch."""

from typing import NamedTuple

from samecar.networks.resnet_layout import Shapes

SIZES = {
    "convnext_tiny": (96, (3, 3, 9, 3)),
    "convnext_small": (96, (3, 3, 27, 3)),
    "convnext_base": (128, (3, 3, 27, 3)),
}
"""The first stage's channels, and each stage's blocks."""
PATCH, DEPTHWISE_SIDE, EXPANSION, EPSILON = 4, 7, 4, 1e-6


class Stage(NamedTuple):
    """Every stage but the first begins by halving the map and doubling its channels."""

    name: str
    channels: int
    depth: int


def stages(family: str, count: int) -> list[Stage]:
    """Return the first `count` stages."""
    channels, depths = SIZES[family]
    return [Stage(f"stages_{k}", channels * 2**k, depth) for k, depth in enumerate(depths[:count])]


def shapes(family: str, count: int) -> tuple[Shapes, list[int]]:
    """Return the shape of each array in the first `count` stages, and each stage's channels."""
    first = SIZES[family][0]
    layers: Shapes = {"stem_0": (first, 3, PATCH, PATCH), "stem_1": (first,)}
    scales: Shapes = {}
    for name, channels, depth in stages(family, count):
        if channels > first:
            layers[f"{name}.downsample.0"] = (channels // 2,)
            layers[f"{name}.downsample.1"] = (channels, channels // 2, 2, 2)
        for block in (f"{name}.blocks.{number}" for number in range(depth)):
            layers[f"{block}.conv_dw"] = (channels, 1, DEPTHWISE_SIDE, DEPTHWISE_SIDE)
            layers[f"{block}.norm"] = scales[f"{block}.gamma"] = (channels,)
            layers[f"{block}.mlp.fc1"] = (EXPANSION * channels, channels)
            layers[f"{block}.mlp.fc2"] = (channels, EXPANSION * channels)
    weights = {f"{name}.weight": shape for name, shape in layers.items()}
    biases = {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    return weights | biases | scales, [stage.channels for stage in stages(family, count)]
