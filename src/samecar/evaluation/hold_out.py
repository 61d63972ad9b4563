"""Whether a model got better, validated on a hold-out set without labels.

Before training, the starting model's features are clustered, and some clusters are held out whole.
Afterwards, each model must retrieve those clusters' crops across both cameras and viewpoints.
Training never saw them, so a model gains nothing by tightening its own clusters.

Two kinds of pair are not scored. The starting model found those from one viewpoint itself, so they
only flatter it. And those that a second clustering separates are often two vehicles.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse, stats

from samecar.arrays import Doubles, Floats, Ints, Mask, unit_rows
from samecar.clustering.labeller import PseudoLabeller
from samecar.clustering.metadata import Metadata
from samecar.clustering.settings import Clustering
from samecar.clustering.whitening import Whitening, project
from samecar.data.groups import members
from samecar.evaluation.ranking import Labels, judge

FEWEST_GROUPS = 8
_MOST_HELD_OUT = 2000
_CONFIDENCE = 0.95
_WHITENED_DIMENSIONS = 512


def likely_vehicles(
    embeddings: Floats,
    metadata: Metadata,
    clustering: Clustering,
    whitening: Whitening,
    colour: float,
) -> Ints:
    """Guess the vehicles with no training: cluster, whiten on the clusters, and cluster again."""
    standardised = unit_rows((embeddings - embeddings.mean(0)) / (embeddings.std(0) + 1e-6))
    features = metadata.centre(standardised, colour)
    labels = PseudoLabeller(clustering).fit_predict(features, metadata)
    if labels.max() < 0:
        return labels
    dimensions = min(features.shape[1], _WHITENED_DIMENSIONS)
    whitened = project(whitening.fit(features, labels, metadata.nuisances, dimensions), features)
    return PseudoLabeller(clustering, centre=True).fit_predict(whitened, metadata)


@dataclass(frozen=True)
class Validation:
    """Each model's mAP on the hold-out set, from 0 to 100, and what the gap means."""

    verdict: Literal["better", "no better", "cannot tell"]
    groups: int
    before: float = np.nan
    after: float = np.nan
    margin: float = np.nan
    """The gain that chance alone would pass one time in twenty."""


@dataclass(frozen=True)
class HoldOut:
    """The crops that training may not see, as a `mask` and as `groups` of one vehicle each."""

    vehicles: Ints
    metadata: Metadata
    groups: list[Ints]
    mask: Mask
    second_clustering: Ints | None = None

    @classmethod
    def choose(cls, vehicles: Ints, metadata: Metadata, share: float) -> "HoldOut":
        """Hold out up to `share` of the images, or none if that is too few to judge by."""
        subdomains, tracks = metadata.subdomains, metadata.tracks
        spanning = [
            rows
            for rows in members(vehicles)
            if np.ptp(subdomains[rows]) and np.ptp(metadata.outlines[rows])
        ]
        room, groups = min(share * len(vehicles), _MOST_HELD_OUT), []
        largest = max(room / FEWEST_GROUPS, np.median([*map(len, spanning), 0]))
        for index in np.random.default_rng(0).permutation(len(spanning)):
            if len(spanning[index]) <= min(room, largest):
                groups.append(spanning[index])
                room -= len(spanning[index])
        mask = np.zeros(len(vehicles), bool)
        if len(groups) < FEWEST_GROUPS:
            return cls(vehicles, metadata, [], mask)
        mask[np.concatenate(groups)] = True
        if tracks is not None:
            mask |= np.isin(tracks, tracks[mask]) & (tracks >= 0)
        return cls(vehicles, metadata, groups, mask)

    def confirmed_by(self, clustering: Ints) -> "HoldOut":
        """Score only the pairs that this clustering joins too, if that leaves enough groups."""
        confirmed = replace(self, second_clustering=clustering)
        groups = [g for g in self.groups if any(confirmed._scored(row, g).any() for row in g)]
        return replace(confirmed, groups=groups) if len(groups) >= FEWEST_GROUPS else self

    def average_precisions(self, embeddings: Floats) -> Doubles:
        """Return each group's mean average precision among the held-out images.

        Training images would flatter the new model, which has drawn them into their own clusters.
        """
        rows = np.flatnonzero(self.mask)
        unseen = embeddings[rows]

        def precisions(query: int) -> Doubles:
            # Scoring ignores a vehicle's images from the query's own camera, which is 0 here.
            asked = Labels(self.vehicles[[query]], np.zeros(1, np.int64))
            searched = Labels(self.vehicles[rows], self._scored(query, rows).astype(np.int64))
            outcome = judge(embeddings[[query]] @ unseen.T, asked, searched, False)
            return outcome.precision[outcome.first_rank > 0]

        return np.array([100 * np.concatenate([*map(precisions, g)]).mean() for g in self.groups])

    def compare(self, before: Floats, after: Floats) -> Validation:
        """Compare two models' embeddings with a one-sided paired t-test over the groups."""
        if not self.groups:
            return Validation("cannot tell", 0)
        old, new = self.average_precisions(before), self.average_precisions(after)
        gain = (new - old).mean()
        margin = stats.sem(new - old) * stats.t.ppf(_CONFIDENCE, len(old) - 1)
        scores = len(old), float(old.mean()), float(new.mean()), float(margin)
        if gain > margin:
            return Validation("better", *scores)
        return Validation("no better" if gain <= 0 else "cannot tell", *scores)

    def _scored(self, query: int, rows: Ints) -> Mask:
        """Which of these rows count as a match, if they are of the query's group."""
        subdomains, outlines = self.metadata.subdomains, self.metadata.outlines
        apart = (subdomains[rows] != subdomains[query]) & (outlines[rows] != outlines[query])
        if (second := self.second_clustering) is None:
            return apart
        return apart & (second[rows] == second[query]) & (second[query] >= 0)


def camera_links(clusters: Ints, cameras: Ints) -> Ints:
    """Count the clusters that each pair of cameras shares."""
    known = (clusters >= 0) & (cameras >= 0)
    shape = (max(clusters.max(), 0) + 1, cameras.max() + 1)
    seen = sparse.csr_array((np.ones(known.sum()), (clusters[known], cameras[known])), shape).sign()
    return (seen.T @ seen).toarray().astype(np.int64)
