"""The k nearest neighbours of each row, in memory that grows with the number of rows."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from threading import Lock

import numpy as np

from samecar import kernels
from samecar.arrays import Floats, Ints
from samecar.errors import InputError
from samecar.neighbours.cells import Cells
from samecar.neighbours.inputs import Ids, as_codes
from samecar.neighbours.shortlists import Shortlists, offer_tile
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

EXACT_UP_TO = 10_000
"""Up to so many rows, all pairs are compared in float32."""
RECALL, RECALL_AMONG_MANY, MANY = 0.997, 0.97, 50_000
"""The share of true neighbours that a larger search must find, and one of over `MANY` rows."""
_SAMPLE, _ROWS_A_TILE, _COLUMNS_A_TILE = 300, 2048, 256
_AS_GOOD_AS_ALL = 0.45
"""Visiting this share of the rows costs as much as comparing each pair once."""

Comparison = Callable[[Ints, Ints], Floats]


def rank_neighbours(
    space: Space,
    k: int,
    cameras: Ids | None = None,
    camera_penalty: float = 0.0,
    tracks: Ids | None = None,
) -> Ints:
    """List `k` neighbours for each row: itself, the rest of its track, then the most similar.

    Rows from its own camera count as `camera_penalty` less similar. A large search is approximate,
    and works as hard as the exact neighbours of a sample show that it must.
    """
    if not 0 <= camera_penalty <= 2:
        raise InputError(f"camera_penalty must be from 0 to 2, not {camera_penalty}.")
    count, everyone = len(space), np.arange(len(space))
    compare = _comparison(space)
    lists = Shortlists.of_selves(min(k, count), as_codes(cameras, count, "cameras"), camera_penalty)
    _offer(lists, compare, _within(as_codes(tracks, count, "tracks")))
    lists.scores[lists.indices >= 0] = np.inf
    if count > EXACT_UP_TO:
        sample = np.random.default_rng(1).permutation(count)[:_SAMPLE]
        _offer(lists, compare, [(everyone, sample)], both_ways=False)
        cells, recall = Cells(space), RECALL if count <= MANY else RECALL_AMONG_MANY
        probes, share = cells.probes_for(sample, lists.indices[sample], recall)
        if share < _AS_GOOD_AS_ALL:
            _offer(lists, compare, cells.visits(probes))
            _offer(lists, compare, [(everyone, np.flatnonzero(lists.indices[:, -1] < 0))])
            return lists.indices
        everyone = np.argsort(cells.homes)
    _offer(lists, compare, _each_pair_once(everyone))
    return lists.indices


def _comparison(space: Space) -> Comparison:
    if len(space) > EXACT_UP_TO and len(space.edges) == 2 and kernels.are_enabled():
        from samecar.kernels.cosines import cosines, round_rows

        return partial(cosines, round_rows(space.rows, space.inverse_lengths))
    return lambda rows, columns: space[columns].against(space[rows]).T


def _within(tracks: Ints) -> Iterator[tuple[Ints, Ints]]:
    order = np.argsort(tracks, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1):
        if len(members) > 1 and tracks[members[0]] >= 0:
            yield members, members


def _each_pair_once(rows: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Begin with the rows that are next to each other, which may be alike."""
    parts = spans(len(rows), _COLUMNS_A_TILE)
    yield from ((rows[part], rows[part]) for part in parts)
    yield from ((rows[part.stop :], rows[part]) for part in parts)


def _offer(
    lists: Shortlists,
    compare: Comparison,
    meetings: Iterable[tuple[Ints, Ints]],
    both_ways: bool = True,
) -> None:
    """For each meeting of rows and columns, offer the rows to the columns, and the reverse."""
    writing = Lock()

    def meet(meeting: tuple[Ints, Ints]) -> None:
        rows, columns = meeting
        tile = compare(rows, columns)
        with writing:
            offer_tile(lists, rows, columns, tile, both_ways)

    tiles = (
        (rows[some], columns[others])
        for rows, columns in meetings
        for others in spans(len(columns), _COLUMNS_A_TILE)
        for some in spans(len(rows), _ROWS_A_TILE)
    )
    while batch := list(islice(tiles, 1024)):
        in_threads(meet, batch)
