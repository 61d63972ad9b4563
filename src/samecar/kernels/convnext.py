"""The steps of a ConvNeXt between its matrix products, on N x H x W x C images."""

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.quantising import empty, kernel
from samecar.kernels.simd import SIMD_WIDTH, full, load, store, total

# Abramowitz and Stegun's 7.1.28: erfc(x) is this polynomial to the power of -16, within 3e-7.
_ERFC = np.array(
    [4.30638e-5, 2.765672e-4, 1.520143e-4, 0.0092705272, 0.0422820123, 0.0705230784], np.float32
)


@kernel
def depthwise(images: Floats, taps: Floats) -> Floats:
    """Convolve each channel with its own side x side x C `taps`, padded with zeros."""
    (count, height, width, channels), side = images.shape, len(taps)
    out, border = empty((count, height, width, channels)), side // 2
    for n, y in np.ndindex(count, height):
        for c in range(0, channels, SIMD_WIDTH):
            for x in range(width):
                sums = full(0)
                for row in range(max(y - border, 0), min(y + border + 1, height)):
                    line = full(0)  # A sum for each line lets the lines overlap in the pipeline.
                    for column in range(max(x - border, 0), min(x + border + 1, width)):
                        tap = (row - y + border) * side + column - x + border
                        pixel = (n * height + row) * width + column
                        value = load(images, pixel * channels + c)
                        line = line + value * load(taps, tap * channels + c)
                    sums = sums + line
                store(out, ((n * height + y) * width + x) * channels + c, sums)
    return out


@kernel
def depthwise_taps_gradient(images: Floats, gradient: Floats, side: int) -> Floats:
    """Return the gradient of `depthwise`'s taps, given that of its result."""
    (count, height, width, channels), border = images.shape, side // 2
    out = np.zeros((side, side, channels), np.float32)
    for n in range(count):
        for c in range(0, channels, SIMD_WIDTH):
            for tap in range(side * side):
                down, across = tap // side - border, tap % side - border
                sums = load(out, tap * channels + c)
                for y in range(max(-down, 0), min(height - down, height)):
                    line = full(0)
                    for x in range(max(-across, 0), min(width - across, width)):
                        at = ((n * height + y) * width + x) * channels + c
                        shifted = at + (down * width + across) * channels
                        line = line + load(gradient, at) * load(images, shifted)
                    sums = sums + line
                store(out, tap * channels + c, sums)
    return out


@kernel
def layer_norm(images: Floats, offset: Floats, weight: Floats, bias: Floats, eps: float) -> Floats:
    """Add `offset` to each pixel, and apply LayerNorm over its channels."""
    count, height, width, channels = images.shape
    out = empty((count, height, width, channels))
    for at in range(0, images.size, channels):
        sums, squares = full(0), full(0)
        for c in range(0, channels, SIMD_WIDTH):
            sums = sums + load(images, at + c) + load(offset, c)
        mean = full(total(sums) / channels)
        for c in range(0, channels, SIMD_WIDTH):
            centred = load(images, at + c) + load(offset, c) - mean
            squares = squares + centred * centred
        scale = 1 / np.sqrt(total(squares) / channels + eps)
        for c in range(0, channels, SIMD_WIDTH):
            centred = load(images, at + c) + load(offset, c) - mean
            store(out, at + c, scale * centred * load(weight, c) + load(bias, c))
    return out


@kernel
def gelu(images: Floats) -> Floats:
    """Apply the exact GELU in place."""
    values, half, root_half = images.reshape(-1), np.float32(0.5), np.float32(0.5**0.5)
    for k in range(len(values)):
        size, power = abs(values[k]), np.float32(0)
        for coefficient in _ERFC:
            power = (power + coefficient) * (size * root_half)
        power += np.float32(1)
        for _ in range(4):
            power *= power
        values[k] = half * (values[k] + size - size / power)
    return images
