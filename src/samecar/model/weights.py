"""A model's weights as NumPy arrays, which can be read and checked without PyTorch."""

from typing import TYPE_CHECKING

import numpy as np

from samecar.networks import resnet_layout as layout
from samecar.networks.architecture import Architecture

if TYPE_CHECKING:
    from torch import nn

Weights = dict[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]


def weights_of(network: "nn.Module") -> Weights:
    """Return a network's state, sharing its memory where that is possible."""
    tensors = network.state_dict().items()
    return {name: np.asarray(tensor.cpu().numpy(), order="C") for name, tensor in tensors}


def resnet_shapes(design: Architecture) -> Shapes:
    """Return the shape of each array in an `Embedder` for which `is_plain_resnet` holds."""
    shapes, width = _layer("backbone", layout.STEM), 0
    for stage, blocks in enumerate(layout.stages(design.family, max(design.stages)), start=1):
        for name, branch, shortcut in blocks:
            for layer in filter(None, [*branch, shortcut]):
                shapes |= _layer(f"backbone.{name}", layer)
        width += (stage in design.stages) * design.stripes * branch[-1].outputs
    if design.projection:
        dimension = min(width, design.projection)
        shapes |= {"projection.weight": (dimension, width), "projection.bias": (dimension,)}
    return shapes | _batch_norm("neck", width)


def _layer(prefix: str, layer: layout.Layer) -> Shapes:
    kernels = layer.outputs, layer.inputs, layer.side, layer.side
    norm = _batch_norm(f"{prefix}.{layer.norm}", layer.outputs)
    return {f"{prefix}.{layer.convolution}.weight": kernels, **norm}


def _batch_norm(name: str, width: int) -> Shapes:
    parts = ("weight", "bias", "running_mean", "running_var")
    return {f"{name}.num_batches_tracked": (), **{f"{name}.{part}": (width,) for part in parts}}
