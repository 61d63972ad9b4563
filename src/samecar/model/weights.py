"""A model's weights as NumPy arrays, which can be read and checked without PyTorch."""

from typing import TYPE_CHECKING

import numpy as np

from samecar.networks import convnext_layout, resnet_layout
from samecar.networks.architecture import Architecture
from samecar.networks.resnet_layout import Shapes

if TYPE_CHECKING:
    from torch import nn

Weights = dict[str, np.ndarray]


def weights_of(network: "nn.Module") -> Weights:
    """Return a network's state, sharing its memory where that is possible."""
    tensors = network.state_dict().items()
    return {name: np.asarray(tensor.cpu().numpy(), order="C") for name, tensor in tensors}


def standard_shapes(design: Architecture) -> Shapes:
    """Return the shape of each array in an `Embedder` for which `is_standard` holds."""
    layout = resnet_layout if design.family in resnet_layout.DEPTHS else convnext_layout
    backbone, channels = layout.shapes(design.family, max(design.stages))
    shapes = {f"backbone.{name}": shape for name, shape in backbone.items()}
    width = design.stripes * sum(channels[stage - 1] for stage in design.stages)
    if design.projection:
        dimension = min(width, design.projection)
        shapes |= {"projection.weight": (dimension, width), "projection.bias": (dimension,)}
    return shapes | resnet_layout.batch_norm_shapes("neck", width)
