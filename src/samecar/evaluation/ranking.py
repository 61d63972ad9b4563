"""Where each query's true matches come in the gallery, found by counting instead of sorting."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from samecar.arrays import Doubles, Floats, Ints
from samecar.data.crops import codes
from samecar.errors import InputError

TIE = 1e-6
"""Scores this close are tied, since float32 products of equal rows can differ by rounding."""


class Labels(NamedTuple):
    """Codes for each image. A match within its query's own scope is ignored."""

    vehicles: Ints
    scopes: Ints

    def take(self, rows: Ints | slice) -> "Labels":
        return Labels(self.vehicles[rows], self.scopes[rows])


class Outcomes(NamedTuple):
    """One entry a query. Ranks start at 1, and a query with no match has `first_rank` 0."""

    first_rank: Ints
    precision: Doubles
    inverse_penalty: Doubles
    predicted: Ints


def label(
    vehicles: Sequence[Hashable | None], cameras: Sequence[Hashable | None], images: Ints
) -> tuple[Labels, str]:
    """Turn labels into integer codes, and describe which matches are ignored.

    Where no camera filter applies, only the query itself is: any row with its code in `images`.
    """
    # Numbered by name, so that a tie between wrong vehicles does not go by the files' order.
    names = sorted(set(vehicles) - {None}, key=repr)
    vehicle_codes, camera_codes = codes([*names, *vehicles])[len(names) :], codes(cameras)
    if camera_codes.max(initial=-1) < 1:
        reason = "one camera" if camera_codes.max(initial=-1) == 0 else "no cameras known"
        return Labels(vehicle_codes, images), f"no camera filter ({reason})"
    scopes = np.where(camera_codes >= 0, camera_codes, -1 - images)
    return Labels(vehicle_codes, scopes), "same-camera matches ignored"


def require_matches(queries: Labels, gallery: Labels, protocol: str) -> None:
    """Refuse a test in which no query has anything to find."""
    shared = np.intersect1d(queries.vehicles, gallery.vehicles[gallery.vehicles >= 0])
    if not len(shared):
        raise InputError("No query's vehicle is in the gallery, so there is nothing to score.")
    sightings = np.hstack([queries, gallery])
    if np.unique(sightings[:, np.isin(sightings[0], shared)], axis=1).shape[1] == len(shared):
        raise InputError(
            "No query has a match that counts, so there is nothing to score. "
            f"Some vehicle must be seen twice under this protocol: {protocol}."
        )


def judge(scores: Floats, queries: Labels, gallery: Labels, trapezoid: bool) -> Outcomes:
    """Rank each query's true matches. Wrong vehicles win ties, so file order has no effect."""
    count = len(scores)
    outcomes = Outcomes(np.zeros(count, int), np.zeros(count), np.zeros(count), np.full(count, -1))
    by_vehicle = np.argsort(gallery.vehicles, kind="stable")
    listed = gallery.vehicles[by_vehicle]
    starts = np.searchsorted(listed, queries.vehicles)
    stops = np.searchsorted(listed, queries.vehicles, side="right")
    # An image of an unknown vehicle is neither right nor wrong.
    scores[:, by_vehicle[listed < 0]] = -np.inf
    for query, row in enumerate(scores):
        own = by_vehicle[starts[query] : stops[query]]
        matches = np.sort(row[own[gallery.scopes[own] != queries.scopes[query]]])
        if not len(matches) or queries.vehicles[query] < 0:
            continue
        row[own] = -np.inf
        hits = np.arange(1, len(matches) + 1)
        ranks = hits + _count_ahead(row, matches - np.float32(TIE))
        precisions = hits / ranks
        if trapezoid:
            before = np.divide(hits - 1, ranks - 1, out=np.ones(len(hits)), where=ranks > 1)
            precisions = (before + precisions) / 2
        outcomes.first_rank[query] = ranks[0]
        outcomes.precision[query] = precisions.sum() / len(hits)
        outcomes.inverse_penalty[query] = len(hits) / ranks[-1]
        outcomes.predicted[query] = (
            queries.vehicles[query]
            if ranks[0] == 1
            else gallery.vehicles[row >= row.max() - TIE].min()
        )
    return outcomes


@njit(cache=True, nogil=True)
def _count_ahead(scores: Floats, thresholds: Floats) -> Ints:
    """Count the scores that reach each ascending threshold. The highest's count comes first."""
    counts = np.zeros(len(thresholds), np.int64)
    lowest = thresholds[0]
    for score in scores:
        if score >= lowest:
            reached, span = 0, len(thresholds)
            while span > 1:
                half = span // 2
                reached += half * (score >= thresholds[reached + half])
                span -= half
            counts[len(thresholds) - 1 - reached] += 1
    for place in range(1, len(thresholds)):
        counts[place] += counts[place - 1]
    return counts
