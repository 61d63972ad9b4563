"""Instance normalisation and its activation as one step, which on a CPU is a kernel of ours.

Torch's own take 40% of a small CycleGAN's time.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.arrays import Floats

_EPSILON = np.float32(1e-5)


class NormAndLeak(nn.Module):
    """`InstanceNorm2d`, then `LeakyReLU`. A slope of 0 is a plain ReLU, and 1 is no activation."""

    def __init__(self, slope: float) -> None:
        super().__init__()
        self.slope = slope

    def forward(self, images: Tensor) -> Tensor:
        if images.is_cpu:
            rows = images.float().permute(0, 2, 3, 1)
            return _Fused.apply(rows, np.float32(self.slope)).permute(0, 3, 1, 2)
        return F.leaky_relu(F.instance_norm(images), self.slope)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, slope: np.float32) -> Tensor:
        normal, result = images.new_empty(images.shape), images.new_empty(images.shape)
        scales = images.new_empty(len(images), images.shape[3])
        _forward(_flat(images), slope, _flat(normal), scales.numpy(), _flat(result))
        ctx.save_for_backward(normal, scales)
        ctx.slope = slope
        return result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        normal, scales = ctx.saved_tensors
        result = torch.empty_like(normal)
        _backward(_flat(gradient), ctx.slope, _flat(normal), scales.numpy(), _flat(result))
        return result, None


def _flat(images: Tensor) -> Floats:
    return images.detach().contiguous().flatten(1, 2).numpy()


@numba.njit(cache=True, fastmath=True, parallel=True)
def _forward(
    images: Floats, slope: np.float32, normal: Floats, scales: Floats, out: Floats
) -> None:
    count, pixels, channels = images.shape
    for n in numba.prange(count):
        mean, spread = np.zeros(channels, np.float32), np.zeros(channels, np.float32)
        image, scale = images[n], scales[n]
        for p in range(pixels):
            for c in range(channels):
                mean[c] += image[p, c] / np.float32(pixels)
        for p in range(pixels):
            for c in range(channels):
                spread[c] += (image[p, c] - mean[c]) * (image[p, c] - mean[c])
        for c in range(channels):
            scale[c] = 1 / np.sqrt(spread[c] / pixels + _EPSILON)
        for p in range(pixels):
            for c in range(channels):
                value = normal[n, p, c] = (image[p, c] - mean[c]) * scale[c]
                out[n, p, c] = max(value, slope * value)


@numba.njit(cache=True, fastmath=True, parallel=True)
def _backward(
    given: Floats, slope: np.float32, normal: Floats, scales: Floats, out: Floats
) -> None:
    count, pixels, channels = given.shape
    for n in numba.prange(count):
        mean, along = np.zeros(channels, np.float32), np.zeros(channels, np.float32)
        share = np.float32(1 / pixels)
        for p in range(pixels):
            for c in range(channels):
                value = out[n, p, c] = given[n, p, c] * (
                    np.float32(1) if normal[n, p, c] > 0 else slope
                )
                mean[c] += value * share
                along[c] += value * normal[n, p, c] * share
        for p in range(pixels):
            for c in range(channels):
                out[n, p, c] = (out[n, p, c] - mean[c] - normal[n, p, c] * along[c]) * scales[n, c]
