"""An inverted file (IVF): rows sorted into k-means cells, each compared with its nearest cells."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from samecar.arrays import Floats, Ints, unit_rows
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

CELL_SIZE, _MOST_CELLS = 200, 4096
_SAMPLE_A_CELL, _ITERATIONS, _ROWS_A_JOB = 40, 4, 1024


class Cells:
    """The cells of a space's rows."""

    def __init__(self, space: Space) -> None:
        count = min(len(space) // CELL_SIZE + 1, _MOST_CELLS)
        sample = space[np.random.default_rng(0).permutation(len(space))[: _SAMPLE_A_CELL * count]]
        self.space, self.centres = space, sample[:count].directions()
        for _ in range(_ITERATIONS):
            places = self._homes(sample), np.arange(len(sample))
            members = sparse.csr_array((sample.inverse_lengths, places), (count, len(sample)))
            self.centres = unit_rows(members @ sample.rows)
        self.homes = self._homes(space)

    def probes_for(self, rows: Ints, neighbours: Ints, recall: float) -> tuple[int, float]:
        """Return how many cells a row must visit to meet this share of its true `neighbours`.

        Two rows meet if either visits the other's cell. Also return the share of all rows that
        are in the cells which a row then visits.
        """
        ranks = self._ranks(rows)
        needed = np.take_along_axis(ranks, self.homes[neighbours], axis=1)
        for place, others in enumerate(neighbours.T):
            theirs = self._ranks(others)[np.arange(len(rows)), self.homes[rows]]
            needed[:, place] = np.minimum(needed[:, place], theirs)
        probes = 1 + int(np.quantile(needed, recall))
        return probes, float((ranks < probes).mean(axis=0)[self.homes].mean())

    def visits(self, probes: int) -> Iterator[tuple[Ints, Ints]]:
        """Yield each cell's members with themselves, and then each cell's visitors and members."""

        def visited(span: slice) -> np.ndarray:
            closeness = self._closeness(self.space[span])
            is_near = closeness >= np.partition(closeness, -probes)[:, [-probes]]
            is_near[np.arange(len(is_near)), self.homes[span]] = False
            return np.packbits(is_near, axis=0).T

        bits = np.hstack(in_threads(visited, spans(len(self.space), _ROWS_A_JOB)))
        members = np.split(np.argsort(self.homes), np.cumsum(np.bincount(self.homes))[:-1])
        # Once a row has its own cell's best, few later candidates are strong enough to insert.
        yield from zip(members, members, strict=True)
        for cell, own in enumerate(members):
            yield np.flatnonzero(np.unpackbits(bits[cell]).view(bool)), own

    def _closeness(self, space: Space) -> Floats:
        return space.rows @ self.centres.T

    def _ranks(self, rows: Ints) -> Ints:
        return np.argsort(np.argsort(-self._closeness(self.space[rows]), kind="stable"))

    def _homes(self, space: Space) -> Ints:
        parts = spans(len(space), _ROWS_A_JOB)
        return np.concatenate(in_threads(lambda at: self._closeness(space[at]).argmax(1), parts))
