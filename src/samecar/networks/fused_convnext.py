"""A ConvNeXt as a `FusedBackbone`."""

from collections.abc import Iterable, Mapping

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.convnext import depthwise, gelu, layer_norm
from samecar.kernels.convolution import Convolution
from samecar.networks.convnext_layout import EPSILON, Stage
from samecar.networks.fused import FusedBackbone, FusedStage, Layer

_PIXELS_AT_ONCE = 1024


class _Norm:
    """LayerNorm. It takes in the bias of the layer before it."""

    def __init__(
        self, weights: Mapping[str, Floats], name: str, offset: Floats | None = None
    ) -> None:
        self.scale, self.shift = np.array([weights[f"{name}.weight"], weights[f"{name}.bias"]])
        self.offset = np.zeros_like(self.shift) if offset is None else np.array(offset)

    def __call__(self, maps: Floats) -> Floats:
        return layer_norm(maps, self.offset, self.scale, self.shift, EPSILON)


class _Patchify:
    """A convolution whose stride is its side, as a product with each patch."""

    def __init__(self, weights: Mapping[str, Floats], name: str) -> None:
        kernels = weights[f"{name}.weight"].transpose(0, 2, 3, 1)
        self.side = kernels.shape[1]
        self.product = Convolution(kernels.reshape(len(kernels), -1, 1, 1), weights[f"{name}.bias"])

    def __call__(self, maps: Floats) -> Floats:
        count, rows, columns = len(maps), maps.shape[1] // self.side, maps.shape[2] // self.side
        whole = maps[:, : rows * self.side, : columns * self.side]
        patches = whole.reshape(count, rows, self.side, columns, -1).swapaxes(2, 3)
        return self.product(patches.reshape(count, rows, columns, -1))


class _Block:
    def __init__(self, weights: Mapping[str, Floats], name: str) -> None:
        def linear(layer: str, scale: Floats) -> Convolution:
            matrix, bias = (weights[f"{name}.mlp.{layer}.{part}"] for part in ("weight", "bias"))
            return Convolution((scale[:, None] * matrix)[:, :, None, None], scale * bias)

        self.taps = np.ascontiguousarray(weights[f"{name}.conv_dw.weight"][:, 0].transpose(1, 2, 0))
        self.norm = _Norm(weights, f"{name}.norm", weights[f"{name}.conv_dw.bias"])
        self.expand = linear("fc1", np.ones(1, np.float32))
        self.shrink = linear("fc2", weights[f"{name}.gamma"])

    def __call__(self, maps: Floats) -> Floats:
        return self.shrink(gelu(self.expand(self.norm(depthwise(maps, self.taps)))), maps)


def fuse_convnext(stages: Iterable[Stage], weights: Mapping[str, Floats]) -> FusedBackbone:
    """Let each block's last product take in its scale and shortcut."""
    fused: list[FusedStage] = []
    for name, _, depth in stages:
        layers: list[Layer] = []
        if fused:
            layers.append(_Norm(weights, f"{name}.downsample.0"))
            layers.append(_Patchify(weights, f"{name}.downsample.1"))
        layers += [_Block(weights, f"{name}.blocks.{number}") for number in range(depth)]
        fused.append(FusedStage(layers, _PIXELS_AT_ONCE))
    return FusedBackbone([_Patchify(weights, "stem_0"), _Norm(weights, "stem_1")], fused)
