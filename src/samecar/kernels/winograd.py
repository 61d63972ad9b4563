"""3 x 3 convolution with a quarter of the multiplications.

This is F(4 x 4, 3 x 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"
(CVPR 2016). Each 6 x 6 window is transformed into a tile, whose 36 places are multiplied by 36
matrices of weights, and the products are transformed into 4 x 4 pixels.
"""

from typing import Any

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.kernels.quantising import Packed, Shorts, aligned, inlined, kernel, scale_for
from samecar.kernels.simd import ROWS, SIMD_WIDTH, full, load, maximum, multiply, store, total

# These interpolation points lose less to rounding than the usual 1 and 2.
A, B = 0.625, 1.5
POINTS = np.array([0, A, -A, B, -B])
_DIVISORS = (POINTS[:, None] - POINTS + np.eye(5)).prod(axis=1, keepdims=True)
_G = np.vstack([np.vander(POINTS, 3, increasing=True) / _DIVISORS, [0, 0, 1]])
WEIGHT_TRANSFORM = np.kron(_G, _G).astype(np.float32)
"""From a kernel's 9 weights to its 36 places."""

_GROUP = 32
"""So many tiles stay in the cache from the first transform to the last."""


@kernel
def convolve(
    images: Floats, weights: Packed, bias: Floats, shortcut: Floats, floor: float, out: Floats
) -> None:
    """Set `out` to the convolution plus `bias` and `shortcut` (if not empty), at least `floor`."""
    channels, corners = images.shape[3], tile_corners(images)
    # The spare elements keep the 36 places from all falling in the same sets of the cache.
    pitch = _GROUP * channels + SIMD_WIDTH
    tiles, scales = aligned(36 * pitch, np.int16), np.empty((_GROUP, 36), np.float32)
    starts = np.array([p * pitch + t * channels for p in range(36) for t in range(_GROUP)])
    products = aligned(_GROUP * 37 * SIMD_WIDTH, np.float32)
    scratch = aligned(36 * channels, np.float32)
    packed, form = weights.values, (1, channels, 0)
    for first in range(0, len(corners), _GROUP):
        group = corners[first : first + _GROUP]
        for tile in range(len(group)):
            transform_window(images, group, tile, 0, channels, False, scratch, 0)
            _quantise(scratch, channels, tiles, starts, scales, tile)
        for c in range(0, out.shape[3], SIMD_WIDTH):
            for place in range(36):
                matrix = c // SIMD_WIDTH * 36 + place
                column_scales = load(weights.scales, matrix * SIMD_WIDTH)
                for top in range(0, len(group), ROWS):
                    offset = matrix * channels * SIMD_WIDTH
                    sums = multiply(tiles, starts, place * _GROUP + top, packed, offset, form)
                    for row in range(ROWS):
                        product = scales[top + row, place] * sums[row] * column_scales
                        store(products, ((top + row) * 37 + place) * SIMD_WIDTH, product)
            for tile in range(len(group)):
                _transform_products(products, group, tile, c, load(bias, c), shortcut, floor, out)


@inlined
def tile_corners(images: Floats) -> Ints:
    """Return each tile's image, row and column."""
    count, height, width = images.shape[:3]
    return np.argwhere(np.ones((count, -(-height // 4), -(-width // 4)), np.bool_))


@inlined
def transform_window(
    images: Floats, corners: Ints, tile: int, first: int, count: int, is_gradient: bool,
    out: Floats, start: int,
) -> None:  # fmt: skip
    """Write the tile of `count` channels from `first` at `start` in `out`, as 36 x `count`."""
    _, height, width, channels = images.shape
    n, top, left = corners[tile, 0], 4 * corners[tile, 1] - 1, 4 * corners[tile, 2] - 1
    line = width * channels
    for j in range(6):
        rows = height - top if 0 <= left + j < width else 0
        for c in range(0, count, SIMD_WIDTH):
            at = (n * height + top) * line + (left + j) * channels + first + c
            pixels = (
                load(images, at) if top >= 0 and rows > 0 else full(0),
                load(images, at + line) if rows > 1 else full(0),
                load(images, at + 2 * line) if rows > 2 else full(0),
                load(images, at + 3 * line) if rows > 3 else full(0),
                load(images, at + 4 * line) if rows > 4 else full(0),
                load(images, at + 5 * line) if rows > 5 else full(0),
            )
            column = _backward(pixels) if is_gradient else _forward(pixels)
            for i in range(6):
                store(out, start + (6 * i + j) * count + c, column[i])
    for i in range(6):
        for at in range(start + 6 * i * count, start + (6 * i + 1) * count, SIMD_WIDTH):
            values = _six(out, at, count)
            row = _backward(values) if is_gradient else _forward(values)
            for j in range(6):
                store(out, at + j * count, row[j])


@inlined
def _quantise(
    scratch: Floats, channels: int, tiles: Shorts, starts: Ints, scales: Floats, tile: int
) -> None:
    for place in range(36):
        squares = full(0)
        for c in range(place * channels, (place + 1) * channels, SIMD_WIDTH):
            squares = squares + load(scratch, c) * load(scratch, c)
        scales[tile, place] = scale_for(total(squares))
    for place in range(36):
        start, inverse = starts[place * _GROUP + tile], np.float32(1) / scales[tile, place]
        for c in range(0, channels, SIMD_WIDTH):
            store(tiles, start + c, inverse * load(scratch, place * channels + c))


@inlined
def _transform_products(
    products: Floats, corners: Ints, tile: int, c: int,
    bias: Any, shortcut: Floats, floor: float, out: Floats,
) -> None:  # fmt: skip
    """Write a tile's pixels, for the `SIMD_WIDTH` channels from `c`."""
    _, height, width, channels = out.shape
    n, top, left = corners[tile, 0], 4 * corners[tile, 1], 4 * corners[tile, 2]
    first = tile * 37 * SIMD_WIDTH
    for j in range(6):
        column = _inverse(_six(products, first + j * SIMD_WIDTH, 6 * SIMD_WIDTH))
        for i in range(4):
            store(products, first + (6 * i + j) * SIMD_WIDTH, column[i])
    for i in range(min(4, height - top)):
        row = _inverse(_six(products, first + 6 * i * SIMD_WIDTH, SIMD_WIDTH))
        for j in range(4):
            if left + j < width:
                at, result = ((n * height + top + i) * width + left + j) * channels + c, row[j]
                if shortcut.size:
                    result = result + load(shortcut, at)
                store(out, at, maximum(full(floor), result + bias))


@inlined
def _six(array: Floats, at: int, step: int) -> Any:
    return (
        load(array, at), load(array, at + step), load(array, at + 2 * step),
        load(array, at + 3 * step), load(array, at + 4 * step), load(array, at + 5 * step),
    )  # fmt: skip


@inlined
def _forward(d: Any) -> Any:
    """The paper's B transposed."""
    d0, d1, d2, d3, d4, d5 = d
    even_a, odd_a = d4 - B * B * d2, d3 - B * B * d1
    even_b, odd_b = d4 - A * A * d2, d3 - A * A * d1
    product, both = A * A * B * B, A * A + B * B
    return (
        product * d0 + (d4 - both * d2), even_a + A * odd_a, even_a - A * odd_a,
        even_b + B * odd_b, even_b - B * odd_b, product * d1 + (d5 - both * d3),
    )  # fmt: skip


@inlined
def _backward(d: Any) -> Any:
    """The paper's A, applied to the four inner values."""
    even_a, odd_a = d[1] + A * A * d[3], A * (d[2] + A * A * d[4])
    even_b, odd_b = d[1] + B * B * d[3], B * (d[2] + B * B * d[4])
    return d[1], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, d[4]


@inlined
def _inverse(m: Any) -> Any:
    """The paper's A transposed."""
    even_a, odd_a, even_b, odd_b = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return (
        m[0] + even_a + even_b, A * odd_a + B * odd_b,
        A * A * even_a + B * B * even_b, A * A * A * odd_a + (B * B * B * odd_b + m[5]),
    )  # fmt: skip
