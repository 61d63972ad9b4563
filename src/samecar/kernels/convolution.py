"""The one way into the convolution kernels."""

import numpy as np

from samecar.arrays import Floats
from samecar.kernels import direct, winograd
from samecar.kernels.quantising import empty, pack
from samecar.kernels.simd import SIMD_WIDTH

_NO_SHORTCUT = np.empty((0, 0, 0, 0), np.float32)
_NO_FLOOR = float(np.finfo(np.float32).min)


class Convolution:
    """A square convolution of N x H x W x C images, padded with zeros by half of its odd side.

    `weight` is outputs x inputs x side x side, as in PyTorch.
    """

    def __init__(self, weight: Floats, bias: Floats | None = None, stride: int = 1) -> None:
        self.outputs, self.inputs, self.side, _ = weight.shape
        self.stride = stride
        self.is_winograd = (self.side, stride, self.inputs % SIMD_WIDTH) == (3, 1, 0)
        taps = np.ascontiguousarray(weight.transpose(0, 2, 3, 1), np.float32)
        if self.is_winograd:
            self.weights = pack(taps.reshape(self.outputs, 9, -1), winograd.WEIGHT_TRANSFORM)
        else:
            runs = taps.reshape(self.outputs, self.side, -1)
            runs = np.pad(runs, ((0, 0), (0, 0), (0, runs.shape[2] % 2)))
            self.weights = pack(runs.reshape(self.outputs, 1, -1), np.ones((1, 1), np.float32))
        self.bias = np.zeros(self.outputs + -self.outputs % SIMD_WIDTH, np.float32)
        self.bias[: self.outputs] = 0 if bias is None else bias

    def output_shape(self, images: Floats) -> tuple[int, int, int, int]:
        """Return the shape of `out`, whose channels are padded to a multiple of `SIMD_WIDTH`."""
        count, height, width, _ = images.shape
        return count, -(-height // self.stride), -(-width // self.stride), len(self.bias)

    def __call__(
        self,
        images: Floats,
        shortcut: Floats = _NO_SHORTCUT,
        *,
        relu: bool = False,
        out: Floats | None = None,
    ) -> Floats:
        """Convolve, add the bias and the shortcut, and then apply ReLU if asked."""
        out = empty(self.output_shape(images)) if out is None else out
        if images.shape[3] != self.inputs or shortcut.shape not in (out.shape, _NO_SHORTCUT.shape):
            raise ValueError(f"Images of {images.shape} do not fit this convolution.")
        images, shortcut = (np.ascontiguousarray(each, np.float32) for each in (images, shortcut))
        arguments = images, self.weights, self.bias, shortcut, 0.0 if relu else _NO_FLOOR, out
        if self.is_winograd:
            winograd.convolve(*arguments)
        else:
            direct.convolve(*arguments, self.side, self.stride)
        return out[..., : self.outputs]
