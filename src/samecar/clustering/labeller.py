"""The one pseudo-labeller. Training, the hold-out set and the report differ only in arguments."""

from dataclasses import dataclass

import numpy as np

from samecar.arrays import Floats, Ints, Mask, unit_rows
from samecar.association.linking import MAX_CAMERAS, link_tracks
from samecar.clustering.bridging import bridge
from samecar.clustering.distances import OTHER_CAMERAS_FIRST, cluster
from samecar.clustering.metadata import Metadata
from samecar.clustering.settings import Clustering
from samecar.data.tracks import Tracks
from samecar.errors import TrainingError
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from samecar.progress import say
from samecar.wording import plural

_FEWEST_CLUSTERS = 4
_LARGEST_SHARE = 0.5
_MOST_UNCLUSTERED = 0.25
_BRIDGING_PASSES = 2
_RETRIES = 4
_LEAST_LINKED = 0.25
_NEIGHBOURS_PROBED = 4


@dataclass(frozen=True)
class PseudoLabeller:
    """Clusters crops into likely vehicles.

    Args:
        settings: The neighbourhoods of the Jaccard distance and of DBSCAN.
        centre: Whether each camera's and viewpoint's mean is first taken out of the features.
        colour: The weight of a colour histogram beside the centred features.
        bridges: Whether clusters of fronts are then merged with clusters of rears.
        journeys: Whether tracks are linked by their times too, where those tell. Journeys are far
            purer than clusters and join fronts to rears, so they then take the clusters' place.
        pairs: Whether, if many crops fall in no cluster, vehicles are taken to be seen about twice.
            Neighbourhoods are then the smallest, and a crop in no pair is a vehicle of its own.
        strict: Whether clusters that are unfit to train on are retried, and at last refused.
    """

    settings: Clustering
    centre: bool = False
    colour: float = 0.0
    bridges: bool = False
    strict: bool = False
    journeys: bool = False
    pairs: bool = False

    def fit_predict(self, features: Floats, metadata: Metadata) -> Ints:
        """Return each crop's cluster, or -1 if it is in none."""
        if self.centre:
            features = metadata.centre(unit_rows(features), self.colour)
        codes = metadata.tracks if self.settings.adaptive else None
        tracks, rows = Tracks.of_crops(features, codes, metadata.cameras, metadata.times)
        if self.journeys and (vehicles := _journeys(tracks)) is not None:
            return vehicles[rows]
        settings, retries = self.settings, _RETRIES
        in_pairs = settings.adaptive and _seen_in_pairs(tracks)
        labels = _cluster_tracks(tracks, settings, in_pairs)[rows]
        if self.pairs and not in_pairs and (labels < 0).mean() > _MOST_UNCLUSTERED:
            labels = _cluster_tracks(tracks, settings, in_pairs := True)[rows]
        while self.strict and (fault := _fault(labels, metadata.cameras)):
            if not retries:
                raise TrainingError(
                    f"Stopped before training on bad clusters: {fault}. Adapting needs crops of "
                    "several vehicles, each seen more than once."
                )
            say(f"Clustering again with other neighbourhoods: {fault}.")
            settings = settings.looser() if (labels >= 0).mean() < 0.5 else settings.finer()
            labels, retries = _cluster_tracks(tracks, settings, in_pairs)[rows], retries - 1
        if self.pairs and in_pairs:  # A pair is a whole vehicle, so there is nothing to bridge.
            return _each_its_own(labels, labels < 0)
        for _ in range(_BRIDGING_PASSES * self.bridges):
            labels = bridge(features, labels, metadata.from_behind)
        return labels


def _journeys(tracks: Tracks) -> Ints | None:
    """Label the tracks by vehicle, unless time tells too little to link most of them."""
    if np.isnan(tracks.start).any() or not 1 < len(tracks.camera_names) <= MAX_CAMERAS:
        return None
    journeys = link_tracks(tracks)
    vehicle = journeys.vehicle
    is_seen_again = np.bincount(vehicle, tracks.crop_count) > 1
    is_linked = np.bincount(vehicle)[vehicle] > 1
    if (
        not journeys.site.time_tells
        or is_linked.mean() < _LEAST_LINKED
        or is_seen_again.sum() < _FEWEST_CLUSTERS
    ):
        return None
    return np.where(is_seen_again, np.cumsum(is_seen_again) - 1, -1)[vehicle]


def _cluster_tracks(tracks: Tracks, settings: Clustering, in_pairs: bool) -> Ints:
    if settings.adaptive:
        settings = settings.scaled(len(tracks) / tracks.crop_count.sum(), in_pairs)
    labels = cluster(tracks.embedding, tracks.camera, settings)
    # A track of several crops is a cluster even if it matches no other.
    return _each_its_own(labels, (labels < 0) & (tracks.crop_count > 1))


def _each_its_own(labels: Ints, is_alone: Mask) -> Ints:
    return np.where(is_alone, labels.max() + np.cumsum(is_alone), labels)


def _seen_in_pairs(tracks: Tracks) -> bool:
    """Whether the best match on another camera is mutual more often than the first few are."""
    if np.ptp(tracks.camera) == 0 or len(tracks) <= 2 * _NEIGHBOURS_PROBED:
        return False
    space = Space.of(tracks.embedding)
    nearest = rank_neighbours(space, 1 + _NEIGHBOURS_PROBED, tracks.camera, OTHER_CAMERAS_FIRST)[
        :, 1:
    ]
    mutual = nearest[nearest] == np.arange(len(nearest))[:, None, None]
    return bool(mutual[:, 0, 0].mean() > mutual.any(2).mean())


def _fault(labels: Ints, cameras: Ints) -> str | None:
    clustered = labels >= 0
    sizes = np.bincount(labels[clustered])
    if len(sizes) < _FEWEST_CLUSTERS:
        return f"the images form {plural(len(sizes), 'cluster')}"
    if sizes.max() > _LARGEST_SHARE * len(labels):
        return f"one cluster holds {sizes.max() / len(labels):.0%} of the images"
    if len(sizes) <= len(np.unique(cameras)):
        pairs = np.unique(np.column_stack([labels, cameras])[clustered], axis=0)
        if len(pairs) == len(sizes) == len(np.unique(pairs[:, 1])):
            return "each cluster is one camera's images"
    return None
