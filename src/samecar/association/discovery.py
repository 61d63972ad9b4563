"""Finding links on which one vehicle looks only a little alike, as its front and its rear do.

No single pair on such a link stands out, so the sampler never tries enough of them to learn its
transit time. Together they do: the journeys that end in one lane look more like those that begin
in the next, one transit time later, than like those at any other time. This is the
cross-correlation of Makris et al. (CVPR 2004), weighted by appearance.

Where cameras face each way in turn, a vehicle's fronts and its rears may instead form two whole
journeys side by side. The same test on all tracks, over a short time, finds those.
"""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.chain import Chain, merge, read, write
from samecar.association.compiling import compiled, inlined
from samecar.association.likelihood import LONGEST_JOURNEY, Scene, log_likelihood
from samecar.association.normalisation import STEPS

_REACH_OF_ENDS, _REACH_OF_ALL = 600.0, 45.0
_SCALE, _BINS_A_UNIT, _BINS = 8.0, 6, 27
_SIGNIFICANT, _FEWEST_PAIRS = 4.0, 5
# One pair of look-alikes must not pass for a link.
_MOST_SCORE = 3.0
# Whole journeys are merged only for a link that much of a lane's traffic takes.
_LEAST_EXCESS_OF_ALL, _LEAST_MEAN_SCORE = 0.2, 0.5


def discover_links(scene: Scene, chain: Chain) -> None:
    """Join journeys along every link that shows, so that the next fit learns it."""
    ends, beginnings = np.flatnonzero(chain.following < 0), np.flatnonzero(chain.previous < 0)
    _discover(scene, chain, ends, beginnings, _REACH_OF_ENDS, 0.0)
    tracks = np.arange(len(scene.lane))
    _discover(scene, chain, tracks, tracks, _REACH_OF_ALL, _LEAST_EXCESS_OF_ALL)


@compiled
def _discover(
    scene: Scene, chain: Chain, leaving: Ints, arriving: Ints, reach: float, least_excess: float
) -> None:
    buffers = np.empty((3, 2 * LONGEST_JOURNEY), np.int64)
    # A journey is joined once at most, or wrong joins could run through them all.
    is_joined = np.zeros(len(scene.lane), np.bool_)
    for lane in range(len(scene.transit.birth)):
        here = leaving[scene.lane[leaving] == lane]
        peaks = _peaks(scene, chain, here, arriving, reach, least_excess * len(here))
        for track in here:
            if is_joined[track] or peaks.max() < 0:
                continue
            best, partner, in_ours = (
                _LEAST_MEAN_SCORE,
                -1,
                read(chain, chain.first[track], buffers[0]),
            )
            for other in _soon_after(scene.start, track, arriving, reach):
                peak = peaks[scene.lane[other]]
                is_free = not is_joined[other] and chain.first[other] != chain.first[track]
                if is_free and 0 <= peak <= _bin(scene, track, other) <= peak + 1:
                    theirs = buffers[1, : read(chain, chain.first[other], buffers[1])]
                    score = _mean_score(scene, buffers[0, :in_ours], theirs)
                    if score > best:
                        best, partner = score, chain.first[other]
            length = merge(
                buffers[0], in_ours, buffers[1], read(chain, partner, buffers[1]), buffers[2]
            )
            if partner >= 0 and log_likelihood(scene, buffers[2], length) > -np.inf:
                write(chain, buffers[2], length, 0.0)
                is_joined[buffers[2, :length]] = True


@compiled
def _peaks(
    scene: Scene, chain: Chain, leaving: Ints, arriving: Ints, reach: float, least_excess: float
) -> Ints:
    """Return, for each lane, the first of the two bins in which a link to it shows, or -1."""
    lanes = len(scene.transit.birth)
    sums, counts = np.zeros((lanes, _BINS)), np.zeros((lanes, _BINS))
    for track in leaving:
        for other in _soon_after(scene.start, track, arriving, reach):
            if chain.first[other] != chain.first[track]:
                cell = scene.lane[other], _bin(scene, track, other)
                sums[cell] += min(scene.appearance.scores[track, other] / STEPS, _MOST_SCORE)
                counts[cell] += 1
    peaks = np.full(lanes, -1)
    for lane in range(lanes):
        usual, highest = sums[lane].sum() / (counts[lane].sum() + 50), _SIGNIFICANT
        for place in range(_BINS - 1):
            count = counts[lane, place] + counts[lane, place + 1]
            excess = sums[lane, place] + sums[lane, place + 1] - usual * count
            if count >= _FEWEST_PAIRS and excess > max(highest * np.sqrt(count), least_excess):
                peaks[lane], highest = place, excess / np.sqrt(count)
    return peaks


@compiled
def _soon_after(start: Doubles, track: int, tracks: Ints, reach: float) -> Ints:
    last = np.searchsorted(start, start[track] + reach)
    return tracks[np.searchsorted(tracks, track + 1) : np.searchsorted(tracks, last)]


@inlined
def _mean_score(scene: Scene, some: Ints, others: Ints) -> float:
    total = 0
    for one in some:
        for other in others:
            total += scene.appearance.scores[one, other]
    return total / (STEPS * len(some) * len(others))


@inlined
def _bin(scene: Scene, one: int, other: int) -> int:
    return int(np.log(1 + (scene.start[other] - scene.start[one]) / _SCALE) * _BINS_A_UNIT)
