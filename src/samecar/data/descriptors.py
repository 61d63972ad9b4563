"""Cheap descriptions of each crop that need no network: colours, outline and background."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Floats, Ints
from samecar.data.colours import colour_histograms
from samecar.data.decoding import Decoded

_MOST_GROUPS, _IMAGES_A_GROUP = 12, 20
_CELLS, _DIRECTIONS = 6, 9


class Descriptors(NamedTuple):
    """Each crop's colour histogram, its group of similar outlines, and its camera.

    Where the cameras are unknown, groups of similar backgrounds stand in for them.
    """

    colours: Floats
    outlines: Ints
    cameras: Ints


_described: WeakKeyDictionary[Decoded, Descriptors] = WeakKeyDictionary()


def describe(decoded: Decoded) -> Descriptors:
    """Describe a whole set. The answer is kept for as long as the set is."""
    if decoded not in _described:
        batches = []
        for start in range(0, len(decoded.pixels), 256):
            batch = torch.tensor(decoded.pixels[start : start + 256]).permute(0, 3, 1, 2)
            small = F.interpolate(batch, 48, mode="bilinear", antialias=True) / 255
            batches.append(
                [colour_histograms(batch / 255), _edge_histograms(small.mean(1)), _borders(small)]
            )
        colours, edges, borders = (torch.cat(each).numpy() for each in zip(*batches, strict=True))
        known = decoded.crops.camera_codes()
        cameras = _k_means(borders) if known is None else known
        _described[decoded] = Descriptors(colours, _k_means(edges), cameras)
    return _described[decoded]


def _edge_histograms(grey: Tensor) -> Tensor:
    down, across = torch.gradient(grey, dim=(1, 2))
    direction = (torch.atan2(down, across) / torch.pi * _DIRECTIONS).round().long() % _DIRECTIONS
    cell = torch.arange(grey.shape[1]) * _CELLS // grey.shape[1]
    bins = (cell[:, None] * _CELLS + cell) * _DIRECTIONS + direction
    counts = torch.zeros(len(grey), _CELLS**2 * _DIRECTIONS)
    counts.scatter_add_(1, bins.flatten(1), torch.hypot(down, across).flatten(1))
    return F.normalize(counts.sqrt())


def _borders(images: Tensor) -> Tensor:
    cells = F.adaptive_avg_pool2d(images, 8)
    return torch.cat([cells[:, :, [0, 1, -1]], cells[:, :, :, [0, -1]].mT], dim=2).flatten(1)


def _k_means(rows: Floats) -> Ints:
    distinct = np.unique(rows[:: len(rows) // 20_000 + 1], axis=0)
    count = int(np.clip(len(distinct) // _IMAGES_A_GROUP, 1, _MOST_GROUPS))
    with threadpool_limits(1):  # Threads add up in any order, and a resumed run must agree.
        kmeans = KMeans(count, n_init=3, random_state=0).fit(distinct)
    return kmeans.predict(rows).astype(np.int64)
