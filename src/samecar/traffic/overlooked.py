"""A check on the samples that needs no labels: do trips end just where and when others begin?

If a sample had every true leg, its trips' ends at one camera and beginnings at the next would be
unrelated. An excess of them at the link's usual travel time is legs that the model overlooked. This
is the cross-correlation of Makris et al. (2004), used as a posterior predictive check. Coordinated
signals also give an excess, so it only widens ranges and never moves an estimate.
"""

import numpy as np

from samecar.data.tracks import Tracks
from samecar.traffic.pairs import Pairs, group
from samecar.traffic.quantiles import Quantiles

_SAMPLES_CHECKED = 4
_FEWEST_LEGS = 8
# The share of a link's legs that its window holds, and the flanks on each side, in windows.
_WITHIN, _MARGIN, _FLANK = 0.7, 0.5, 3.0


def overlooked_legs(tracks: Tracks, legs: Pairs) -> float:
    """Return the excess over chance, or 0 if it is under one standard deviation."""
    camera, start = tracks.camera, tracks.start
    examples, links = group(camera[legs.first], camera[legs.last])
    seconds = start[legs.last] - start[legs.first]
    quantile = Quantiles(seconds, legs.is_in.mean(axis=0), links, len(examples))
    early, late = quantile((1 - _WITHIN) / 2), quantile((1 + _WITHIN) / 2)
    near, far = _MARGIN * (late - early), (_MARGIN + _FLANK) * (late - early)
    edges = np.stack([early - far, early - near, early, late, late + near, late + far], axis=1)
    origin, destination = camera[legs.first[examples]], camera[legs.last[examples]]
    busy = np.flatnonzero((quantile.weight >= _FEWEST_LEGS) & (origin != destination))
    rows_of = np.split(np.argsort(camera, kind="stable"), np.bincount(camera).cumsum())

    checked, pairs = legs.is_in[1 : 1 + _SAMPLES_CHECKED], np.zeros(5)
    for has in checked:
        is_end, is_beginning = np.ones((2, len(tracks)), bool)
        is_end[legs.first[has]] = is_beginning[legs.last[has]] = False
        for link in busy:
            here, there = rows_of[origin[link]], rows_of[destination[link]]
            ends, beginnings = start[here[is_end[here]]], start[there[is_beginning[there]]]
            pairs += np.diff(np.searchsorted(beginnings, edges[link, :, None] + ends).sum(axis=1))
    before, _, within, _, after = pairs / len(checked)
    chance = (before + after) / (2 * _FLANK)
    return float((within - chance) / _WITHIN) if within - chance > 1 + chance**0.5 else 0.0
