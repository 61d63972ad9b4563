"""P x K batches: a few images each of several vehicles."""

import numpy as np

from samecar.arrays import Ints
from samecar.data.groups import members


def sample_of(count: int, most: int | None, seed: int = 0) -> Ints:
    """Return up to `most` of so many rows, chosen at random and put in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


class Sampler:
    """Draws clusters with a chance of `size ** balance`, and spreads images over their cameras."""

    def __init__(self, labels: Ints, cameras: Ints | None = None, balance: float = 0.0) -> None:
        self.clusters = members(labels)
        self.cameras = np.zeros_like(labels) if cameras is None else cameras
        weights = np.array([len(rows) for rows in self.clusters]) ** float(balance)
        self.chances = weights / weights.sum()

    def draw(self, clusters: int, each: int, random: np.random.Generator) -> Ints:
        """Return `clusters` x `each` rows. Nothing repeats unless there is too little to draw."""
        too_few = len(self.clusters) < clusters
        chosen = random.choice(len(self.clusters), clusters, replace=too_few, p=self.chances)
        return np.concatenate([self._spread(self.clusters[k], each, random) for k in chosen])

    def draw_distinct(self, count: int, each: int, random: np.random.Generator) -> Ints:
        """Return `count` rows, with up to `each` of a cluster. Small clusters are not padded."""
        most = min(count, len(self.clusters))
        chosen = random.choice(len(self.clusters), most, replace=False, p=self.chances)
        rows = [random.permutation(self.clusters[k])[:each] for k in chosen]
        return np.resize(np.concatenate(rows), count)

    def _spread(self, rows: Ints, count: int, random: np.random.Generator) -> Ints:
        rows = random.permutation(rows)
        by_camera = members(self.cameras[rows] + 1)
        order = np.empty(len(rows))
        for indices in by_camera:
            order[indices] = np.arange(len(indices)) + random.random()
        return np.resize(rows[np.argsort(order)], count)
