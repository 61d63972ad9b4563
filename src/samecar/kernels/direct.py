"""Convolution of any size and stride, as a matrix product that reads patches in place."""

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.quantising import Packed, Shorts, inlined, kernel, scale_for
from samecar.kernels.simd import ROWS, SIMD_WIDTH, full, load, maximum, multiply, store


@kernel
def convolve(
    images: Floats, weights: Packed, bias: Floats, shortcut: Floats, floor: float, out: Floats,
    side: int, stride: int,
) -> None:  # fmt: skip
    """Set `out` to the convolution plus `bias` and `shortcut` (if not empty), at least `floor`."""
    count, height, width, channels = images.shape
    border, outputs = side // 2, out.shape[3]
    # A spare column, since runs of odd length are read one value further.
    padded = np.zeros((count, height + 2 * border, width + 2 * border + 1, channels), np.int16)
    scales = [_quantise(images[n], padded[n], side) for n in range(count)]
    pixels, pitch = out.size // outputs, padded.shape[2] * channels
    starts, row_scales = np.zeros(pixels + ROWS, np.int64), np.empty(pixels, np.float32)
    for pixel, (n, y, x) in enumerate(np.ndindex(out.shape[:3])):
        starts[pixel] = (n * padded.shape[1] + y * stride) * pitch + x * stride * channels
        row_scales[pixel] = scales[n]
    packed, form = weights.values, (side, 2 * weights.values.shape[2] // side, pitch)
    for c in range(0, outputs, SIMD_WIDTH):
        offset, column_scales = c // SIMD_WIDTH * packed[0].size, load(weights.scales, c)
        for top in range(0, pixels, ROWS):
            sums = multiply(padded, starts, top, packed, offset, form)
            for row in range(ROWS):
                if top + row < pixels:
                    at = (top + row) * outputs + c
                    result = row_scales[top + row] * sums[row] * column_scales + load(bias, c)
                    if shortcut.size:
                        result = result + load(shortcut, at)
                    store(out, at, maximum(full(floor), result))


@inlined
def _quantise(image: Floats, padded: Shorts, side: int) -> np.float32:
    """Round an image so that no patch is longer than twice `FULL_SCALE`, and return its scale."""
    (height, width, channels), longest = image.shape, np.float32(0)
    lines, into = image.reshape(height, -1), padded.reshape(len(padded), -1)
    if channels < SIMD_WIDTH:  # For colours, the largest value gives as good a bound, and sooner.
        bits = image.reshape(-1).view(np.int32)
        largest = np.int32(0)
        for k in range(len(bits)):
            largest = max(largest, np.int32(bits[k] & 0x7FFFFFFF))
        longest = np.float32(channels) * np.int32(largest).view(np.float32) ** 2
    else:
        for y, x in np.ndindex(height, width):
            squares = np.float32(0)
            for c in range(channels):
                squares += image[y, x, c] * image[y, x, c]
            longest = np.maximum(longest, squares)
    scale = scale_for(longest * max(1, side * side / 4))
    for y in range(height):
        line = into[y + side // 2, side // 2 * channels :]
        for k in range(width * channels):
            line[k] = np.int32(np.rint(lines[y, k] / scale))
    return scale
