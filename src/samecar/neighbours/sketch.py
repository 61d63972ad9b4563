"""Short stand-ins for the features, which propose neighbours cheaply."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from samecar.arrays import Doubles, Floats, Ints, unit_rows
from samecar.neighbours.exhaustive import TILE
from samecar.neighbours.shortlists import Shortlists, offer, offer_tile
from samecar.neighbours.space import Space, dot
from samecar.neighbours.threads import in_threads, spans

CELL_SIZE, MOST_CELLS = 250, 4096
_SAMPLE_A_CHANNEL, _SAMPLE_A_CELL = 32, 40


@dataclass(frozen=True, eq=False)
class Sketch:
    """Unit rows along the features' strongest directions, sorted into cells by k-means."""

    rows: Floats
    centres: Floats
    homes: Ints
    cells: list[Ints]

    @classmethod
    def of(cls, space: Space, width: int) -> "Sketch":
        shuffled = np.random.default_rng(0).permutation(len(space))
        basis = _strongest(space[shuffled[: _SAMPLE_A_CHANNEL * width]].directions(), width)
        parts = spans(len(space), TILE)
        rows = np.vstack(
            in_threads(lambda span: unit_rows(space[span].directions() @ basis), parts)
        )
        count = min(len(space) // CELL_SIZE + 1, MOST_CELLS)
        centres = _k_means(rows[shuffled[: _SAMPLE_A_CELL * count]], count)
        homes = _homes(rows, centres)
        ends = np.cumsum(np.bincount(homes, minlength=count))
        return cls(rows, centres, homes, np.split(np.argsort(homes, kind="stable"), ends[:-1]))

    def shares_needed(self, asking: Ints, sought: Ints) -> Doubles:
        """Return the share of the cells that each asking row searches to meet each sought one."""
        closeness = self.rows[asking] @ self.centres.T
        ranks = np.argsort(np.argsort(-closeness, axis=1, kind="stable"), axis=1)
        return (1 + np.take_along_axis(ranks, self.homes[sought], axis=1)) / len(self.cells)

    def offer_cells(self, lists: Shortlists, asking: Ints, share: float) -> None:
        """Offer each of the asking rows the members of the nearest `share` of the cells."""
        rows = self.rows[asking]
        closeness = self.centres @ rows.T
        wanted = closeness >= np.quantile(closeness, max(0, 1 - share), axis=0, method="lower")
        # With the likeliest cells first, few later candidates are strong enough to need a place.
        for cell in np.argsort(-closeness.max(axis=1), kind="stable"):
            places = np.flatnonzero(wanted[cell])
            visitors = rows if len(places) == len(rows) else rows[places]
            for span in spans(len(self.cells[cell]), TILE):
                members = self.cells[cell][span]
                offer_tile(lists, places, members, visitors @ self.rows[members].T)

    def offer_second_neighbours(self, lists: Shortlists, asking: Ints, neighbours: Ints) -> None:
        """Offer each of the asking rows those neighbours of its neighbours that are new to it."""
        _offer_second_neighbours(lists, asking, neighbours, self.rows)


def _strongest(sample: Floats, width: int) -> Floats:
    """Span the sample's strongest directions, by two steps of orthogonal iteration."""
    basis = sample[:width].T
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis)).Q
    return basis


def _k_means(sample: Floats, count: int) -> Floats:
    centres, ones = sample[:count], np.ones(len(sample), np.float32)
    for _ in range(4):
        places = _homes(sample, centres), np.arange(len(sample))
        centres = unit_rows(sparse.csr_array((ones, places), (count, len(sample))) @ sample)
    return centres


def _homes(rows: Floats, centres: Floats) -> Ints:
    parts = spans(len(rows), TILE)
    return np.concatenate(in_threads(lambda span: (rows[span] @ centres.T).argmax(axis=1), parts))


@njit(cache=True, nogil=True)
def _offer_second_neighbours(
    lists: Shortlists, asking: Ints, neighbours: Ints, rows: Floats
) -> None:
    last_seen_by = np.full(len(rows), -1)
    for place, row in enumerate(asking):
        for first in neighbours[row]:
            last_seen_by[first] = row
        for first in neighbours[row]:
            for second in neighbours[first]:
                if last_seen_by[second] != row:
                    last_seen_by[second] = row
                    similarity = dot(rows[row], rows[second])
                    if similarity >= lists.scores[place, -1]:
                        offer(lists, place, second, similarity)
