"""The gradient of a 3 x 3 convolution's weights, by Winograd's method.

For each of a tile's 36 places it is one matrix product, summed over the tiles, of the transformed
inputs and the transformed gradient of the outputs.
"""

import numpy as np

from samecar.arrays import Floats
from samecar.kernels.quantising import Panels, aligned, kernel, scale_for
from samecar.kernels.simd import LANES, ROWS, full, load, multiply, store, store_pairs
from samecar.kernels.winograd import WEIGHT_TRANSFORM, tile_corners, transform_window


@kernel
def transform(images: Floats, first: int, is_gradient: bool) -> Panels:
    """Return the tiles of the `LANES` channels from `first`, as 36 matrices with a row a tile."""
    corners = tile_corners(images)
    count, pitch = len(corners) + len(corners) % 2, 37 * LANES
    tiles, scales = aligned(count * pitch, np.float32), np.zeros((1, 36, LANES), np.float32)
    tiles[-pitch:] = 0
    for tile in range(len(corners)):
        transform_window(images, corners, tile, first, LANES, is_gradient, tiles, tile * pitch)
        for place in range(36):
            value = load(tiles, tile * pitch + place * LANES)
            store(scales, place * LANES, load(scales, place * LANES) + value * value)
    for index in np.ndindex(scales.shape):
        scales[index] = scale_for(scales[index])
    inverses, values = np.float32(1) / scales, aligned(36 * count * LANES, np.int16)
    for tile in range(0, count, 2):
        for place in range(36):
            at, inverse = tile * pitch + place * LANES, load(inverses, place * LANES)
            even, odd = inverse * load(tiles, at), inverse * load(tiles, at + pitch)
            store_pairs(values, (place * count + tile) * LANES, even, odd)
    return Panels(values.reshape(1, 36, count // 2, 2 * LANES), scales)


@kernel
def correlate(gradient: Panels, inputs: Panels, out: Floats, row: int, column: int) -> None:
    """Fill one block of `out`, which is outputs x 9 x inputs, from two results of `transform`."""
    pairs, size = inputs.values.shape[2], inputs.values.size // 36
    left, right, scales, starts = gradient.values, inputs.values, gradient.scales, np.arange(LANES)
    products = aligned(LANES * 37 * LANES, np.float32)
    for place in range(36):
        column_scales = load(inputs.scales, place * LANES)
        for lane in range(LANES):
            starts[lane] = place * size + 2 * lane
        for top in range(0, LANES, ROWS):
            sums = multiply(left, starts, top, right, place * size, (pairs, 2, 2 * LANES))
            for i in range(ROWS):
                product = scales[0, place, top + i] * sums[i] * column_scales
                store(products, ((top + i) * 37 + place) * LANES, product)
    for lane in range(LANES):
        for tap in range(9):
            result = full(0)
            for place in range(36):
                product = load(products, (lane * 37 + place) * LANES)
                result = result + WEIGHT_TRANSFORM[place, tap] * product
            store(out, ((row * LANES + lane) * 9 + tap) * out.shape[2] + column * LANES, result)
