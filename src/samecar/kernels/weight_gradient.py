"""The gradient of a 3 x 3 convolution's weights, by Winograd's method.

For each of a tile's 36 places it is one matrix product, summed over the tiles, of the transformed
inputs and the transformed gradient of the outputs.
"""

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.quantising import Packed, aligned, kernel, scale_for
from samecar.kernels.simd import ROWS, SIMD_WIDTH, full, load, multiply, store, store_pairs
from samecar.kernels.winograd import WEIGHT_TRANSFORM, tile_corners, transform_window


@kernel
def transform(images: Floats, first: int, is_gradient: bool) -> Packed:
    """Return the tiles of `SIMD_WIDTH` channels from `first`, as 36 matrices of a row a tile."""
    corners = tile_corners(images)
    count, pitch = len(corners) + len(corners) % 2, 37 * SIMD_WIDTH
    tiles, scales = aligned(count * pitch, np.float32), np.zeros((1, 36, SIMD_WIDTH), np.float32)
    tiles[-pitch:] = 0
    for tile in range(len(corners)):
        transform_window(images, corners, tile, first, SIMD_WIDTH, is_gradient, tiles, tile * pitch)
        for place in range(36):
            value = load(tiles, tile * pitch + place * SIMD_WIDTH)
            store(scales, place * SIMD_WIDTH, load(scales, place * SIMD_WIDTH) + value * value)
    for index in np.ndindex(scales.shape):
        scales[index] = scale_for(scales[index])
    inverses, values = np.float32(1) / scales, aligned(36 * count * SIMD_WIDTH, np.int16)
    for tile in range(0, count, 2):
        for place in range(36):
            at, inverse = tile * pitch + place * SIMD_WIDTH, load(inverses, place * SIMD_WIDTH)
            even, odd = inverse * load(tiles, at), inverse * load(tiles, at + pitch)
            store_pairs(values, (place * count + tile) * SIMD_WIDTH, even, odd)
    return Packed(values.reshape(1, 36, count // 2, 2 * SIMD_WIDTH), scales)


@kernel
def correlate(gradient: Packed, inputs: Packed, out: Floats, row: int, column: int) -> None:
    """Fill one block of `out`, which is outputs x 9 x inputs, from two results of `transform`."""
    pairs, size = inputs.values.shape[2], inputs.values.size // 36
    left, right, scales, starts = (
        gradient.values,
        inputs.values,
        gradient.scales,
        np.arange(SIMD_WIDTH),
    )
    products = aligned(SIMD_WIDTH * 37 * SIMD_WIDTH, np.float32)
    for place in range(36):
        column_scales = load(inputs.scales, place * SIMD_WIDTH)
        for element in range(SIMD_WIDTH):
            starts[element] = place * size + 2 * element
        for top in range(0, SIMD_WIDTH, ROWS):
            sums = multiply(left, starts, top, right, place * size, (pairs, 2, 2 * SIMD_WIDTH))
            for i in range(ROWS):
                product = scales[0, place, top + i] * sums[i] * column_scales
                store(products, ((top + i) * 37 + place) * SIMD_WIDTH, product)
    for element in range(SIMD_WIDTH):
        for tap in range(9):
            result = full(0)
            for place in range(36):
                product = load(products, (element * 37 + place) * SIMD_WIDTH)
                result = result + WEIGHT_TRANSFORM[place, tap] * product
            store(
                out,
                ((row * SIMD_WIDTH + element) * 9 + tap) * out.shape[2] + column * SIMD_WIDTH,
                result,
            )
