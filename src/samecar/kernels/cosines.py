"""Cosines between chosen rows of one large matrix, to about 0.00002."""

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.kernels.quantising import FULL_SCALE, Shorts, aligned, kernel
from samecar.kernels.simd import ROWS, SIMD_WIDTH, multiply, store


@kernel
def round_rows(rows: Floats, inverse_lengths: Floats) -> Shorts:
    """Round the rows' directions, and pad them to an even width."""
    count, width = rows.shape
    rounded = np.zeros((count, width + width % 2), np.int16)
    for row in range(count):
        scale = np.float32(FULL_SCALE) * inverse_lengths[row]
        for k in range(width):
            rounded[row, k] = np.int32(np.rint(scale * rows[row, k]))
    return rounded


@kernel
def cosines(rounded: Shorts, rows: Ints, columns: Ints) -> Floats:
    """Compare any number of `rows` with a few hundred `columns`, which stay in the cache."""
    width, blocks, pairs = rounded.shape[1], -(-len(columns) // SIMD_WIDTH), rounded.view(np.int32)
    packed = aligned(blocks * width // 2 * SIMD_WIDTH, np.int32).reshape(
        blocks, width // 2, SIMD_WIDTH
    )
    for place in range(blocks * SIMD_WIDTH):
        column = columns[min(place, len(columns) - 1)]
        for k in range(width // 2):
            packed[place // SIMD_WIDTH, k, place % SIMD_WIDTH] = pairs[column, k]
    starts, values = np.zeros(len(rows) + ROWS, np.int64), packed.view(np.int16)
    for place, row in enumerate(rows):
        starts[place] = row * width
    out = np.empty((len(starts), blocks * SIMD_WIDTH), np.float32)
    for top in range(0, len(rows), ROWS):
        for block in range(blocks):
            sums = multiply(rounded, starts, top, values, block * width * SIMD_WIDTH, (1, width, 0))
            for i in range(ROWS):
                store(out, ((top + i) * blocks + block) * SIMD_WIDTH, FULL_SCALE**-2.0 * sums[i])
    return out[: len(rows), : len(columns)]
