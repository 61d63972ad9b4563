"""The student with fixed weights on the CPU kernels, which take a third of PyTorch's time."""

from collections.abc import Mapping

import numpy as np

from samecar.arrays import Floats, Pixels
from samecar.kernels.convolution import Convolution
from samecar.kernels.pooling import max_pool, normalise
from samecar.networks.backbone import IMAGENET_MEAN, IMAGENET_STD
from samecar.networks.fused_resnet import scale_and_shift
from samecar.video.detection.layout import LAYERS, STEM, Layer

_LEVELS = ((np.linspace(0, 1, 256)[:, None] - IMAGENET_MEAN) / IMAGENET_STD).T.astype("f4", "C")


class FusedStudent:
    """Each convolution takes in the BatchNorm, sum and ReLU that follow it."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._convolutions = {}
        for layer in LAYERS:
            scale, shift = scale_and_shift(weights, f"layers.{layer.name}.1")
            kernels = weights[f"layers.{layer.name}.0.weight"] * scale[:, None, None, None]
            self._convolutions[layer.name] = Convolution(kernels, shift, layer.stride)
        self._output = Convolution(weights["output.weight"], weights["output.bias"])
        self._size: tuple[int, ...] = ()
        self._buffers: dict[str, Floats] = {}

    def __call__(self, image: Pixels) -> Floats:
        """Return what `StudentNetwork` does for one RGB image, as 1 x C x H x W."""
        if image.shape != self._size:
            self._size, self._buffers = image.shape, {}
        stem = self._apply(STEM, normalise(image, _LEVELS, False)[None])
        maps = {STEM.name: max_pool(stem)}
        for layer in LAYERS[1:]:
            inputs = [maps[layer.source]]
            if layer.plus:
                inputs.append(_enlarged(maps[layer.plus], *inputs[0].shape[1:3]))
            maps[layer.name] = self._apply(layer, *inputs)
        return self._output(maps[LAYERS[-1].name]).transpose(0, 3, 1, 2)

    def _apply(self, layer: Layer, *inputs: Floats) -> Floats:
        """Write over the last frame's map, since fresh memory costs as much as the sums."""
        out = self._buffers.get(layer.name)
        out = self._buffers[layer.name] = self._convolutions[layer.name](
            *inputs, relu=layer.relu, out=out
        )
        return out


def _enlarged(maps: Floats, height: int, width: int) -> Floats:
    if maps.shape[1:3] == (height, width):
        return maps
    return maps.repeat(2, 2).repeat(2, 1)[:, :height, :width]
