"""The steps of a backbone before and after its convolutions, on N x H x W x C images."""

import numpy as np

from samecar.arrays import Floats, Pixels
from samecar.kernels.quantising import empty, kernel
from samecar.kernels.simd import SIMD_WIDTH, full, load, maximum, store


@kernel
def normalise(image: Pixels, levels: Floats, is_mirrored: bool) -> Floats:
    """Look each byte of an RGB image up in 3 x 256 `levels`."""
    height, width = image.shape[:2]
    out = empty((1, height, width, 3))
    for y in range(height):
        for x in range(width):
            column = width - 1 - x if is_mirrored else x
            for colour in range(3):
                out[0, y, column, colour] = levels[colour, image[y, x, colour]]
    return out[0]


@kernel
def max_pool(images: Floats) -> Floats:
    """Take the maximum of 3 x 3 pixels with a stride of 2, and of 0, which makes it a ReLU too."""
    count, height, width, channels = images.shape
    out = empty((count, (height + 1) // 2, (width + 1) // 2, channels))
    for pixel, (n, y, x) in enumerate(np.ndindex(out.shape[:3])):
        for c in range(0, channels, SIMD_WIDTH):
            most = full(0)
            for row in range(max(2 * y - 1, 0), min(2 * y + 2, height)):
                for column in range(max(2 * x - 1, 0), min(2 * x + 2, width)):
                    at = ((n * height + row) * width + column) * channels + c
                    most = maximum(most, load(images, at))
            store(out, pixel * channels + c, most)
    return out


@kernel
def stripe_means(images: Floats, rows: Floats, columns: Floats, is_cubed: bool) -> Floats:
    """Average values or their cubes, with each stripe's `rows` as weights: N x stripes x C."""
    count, height, width, channels = images.shape
    out = np.empty((count, len(rows), channels), np.float32)
    for n, stripe in np.ndindex(out.shape[:2]):
        inside = np.flatnonzero(rows[stripe])
        for c in range(0, channels, SIMD_WIDTH):
            sums = full(0)
            for y in inside:
                line = full(0)
                for x in range(width):
                    value = load(images, ((n * height + y) * width + x) * channels + c)
                    line = line + columns[x] * (value * value * value if is_cubed else value)
                sums = sums + rows[stripe, y] * line
            store(out, (n * len(rows) + stripe) * channels + c, sums)
    return out
