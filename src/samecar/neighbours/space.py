"""Features with the similarity between them, which never copies the features."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit

from samecar.arrays import Floats, Ints
from samecar.neighbours.cross_division import block_edges, block_weights
from samecar.neighbours.threads import in_threads, spans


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

    def against(self, other: "Space") -> Floats:
        """Return the similarity of each row here to each row there."""
        if len(self.edges) == 2:
            cosines = self.directions() @ other.rows.T
            cosines *= other.weights.ravel()
            return cosines
        total = np.zeros((len(self), len(other)), dtype=np.float32)
        for block, (start, stop) in enumerate(pairwise(self.edges)):
            products = self.rows[:, start:stop] @ other.rows[:, start:stop].T
            products *= self.weights[:, block] @ other.weights[:, block].T
            total += products
        return total

    def directions(self) -> Floats:
        """Return unit rows whose products are the similarity, or with partitions are close to it."""
        scales = np.linalg.norm(self.weights, axis=2)
        directions = np.empty_like(self.rows)
        for block, (start, stop) in enumerate(pairwise(self.edges)):
            np.multiply(self.rows[:, start:stop], scales[:, [block]], out=directions[:, start:stop])
        return directions

    def between(self, starts: Ints, partners: Ints) -> Floats:
        """Return the similarity of each row `i` to `partners[starts[i]:starts[i + 1]]`."""
        starts, partners = np.asarray(starts, np.int64), np.asarray(partners, np.int64)
        found = np.empty(len(partners), dtype=np.float32)
        # Rows with the same lowest partner share many others, which are then still in the cache.
        order = np.argsort(np.minimum.reduceat(partners, starts[:-1]))
        arrays = self.rows, self.edges, self.weights, starts, partners, found
        in_threads(lambda span: _compare(order[span], *arrays), spans(len(order), 2048))
        return found


@njit(cache=True, nogil=True, fastmath=True)
def _compare(
    order: Ints,
    rows: Floats,
    edges: Ints,
    weights: Floats,
    starts: Ints,
    partners: Ints,
    found: Floats,
) -> None:
    for row in order:
        for place in range(starts[row], starts[row + 1]):
            partner = partners[place]
            total = np.float32(0)
            for block in range(len(edges) - 1):
                weight = np.float32(0)
                for cosine in range(weights.shape[2]):
                    weight += weights[row, block, cosine] * weights[partner, block, cosine]
                start, stop = edges[block], edges[block + 1]
                total += weight * dot(rows[row, start:stop], rows[partner, start:stop])
            found[place] = total


@njit(cache=True, nogil=True, fastmath=True)
def dot(first: Floats, second: Floats) -> np.float32:
    """Multiply two vectors, without the cost of a call to BLAS."""
    total = np.float32(0)
    for channel in range(len(first)):
        total += first[channel] * second[channel]
    return total
