"""A check on the samples that needs no labels: do trips end just where and when others begin?

If a sample had every true leg, its trips' ends at one camera and beginnings at the next would be
unrelated. An excess of them at the link's usual travel time is legs that the model overlooked. This
is the cross-correlation of Makris et al. (2004), used as a posterior predictive check. Coordinated
signals also give an excess, so it only widens ranges and never moves an estimate.
"""

import numpy as np

from samecar.arrays import Doubles
from samecar.data.tracks import Tracks
from samecar.traffic.pairs import Pairs, group
from samecar.traffic.quantiles import Quantiles

_SAMPLES_CHECKED = 4
_FEWEST_LEGS = 8
# The share of a link's legs that its window holds, and the flanks on each side, in windows.
_WITHIN, _MARGIN, _FLANK = 0.7, 0.5, 3.0


def overlooked_legs(tracks: Tracks, legs: Pairs) -> tuple[float, Doubles]:
    """Return the excess for each leg that the model believes in: in all, and by pair of cameras."""
    camera, start = tracks.camera, tracks.start
    examples, links = group(camera[legs.first], camera[legs.last])
    quantile = Quantiles(legs.seconds(start), legs.weight, links, len(examples))
    early, late = quantile((1 - _WITHIN) / 2), quantile((1 + _WITHIN) / 2)
    near, far = _MARGIN * (late - early), (_MARGIN + _FLANK) * (late - early)
    edges = np.stack([early - far, early - near, early, late, late + near, late + far], axis=1)
    origin, destination = camera[legs.first[examples]], camera[legs.last[examples]]
    busy = np.flatnonzero((quantile.weight >= _FEWEST_LEGS) & (origin != destination))
    rows_of = np.split(np.argsort(camera, kind="stable"), np.bincount(camera).cumsum())

    checked, pairs = legs.is_in[1 : 1 + _SAMPLES_CHECKED], np.zeros((len(examples), 5))
    for has in checked:
        is_end, is_beginning = np.ones((2, len(tracks)), bool)
        is_end[legs.first[has]] = is_beginning[legs.last[has]] = False
        for link in busy:
            here, there = rows_of[origin[link]], rows_of[destination[link]]
            ends, beginnings = start[here[is_end[here]]], start[there[is_beginning[there]]]
            earlier = np.searchsorted(beginnings, edges[link, :, None] + ends)
            pairs[link] += np.diff(earlier.sum(axis=1))
    pairs /= len(checked)
    by_link = np.zeros((len(tracks.camera_names),) * 2)
    by_link[origin, destination] = _excess(pairs) / quantile.weight
    return float(_excess(pairs.sum(axis=0)) / max(quantile.weight.sum(), 1)), by_link


def _excess(pairs: Doubles) -> Doubles:
    """The pairs in the window beyond what its flanks predict, or 0 if chance would explain them."""
    before, _, within, _, after = pairs.T
    chance = (before + after) / (2 * _FLANK)
    return np.where(within - chance > 1 + chance**0.5, (within - chance) / _WITHIN, 0)
