"""Short stand-ins for the features, which propose neighbours cheaply."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import sparse

from samecar.arrays import Floats, Ints, unit_rows
from samecar.neighbours.exhaustive import TILE
from samecar.neighbours.shortlists import Shortlists, offer_tile
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

CELL_SIZE, MOST_CELLS = 250, 4096
_SAMPLE_A_CHANNEL, _SAMPLE_A_CELL = 32, 60


@dataclass(frozen=True, eq=False)
class Sketch:
    """Unit rows along the features' strongest directions, sorted into cells by k-means."""

    rows: Floats
    centres: Floats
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
        return cls(rows, centres, np.split(np.argsort(homes, kind="stable"), ends[:-1]))

    def offer_cells(self, lists: Shortlists, asking: Ints, share: float) -> None:
        """Offer each of the asking rows the members of the nearest `share` of the cells."""
        rows, count = self.rows[asking], min(ceil(share * len(self.cells)), len(self.cells))
        closeness = rows @ self.centres.T
        wanted = (closeness >= np.partition(closeness, -count)[:, [-count]]).T.copy()
        # With the likeliest cells first, few later candidates are strong enough to need a place.
        for cell in np.argsort(-closeness.max(axis=0), kind="stable"):
            places = np.flatnonzero(wanted[cell])
            visitors = rows if len(places) == len(rows) else rows[places]
            for span in spans(len(self.cells[cell]), TILE):
                members = self.cells[cell][span]
                offer_tile(lists, places, members, visitors @ self.rows[members].T)


def _strongest(sample: Floats, width: int) -> Floats:
    """Span the sample's strongest directions, by two steps of orthogonal iteration."""
    basis = sample[:width].T
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis)).Q
    return basis


def _k_means(sample: Floats, count: int) -> Floats:
    centres, ones = sample[:count], np.ones(len(sample), np.float32)
    for _ in range(6):
        places = _homes(sample, centres), np.arange(len(sample))
        centres = unit_rows(sparse.csr_array((ones, places), (count, len(sample))) @ sample)
    return centres


def _homes(rows: Floats, centres: Floats) -> Ints:
    parts = spans(len(rows), TILE)
    return np.concatenate(in_threads(lambda span: (rows[span] @ centres.T).argmax(axis=1), parts))
