"""Whether a model got better, judged without labels.

Before training, the starting model's features and the vehicles' colours are clustered, and some
clusters that span cameras are held out whole. Afterwards, each model must find those clusters'
images across cameras. Training never saw them, so tightening its own clusters gains it nothing,
and the test leans towards the starting model, which helped to set it.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse, stats

from samecar.arrays import Doubles, Floats, Ints, Mask
from samecar.data.cues import Cues
from samecar.data.sampling import members
from samecar.evaluation.ranking import Labels, judge
from samecar.neighbours.clustering import pseudo_labels

FEWEST_GROUPS = 8
_MOST_HELD_OUT = 2000
_CONFIDENCE = 0.95


def likely_vehicles(embeddings: Floats, cues: Cues, tracks: Ints | None) -> Ints:
    """Group images cautiously, in the same way whichever method is being judged."""
    features = cues.join(embeddings)
    return pseudo_labels(features, cues.cameras, k1=15, k2=4, eps=0.5, min_samples=3, tracks=tracks)


@dataclass(frozen=True)
class Verdict:
    """Each model's mean precision on the held-out groups, from 0 to 100."""

    word: Literal["better", "no better", "cannot tell"]
    groups: int
    before: float = np.nan
    after: float = np.nan
    margin: float = np.nan
    """Half the width of the 95% interval on the gain."""


@dataclass(frozen=True)
class Exam:
    """Groups of images that are taken for one vehicle each, and those that training may not see."""

    labels: Labels
    groups: list[Ints]
    held_out: Mask

    @classmethod
    def set(cls, vehicles: Ints, cameras: Ints, tracks: Ints | None, share: float) -> "Exam":
        """Hold out up to `share` of the images, or none if that is too few to judge by."""
        spanning = [rows for rows in members(vehicles) if len(np.unique(cameras[rows])) > 1]
        room, groups = min(share * len(vehicles), _MOST_HELD_OUT), []
        for place in np.random.default_rng(0).permutation(len(spanning)):
            if len(spanning[place]) <= room:
                groups.append(spanning[place])
                room -= len(spanning[place])
        held_out = np.zeros(len(vehicles), bool)
        if len(groups) < FEWEST_GROUPS:
            return cls(Labels(vehicles, cameras), [], held_out)
        held_out[np.concatenate(groups)] = True
        if tracks is not None:
            held_out |= np.isin(tracks, tracks[held_out]) & (tracks >= 0)
        return cls(Labels(vehicles, cameras), groups, held_out)

    def marks(self, embeddings: Floats) -> Doubles:
        """Return each group's mean average precision, with every other image as a distractor."""
        outcomes = (
            judge(embeddings[rows] @ embeddings.T, self.labels.take(rows), self.labels, False)
            for rows in self.groups
        )
        return np.array([100 * outcome.precision.mean() for outcome in outcomes])

    def verdict(self, before: Floats, after: Floats) -> Verdict:
        """Compare the embeddings of two models."""
        if not self.groups:
            return Verdict("cannot tell", 0)
        old, new = self.marks(before), self.marks(after)
        gain = (new - old).mean()
        margin = stats.sem(new - old) * stats.t.ppf((1 + _CONFIDENCE) / 2, len(old) - 1)
        figures = len(old), float(old.mean()), float(new.mean()), float(margin)
        if gain > margin:
            return Verdict("better", *figures)
        return Verdict("no better" if gain <= 0 else "cannot tell", *figures)


def camera_links(clusters: Ints, cameras: Ints) -> Ints:
    """Count the clusters that each pair of cameras shares."""
    known = (clusters >= 0) & (cameras >= 0)
    shape = (max(clusters.max(), 0) + 1, cameras.max() + 1)
    seen = sparse.csr_array((np.ones(known.sum()), (clusters[known], cameras[known])), shape).sign()
    return (seen.T @ seen).toarray().astype(np.int64)
