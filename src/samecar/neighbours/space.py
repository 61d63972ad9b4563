"""Features and their similarity measure. The features are never copied as a whole."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from samecar.arrays import Floats, Ints
from samecar.neighbours.cross_division import block_edges, block_weights


@dataclass(frozen=True, eq=False)
class Space:
    """Rows compared by their cosine or, with several partitions, by cross-division."""

    rows: Floats
    edges: Ints
    weights: Floats

    @classmethod
    def of(cls, rows: Floats, partitions: int = 1) -> "Space":
        edges = block_edges(rows.shape[1], partitions)
        return cls(rows, edges, block_weights(rows, edges))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | Ints) -> "Space":
        return Space(self.rows[chosen], self.edges, self.weights[chosen])

    @property
    def inverse_lengths(self) -> Floats:
        """One over each row's length, times a constant if there are partitions."""
        return np.ascontiguousarray(self.weights[:, 0, 0])

    def against(self, other: "Space") -> Floats:
        """Return the similarity of each row here to each row there."""
        if len(self.edges) == 2:
            cosines = self.directions() @ other.rows.T
            cosines *= other.inverse_lengths
            return cosines
        total = np.zeros((len(self), len(other)), dtype=np.float32)
        for block, (start, stop) in enumerate(pairwise(self.edges)):
            products = self.rows[:, start:stop] @ other.rows[:, start:stop].T
            products *= self.weights[:, block] @ other.weights[:, block].T
            total += products
        return total

    def directions(self) -> Floats:
        """Return unit rows whose products are the similarity, or with partitions close to it."""
        scales = np.linalg.norm(self.weights, axis=2)
        directions = np.empty_like(self.rows)
        for block, (start, stop) in enumerate(pairwise(self.edges)):
            np.multiply(self.rows[:, start:stop], scales[:, [block]], out=directions[:, start:stop])
        return directions

    def between(self, firsts: Ints, seconds: Ints) -> Floats:
        """Return the similarity of each pair of rows, the same to the last bit either way round."""
        return _compare(self.rows, self.edges, self.weights, firsts, seconds)


@njit(cache=True, nogil=True, fastmath=True)
def _compare(rows: Floats, edges: Ints, weights: Floats, firsts: Ints, seconds: Ints) -> Floats:
    found = np.zeros(len(firsts), np.float32)
    for pair in range(len(firsts)):
        first, second = min(firsts[pair], seconds[pair]), max(firsts[pair], seconds[pair])
        for block in range(len(edges) - 1):
            weight = np.float32(0)
            for cosine in range(weights.shape[2]):
                weight += weights[first, block, cosine] * weights[second, block, cosine]
            start, stop = edges[block], edges[block + 1]
            found[pair] += weight * _dot(rows[first, start:stop], rows[second, start:stop])
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _dot(first: Floats, second: Floats) -> np.float32:
    """Multiply two vectors, without the cost of a call to BLAS."""
    total = np.float32(0)
    for channel in range(len(first)):
        total += first[channel] * second[channel]
    return total
