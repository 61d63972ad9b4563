"""The layers of the standard ResNets (He et al., 2016) under timm's names, without PyTorch."""

from collections.abc import Iterator
from typing import NamedTuple

Shapes = dict[str, tuple[int, ...]]

DEPTHS = {
    "resnet18": (2, 2, 2, 2),
    "resnet34": (3, 4, 6, 3),
    "resnet50": (3, 4, 6, 3),
    "resnet101": (3, 4, 23, 3),
}
_WITH_BOTTLENECKS = ("resnet50", "resnet101")


class Layer(NamedTuple):
    """A convolution without bias and the BatchNorm after it."""

    convolution: str
    norm: str
    inputs: int
    outputs: int
    side: int
    stride: int = 1


class Block(NamedTuple):
    """A residual block. Without a layer, its shortcut is the identity."""

    name: str
    branch: list[Layer]
    shortcut: Layer | None


STEM = Layer("conv1", "bn1", 3, 64, 7, 2)


def stages(name: str, count: int, last_stride: int = 2) -> Iterator[list[Block]]:
    """Yield the blocks of each of the first `count` stages."""
    inputs = STEM.outputs
    for stage, depth in enumerate(DEPTHS[name][:count], start=1):
        width, blocks = 32 * 2**stage, []
        for number in range(depth):
            stride = 1 if number or stage == 1 else last_stride if stage == 4 else 2
            if name in _WITH_BOTTLENECKS:
                shapes = [
                    (inputs, width, 1, 1),
                    (width, width, 3, stride),
                    (width, 4 * width, 1, 1),
                ]
            else:
                shapes = [(inputs, width, 3, stride), (width, width, 3, 1)]
            branch = [Layer(f"conv{i}", f"bn{i}", *shape) for i, shape in enumerate(shapes, 1)]
            outputs = branch[-1].outputs
            shortcut = Layer("downsample.0", "downsample.1", inputs, outputs, 1, stride)
            name_in_network = f"layer{stage}.{number}"
            blocks.append(Block(name_in_network, branch, shortcut if inputs != outputs else None))
            inputs = outputs
        yield blocks


def shapes(name: str, count: int) -> tuple[Shapes, list[int]]:
    """Return the shape of each array in the first `count` stages, and each stage's channels."""
    found, channels = _layer_shapes("", STEM), []
    for blocks in stages(name, count):
        for block, branch, shortcut in blocks:
            for layer in filter(None, [*branch, shortcut]):
                found |= _layer_shapes(f"{block}.", layer)
        channels.append(branch[-1].outputs)
    return found, channels


def batch_norm_shapes(name: str, width: int) -> Shapes:
    """Return the shape of each array of a BatchNorm."""
    parts = ("weight", "bias", "running_mean", "running_var")
    return {f"{name}.num_batches_tracked": (), **{f"{name}.{part}": (width,) for part in parts}}


def _layer_shapes(prefix: str, layer: Layer) -> Shapes:
    kernels = layer.outputs, layer.inputs, layer.side, layer.side
    norm = batch_norm_shapes(prefix + layer.norm, layer.outputs)
    return {f"{prefix}{layer.convolution}.weight": kernels, **norm}
