"""Linking any number of tracks, a window of time after another.

Windows are cut from the newest track back, and each is learnt and linked alone, so older tracks
neither slow today's nor change them. A window also sees the tracks just before it, and a journey
that begins among those goes on from the vehicle that their own window gave it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samecar.arrays import Doubles, Ints
from samecar.association.clocks import clock_faults
from samecar.association.constraints import Constraints, Pairs
from samecar.association.journeys import TRIP_GAP_SECONDS, Journeys, estimate_accuracy, legs
from samecar.association.learning import SAMPLES, link_window
from samecar.association.period import Period
from samecar.association.repeats import merge_repeats
from samecar.association.site import Site
from samecar.data.tracks import Tracks
from samecar.errors import InputError
from samecar.progress import with_progress
from samecar.threads import in_threads

MAX_CAMERAS = 1000
MAX_UNDATED = 50_000

_DAY = 86_400.0
_FEWEST_TRACKS, _MOST_TRACKS = 300, 12_000
_CONTEXT_TRACKS, _MOST_CONTEXT_TRACKS = 3000, 12_000
_LONGEST_GAP, _LONGEST_STAY = 2 * _DAY, 7 * _DAY
_MOST_THREADS = 4
_NOTHING_KNOWN = Constraints()


def link_tracks(
    tracks: Tracks, constraints: Constraints = _NOTHING_KNOWN, seed: int = 0
) -> Journeys:
    """Learn the site from the tracks, with no labels, and join them into vehicles."""
    _check_limits(tracks)
    merged, constraints, places = merge_repeats(tracks, constraints)
    labels, ahead, site = _link_windows(merged, constraints, seed)
    labels, start = labels[:, places], tracks.start - ahead[places]
    vehicle, samples = labels[0].astype(np.int64), labels[1:]
    first, second = legs(vehicle, start)
    probability = np.full(len(tracks), np.nan)
    agreeing = np.count_nonzero(samples[:, first] == samples[:, second], axis=0)
    probability[second] = (agreeing + 0.25) / (SAMPLES + 0.5)
    right, found = estimate_accuracy(vehicle, samples, start, site.time_tells)
    return Journeys(vehicle, probability, samples, start, right, found, site)


def _link_windows(
    tracks: Tracks, constraints: Constraints, seed: int
) -> tuple[Ints, Doubles, Site]:
    """Return the answer's and the samples' labels, each track's clock fault, and the site."""
    is_dated, count = ~np.isnan(tracks.start), len(tracks)
    by_time = np.lexsort((tracks.camera, tracks.start))[: is_dated.sum()]
    ahead = np.zeros(count)
    for day in _days(tracks.start[by_time]):
        rows = by_time[day]
        offsets = np.append(clock_faults(tracks, rows), 0)
        ahead[rows] = offsets[tracks.camera[rows]]
    tracks = replace(tracks, start=tracks.start - ahead, end=tracks.end - ahead)
    order_by = _with_made_up_times(tracks.start, seed)
    order = np.lexsort((tracks.camera, order_by))
    entries = [code for code, role in constraints.roles.items() if role == "entry"]
    is_entry = np.isin(tracks.camera[order], entries)
    windows = [
        (order[rows], own) for rows, own in _windows(order_by[order], is_dated[order], is_entry)
    ]

    def link(window: tuple[Ints, int]) -> tuple[np.ndarray, Period]:
        rows, own = window
        linked = link_window(tracks.take(rows), order_by[rows], _within(constraints, rows), seed)
        names = (*tracks.camera_names, "")
        found = {names[tracks.camera[row]]: float(ahead[row]) for row in rows[ahead[rows] != 0]}
        period = replace(
            linked.period, span=(order_by[rows[-own]], order_by[rows[-1]]), clock_faults=found
        )
        # A million tracks' labels are worth holding in 32 bits.
        return np.vstack([linked.vehicle, linked.samples], dtype=np.int32), period

    # The matrices are small, and windows side by side use the cores better.
    watch = partial(with_progress, what="Linking", total=len(windows))
    results = in_threads(link, windows, _MOST_THREADS, most_for_blas=1, watch=watch)
    labels: np.ndarray = np.empty((1 + SAMPLES, count), np.int32)
    for (rows, own), (labellings, _) in zip(windows, results, strict=True):
        for known, found in zip(labels, labellings, strict=True):
            _go_on(known, rows, found, len(rows) - own)
    _join_confirmed(labels, constraints.same, windows)

    _, firsts, places = np.unique(labels[0][order], return_index=True, return_inverse=True)
    labels[0, order] = np.argsort(np.argsort(firsts))[places]
    return labels, ahead, Site([period for _, period in results])


def _check_limits(tracks: Tracks) -> None:
    if (cameras := len(tracks.camera_names)) > MAX_CAMERAS:
        raise InputError(f"Linking takes up to {MAX_CAMERAS:,} cameras, and there are {cameras:,}.")
    if (undated := np.isnan(tracks.start).sum()) > MAX_UNDATED:
        raise InputError(
            f"Linking takes up to {MAX_UNDATED:,} tracks with no time, since it compares each with "
            f"every other, and there are {undated:,}. Give the crops their times."
        )


def _days(times: Doubles) -> list[slice]:
    """Cut sorted times into days, or longer spans where a day has too few tracks to learn from."""
    breaks = np.flatnonzero(np.diff(times, prepend=-np.inf) > _LONGEST_GAP)
    cuts = [len(times)]
    while end := cuts[-1]:
        after_a_break = breaks[np.searchsorted(breaks, end) - 1]
        begin = min(np.searchsorted(times, times[end - 1] - _DAY), end - _FEWEST_TRACKS)
        cuts.append(begin if begin - after_a_break >= _FEWEST_TRACKS else after_a_break)
    return [slice(begin, end) for begin, end in pairwise(reversed(cuts))]


def _with_made_up_times(start: Doubles, seed: int) -> Doubles:
    """Scatter the tracks with no time among the latest. The model learns that it tells nothing."""
    unknown, known = np.isnan(start), np.sort(start[~np.isnan(start)])
    latest = known[_days(known)[-1]][-_MOST_TRACKS:] if len(known) else np.zeros(1)
    low, filled = min(latest[0], latest[-1] - 3600), start.copy()
    filled[unknown] = np.random.default_rng(seed).uniform(low, latest[-1], unknown.sum())
    return filled


def _windows(
    times: Doubles, is_dated: np.ndarray, is_entry: np.ndarray
) -> Iterator[tuple[Ints, int]]:
    """Yield each window's places in the sorted times, and how many of the last are its own."""
    first_undated = np.append(is_dated, False).argmin()
    for day in _days(times):
        end = max(day.start, min(day.stop, first_undated))
        parts = -(-(end - day.start) // _MOST_TRACKS)
        cuts = np.linspace(day.start, end, parts + 1).astype(int).tolist()
        if end < day.stop:  # Tracks with no time must all meet in one window.
            cuts = [*cuts[: max(1, parts)], day.stop]
        for begin, stop in pairwise(cuts):
            reach = times[begin] - np.array([TRIP_GAP_SECONDS, _DAY / 2, _LONGEST_STAY])
            near, far, farthest = np.searchsorted(times, reach)
            low = max(min(near, max(far, begin - _CONTEXT_TRACKS)), begin - _MOST_CONTEXT_TRACKS)
            # A vehicle that came in long ago may still be inside.
            parked = farthest + np.flatnonzero(is_entry[farthest:low])[-_CONTEXT_TRACKS:]
            yield np.concatenate([parked, np.arange(low, stop)]), stop - begin


def _within(constraints: Constraints, rows: Ints) -> Constraints:
    """Keep the pairs among these rows, and give them by their places there."""
    order = np.argsort(rows)

    def among(pairs: Pairs) -> Ints:
        array = np.array(pairs, np.int64).reshape(-1, 2)
        inside = array[np.isin(array, rows).all(axis=1) & (array[:, 0] != array[:, 1])]
        return order[np.searchsorted(rows, inside, sorter=order)]

    return replace(
        constraints, same=among(constraints.same), different=among(constraints.different)
    )


def _go_on(labels: Ints, rows: Ints, found: Ints, context: int) -> None:
    """Label a window's own tracks. A journey takes the label of its last track before them."""
    last = np.full(len(rows), -1)
    last[found[:context]] = np.arange(context)
    journeys, firsts, places = np.unique(found[context:], return_index=True, return_inverse=True)
    label = rows[context + firsts]
    going_on = np.flatnonzero(last[journeys] >= 0)
    going_on = going_on[np.argsort(-last[journeys[going_on]])]
    # If the earlier window took two of these journeys for one, the later keeps the label.
    earlier, winners = np.unique(labels[rows[last[journeys[going_on]]]], return_index=True)
    label[going_on[winners]] = earlier
    labels[rows[context:]] = label[places]


def _join_confirmed(labels: Ints, pairs: Pairs, windows: list[tuple[Ints, int]]) -> None:
    """Join the vehicles of confirmed pairs that are too far apart in time to share a window."""
    far = np.array(pairs, np.int64).reshape(-1, 2)
    for rows, _ in windows:
        far = far[~np.isin(far, rows).all(axis=1)]
    for label in labels if len(far) else ():
        graph = coo_array((np.ones(len(far)), tuple(label[far.T])), (len(label),) * 2)
        label[:] = connected_components(graph, directed=False)[1][label]
