"""What holds the learning steady where time tells nothing.

By looks alone, a few very alike pairs explain the tracks about as well as many less alike ones, so
learning would drift from one to the other. Two facts about the scores do not drift.
"""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints, Mask
from samecar.association.appearance import EVIDENCE, REMEMBERED, Appearance
from samecar.association.normalisation import STEPS, Scores

_CLEAR_MATCH = 3 * STEPS
# On real crops the share of strangers whose score passes z is near _TAIL / z ** _POWER.
_TAIL, _POWER, _LEVELS, _SAFETY = 0.2, 3.3, (4, 6, 8), 1.5
_MOST_PROBES, _STANDARD_ERRORS = 1000, 2
# Enough for learning to take hold. More would force journeys to go on.
_MOST_BY_CONTRAST = 0.5


class LooksAlone(NamedTuple):
    """Both are taken from the scores before any linking."""

    best: Scores
    """Each track's best score with another track of each lane."""
    partners: float
    """How many more close matches a track has than strangers would give it."""

    @classmethod
    def of(cls, scores: Scores, camera: Ints, lane: Ints) -> "LooksAlone":
        np.fill_diagonal(scores, -128)
        best = [scores[lane == code].max(0, initial=-128) for code in range(lane.max() + 1)]
        rows = slice(None, None, len(lane) // _MOST_PROBES + 1)
        probes = scores[rows]
        surplus = max((probes > z * STEPS).mean() - _SAFETY * _TAIL / z**_POWER for z in _LEVELS)
        # With more cameras, learning would go on from such faint matches to join look-alikes.
        if camera.max() == 1:
            across = _surplus_across(probes > _CLEAR_MATCH, camera[rows, None] != camera)
            surplus = max(surplus, min(across, _MOST_BY_CONTRAST / len(lane)))
        return cls(np.stack(best, axis=1), float(surplus * len(lane)))

    def trust(self, scores: Scores, evidence: Doubles) -> Doubles:
        """Weigh supposed strangers down, where more of them look alike than real ones would."""
        edges = STEPS * np.array([3, 4, 6, 9, 15.9])
        usual = -np.diff(_TAIL * (edges / STEPS) ** -_POWER) * len(scores)
        shares = np.minimum.accumulate(
            np.minimum(1, (usual + 1) / (np.histogram(scores, edges)[0] + 1))
        )
        return np.append(1, shares)[
            np.searchsorted(EVIDENCE[128 + edges[:-1].astype(int)], evidence)
        ]

    def has_mutual_match(
        self, model: Appearance, previous: Ints, tracks: Ints, member: Ints
    ) -> Mask:
        """Whether each track and any in the journey that ends at `member` are each other's best.

        Such a pair is likely one vehicle even if it is not linked, so it is no sure stranger.
        """
        found, lane = np.zeros(len(tracks), bool), model.lane
        for _ in range(REMEMBERED):
            rivals = np.maximum(self.best[tracks, lane[member]], self.best[member, lane[tracks]])
            found |= (member >= 0) & (model.scores[tracks, member] >= rivals.clip(_CLEAR_MATCH))
            member = np.where(member >= 0, previous[member], -1)
        return found


def _surplus_across(is_match: Mask, is_across: Mask) -> float:
    """Return the least share of pairs that match across cameras because they are one vehicle.

    Pairs on one camera are mostly strangers, so they show how often this site's strangers match.
    """
    across, within = is_match[is_across], is_match[~is_across]
    error = np.sqrt(2 * is_match.mean() * (1 / len(across) + 1 / len(within)))
    return float((across.mean() - within.mean() - _STANDARD_ERRORS * error) * is_across.mean())
