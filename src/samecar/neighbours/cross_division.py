"""Feature cross-division: Eq. 5-6 and Table 7 of the cross-style paper.

Similarity is the mean of the global cosine and the cosines of N half-overlapping windows of
channels. The windows are made of N + 1 blocks, so each block's product is taken once and then
weighted for every cosine that it is part of.
"""

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.errors import InputError


def block_edges(width: int, partitions: int) -> Ints:
    """Return the channels at which blocks meet. Window `n` is `edges[n]:edges[n + 2]`."""
    if partitions == 1:
        return np.array([0, width])
    if not 1 < partitions < width:
        raise InputError(f"Features with {width} channels cannot have {partitions} partitions.")
    return np.ceil(np.arange(partitions + 2) * width / (partitions + 1)).astype(np.int64)


def block_weights(rows: Floats, edges: Ints) -> Floats:
    """Return weights, as rows x blocks x cosines, that turn blocks' products into similarity.

    The similarity of x and y is the sum over blocks b of `(x[b] @ y[b]) * (w[x, b] @ w[y, b])`.
    """
    blocks = np.split(rows, edges[1:-1], axis=1)
    squares = np.stack([np.einsum("ij,ij->i", block, block) for block in blocks], axis=1)
    whole = _inverse_root(squares.sum(axis=1, keepdims=True))
    if len(blocks) == 1:
        return whole[:, :, None]
    windows = _inverse_root(squares[:, :-1] + squares[:, 1:])
    weights = np.zeros((*squares.shape, 3), dtype=np.float32)
    weights[:, :, 0] = whole
    weights[:, :-1, 1] = windows  # the window that a block opens
    weights[:, 1:, 2] = windows  # and the one that it closes
    return weights / np.float32(np.sqrt(len(blocks)))


def _inverse_root(squares: Floats) -> Floats:
    """Return one over each length, or 0 for no length, which gives a cosine of 0."""
    return np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 1e-36)
