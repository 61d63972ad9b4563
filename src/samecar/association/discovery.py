"""Finding links on which one vehicle looks only a little alike, as its front and its rear do.

No single pair on such a link stands out, so the sampler never tries enough of them to learn its
transit time. Together they do: the journeys that end in one lane look more like those that begin
in the next, one transit time later, than like those at any other time. This is the
cross-correlation of Makris et al. (CVPR 2004), weighted by appearance.
"""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.chain import Chain, merge, read, write
from samecar.association.compiling import compiled, inlined
from samecar.association.likelihood import LONGEST_JOURNEY, Scene, log_likelihood
from samecar.association.normalisation import STEPS

_REACH_SECONDS = 600.0
_SCALE, _BINS_A_UNIT, _BINS = 8.0, 6, 27
_SIGNIFICANT, _FEWEST_PAIRS = 4.0, 5
# One pair of look-alikes must not pass for a link.
_MOST_SCORE = 3.0


@compiled
def discover_links(scene: Scene, chain: Chain) -> None:
    """Join loose ends along every link that shows, so that the next fit learns it."""
    lanes = len(scene.transit.birth)
    buffers = np.empty((3, 2 * LONGEST_JOURNEY), np.int64)
    for lane in range(lanes):
        ends = np.flatnonzero((chain.following < 0) & (scene.lane == lane))
        beginnings = np.flatnonzero(chain.previous < 0)
        peaks = _peaks(scene, ends, beginnings, lanes)
        for end in ends:
            best, partner = 0, -1
            for other in _soon_after(scene.start, end, beginnings):
                peak, score = peaks[scene.lane[other]], scene.appearance.scores[end, other]
                is_better = peak >= 0 and score > best and chain.previous[other] < 0
                if is_better and peak <= _bin(scene, end, other) <= peak + 1:
                    best, partner = score, other
            if partner >= 0:
                one = read(chain, chain.first[end], buffers[0])
                length = merge(
                    buffers[0], one, buffers[1], read(chain, partner, buffers[1]), buffers[2]
                )
                if log_likelihood(scene, buffers[2], length) > -np.inf:
                    write(chain, buffers[2], length, 0.0)


@compiled
def _peaks(scene: Scene, ends: Ints, beginnings: Ints, lanes: int) -> Ints:
    """Return, for each lane, the first of the two bins in which a link to it shows, or -1."""
    sums, counts = np.zeros((lanes, _BINS)), np.zeros((lanes, _BINS))
    for end in ends:
        for other in _soon_after(scene.start, end, beginnings):
            cell = scene.lane[other], _bin(scene, end, other)
            sums[cell] += min(scene.appearance.scores[end, other] / STEPS, _MOST_SCORE)
            counts[cell] += 1
    peaks = np.full(lanes, -1)
    for lane in range(lanes):
        usual, highest = sums[lane].sum() / (counts[lane].sum() + 50), _SIGNIFICANT
        for place in range(_BINS - 1):
            count = counts[lane, place] + counts[lane, place + 1]
            excess = sums[lane, place] + sums[lane, place + 1] - usual * count
            if count >= _FEWEST_PAIRS and excess > highest * np.sqrt(count):
                peaks[lane], highest = place, excess / np.sqrt(count)
    return peaks


@compiled
def _soon_after(start: Doubles, track: int, tracks: Ints) -> Ints:
    last = np.searchsorted(start, start[track] + _REACH_SECONDS)
    return tracks[np.searchsorted(tracks, track + 1) : np.searchsorted(tracks, last)]


@inlined
def _bin(scene: Scene, one: int, other: int) -> int:
    return int(np.log(1 + (scene.start[other] - scene.start[one]) / _SCALE) * _BINS_A_UNIT)
