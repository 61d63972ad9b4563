"""The k-reciprocal Jaccard distance, kept sparse.

Zhong, Zheng, Cao and Li, "Re-ranking Person Re-identification with k-reciprocal Encoding", 2017.
Each image becomes a sparse vector of weights on its reciprocal neighbours. Two images whose
vectors share no entry are at distance 1, so only the other pairs are ever visited.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from samecar.arrays import Floats, Ints
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans


class Lines(NamedTuple):
    """The rows or the columns of a sparse matrix."""

    starts: Ints
    places: NDArray[np.uint32]
    weights: Floats


class Encoding(NamedTuple):
    """Each image's vector, and for each entry the images that have it."""

    by_image: Lines
    by_entry: Lines


def encode(space: Space, neighbours: Ints, k2: int, scales: Floats | None = None) -> Encoding:
    """Encode each row, given its k1 neighbours with itself first, as in the paper."""
    closest = neighbours[:, :k2]
    return encode_sets(space, expanded_sets(neighbours), graph(closest) / closest.shape[1], scales)


def encode_sets(
    space: Space, sets: sparse.csr_array, closest: sparse.csr_array, scales: Floats | None = None
) -> Encoding:
    """Encode each row by its set of neighbours, which must hold the row itself.

    A neighbour weighs exp(-squared distance / the row's scale). Query expansion then averages the
    vectors with the weights in `closest`, whose rows sum to 1.
    """
    vectors = sets.copy()
    sizes = np.diff(vectors.indptr)
    rows, members = np.repeat(np.arange(len(space)), sizes), vectors.indices.astype(np.int64)
    parts = in_threads(
        lambda span: space.between(rows[span], members[span]), spans(len(rows), 2**16)
    )
    distances = 2 - 2 * np.concatenate(parts)
    weights = np.exp(-distances if scales is None else -distances / scales[rows])
    vectors.data = weights / np.repeat(np.add.reduceat(weights, vectors.indptr[:-1]), sizes)
    vectors = closest @ vectors
    return Encoding(_lines(vectors), _lines(vectors.tocsc()))


@njit(cache=True, nogil=True)
def near(encoding: Encoding, image: int, scratch: Floats, others: Ints, distances: Floats) -> int:
    """Write the images at a distance below 1 and their distances, and return how many there are.

    Each array has a place for every image. `scratch` is all zeros before and after.
    """
    by_image, by_entry = encoding
    count = 0
    for own in range(by_image.starts[image], by_image.starts[image + 1]):
        entry, weight = by_image.places[own], by_image.weights[own]
        for theirs in range(by_entry.starts[entry], by_entry.starts[entry + 1]):
            other = by_entry.places[theirs]
            if scratch[other] == 0:
                others[count] = other
                count += 1
            scratch[other] += min(weight, by_entry.weights[theirs])
    for place in range(count):
        shared = scratch[others[place]]
        # Each vector sums to 1, so the sum of the maxima is 2 less the sum of the minima.
        distances[place] = 1 - shared / (2 - shared)
        scratch[others[place]] = 0
    return count


def expanded_sets(neighbours: Ints) -> sparse.csr_array:
    """Join each reciprocal set with its members' half sets that lie over two thirds within it."""
    sets = reciprocal(neighbours)
    halves = reciprocal(neighbours[:, : round(neighbours.shape[1] / 2) + 1])
    agreeing = sets.multiply(sets @ halves).tocsr()
    agreeing.data = (3 * agreeing.data > 2 * np.diff(halves.indptr)[agreeing.indices]).astype("f")
    agreeing.eliminate_zeros()
    return sets + agreeing @ halves


def reciprocal(neighbours: Ints) -> sparse.csr_array:
    """Keep the links of `graph` that go both ways."""
    links = graph(neighbours)
    return links.multiply(links.T).tocsr()


def graph(neighbours: Ints) -> sparse.csr_array:
    """Turn lists of neighbours into an adjacency matrix."""
    count, k = neighbours.shape
    ones = np.ones(neighbours.size, dtype=np.float32)
    return sparse.csr_array((ones, neighbours.flatten(), np.arange(count + 1) * k), (count, count))


def _lines(matrix: sparse.csr_array | sparse.csc_array) -> Lines:
    return Lines(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype("f")
    )
