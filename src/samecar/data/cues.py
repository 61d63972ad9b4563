"""What the pixels say with no network: a vehicle's colours, and roughly the side that is seen."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.colours import colour_histograms
from samecar.data.subset import Subset

VIEW_GROUPS = 12
_IMAGES_A_GROUP = 20
_CELLS, _DIRECTIONS = 6, 9
SHRINK = 5


@dataclass(frozen=True)
class Cues:
    """For each image, a colour histogram, a group of like views, and its camera if known."""

    colours: Floats
    views: Ints
    cameras: Ints | None

    @classmethod
    def of(cls, images: Subset) -> "Cues":
        colours, edges = [], []
        for start in range(0, len(images), 256):
            batch = torch.from_numpy(images.pixels(slice(start, start + 256))).permute(0, 3, 1, 2)
            colours.append(colour_histograms(batch / 255).numpy())
            small = F.interpolate(batch, 48, mode="bilinear", antialias=True) / 255
            edges.append(_edge_histograms(small.mean(1)).numpy())
        return cls(np.concatenate(colours), _view_groups(np.concatenate(edges)), images.cameras)

    @property
    def places(self) -> Ints:
        """The cameras. Where fewer than two are known, the groups of like views stand in."""
        return self.views if self.cameras is None or np.ptp(self.cameras) == 0 else self.cameras

    @property
    def nuisances(self) -> list[Ints]:
        """The groupings that change how a vehicle looks, and say nothing of which it is."""
        return [groups for groups in (self.cameras, self.views) if groups is not None]

    def centre(self, features: Floats) -> Floats:
        """Take away what each camera, and then each view, adds to all of its images."""
        for groups in self.nuisances:
            features = features - group_means(features, groups + 1, SHRINK)[groups + 1]
        return unit_rows(features)

    def join(self, features: Floats, colour_weight: float = 0.5) -> Floats:
        """Return the centred features beside the centred colours."""
        return np.hstack([self.centre(features), colour_weight * self.centre(self.colours)])


def group_means(features: Floats, groups: Ints, shrink: float = 0.0) -> Floats:
    """Return each group's mean, times n / (n + shrink). Rows in group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    sizes = np.bincount(groups[rows])
    shares = (1 / (sizes[groups[rows]] + shrink)).astype(np.float32)
    return sparse.csr_array((shares, (groups[rows], rows)), (len(sizes), len(groups))) @ features


def _edge_histograms(grey: Tensor) -> Tensor:
    down, across = torch.gradient(grey, dim=(1, 2))
    direction = (torch.atan2(down, across) / torch.pi * _DIRECTIONS).round().long() % _DIRECTIONS
    cell = torch.arange(grey.shape[1]) * _CELLS // grey.shape[1]
    bins = (cell[:, None] * _CELLS + cell) * _DIRECTIONS + direction
    counts = torch.zeros(len(grey), _CELLS**2 * _DIRECTIONS)
    counts.scatter_add_(1, bins.flatten(1), torch.hypot(down, across).flatten(1))
    return F.normalize(counts.sqrt())


def _view_groups(edges: Floats) -> Ints:
    distinct = np.unique(edges[:: len(edges) // 20_000 + 1], axis=0)
    count = int(np.clip(len(distinct) // _IMAGES_A_GROUP, 1, VIEW_GROUPS))
    with threadpool_limits(1):  # Threads add up in any order, and a resumed run must agree.
        kmeans = KMeans(count, n_init=3, random_state=0).fit(distinct)
    return kmeans.predict(edges).astype(np.int64)
