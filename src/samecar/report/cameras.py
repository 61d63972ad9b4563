"""Which cameras the model matches worst, estimated without labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.data.groups import members
from samecar.data.sampling import sample_of
from samecar.evaluation.hold_out import camera_links

_QUERIES_PER_CAMERA, _MOST_CANDIDATES = 200, 20_000
_WEAK_SHARE_OF_MEDIAN = 0.9
_FEW_CROPS = 20


class Camera(NamedTuple):
    """One row of the ranking."""

    name: str
    crops: int
    similarity: float
    """The mean, over its crops, of the cosine with the nearest crop on any other camera."""
    partners: int
    """How many other cameras share a cluster with it."""
    is_weak: bool

    @property
    def has_few_crops(self) -> bool:
        return self.crops < _FEW_CROPS


@dataclass(frozen=True)
class Ranking:
    """The cameras from weakest to strongest."""

    cameras: list[Camera]
    shares: Floats
    """The share of each row's clusters that the column's camera also has, in the same order."""

    @property
    def weak(self) -> list[str]:
        return [camera.name for camera in self.cameras if camera.is_weak]

    @property
    def unlinked(self) -> list[str]:
        return sorted(camera.name for camera in self.cameras if not camera.partners)


def rank_cameras(
    embeddings: Floats, cameras: Ints, clusters: Ints, names: dict[int, str]
) -> Ranking | None:
    """Rank the cameras by their crops' best matches elsewhere. With fewer than two, give None."""
    groups = members(cameras)
    if len(groups) < 2:
        return None
    known = np.flatnonzero(cameras >= 0)
    queries = [rows[sample_of(len(rows), _QUERIES_PER_CAMERA, 0)] for rows in groups]
    # One crop of each camera is added, so that the sample always holds another camera.
    pool = np.union1d(known[sample_of(len(known), _MOST_CANDIDATES, 0)], [q[0] for q in queries])
    candidates = embeddings[pool]
    similarities = np.zeros(len(groups))
    for index, rows in enumerate(queries):
        elsewhere = cameras[pool] != cameras[rows[0]]
        similarities[index] = (embeddings[rows] @ candidates.T)[:, elsewhere].max(1).mean()

    order = np.argsort(similarities, kind="stable")
    codes = [cameras[groups[index][0]] for index in order]
    shared = camera_links(clusters, cameras)[np.ix_(codes, codes)]
    shares = (shared / shared.diagonal().clip(1)[:, None]).astype(np.float32)
    np.fill_diagonal(shares, 0)
    # Of two cameras, each is the other's only match, so neither is to blame.
    is_weak = (similarities < _WEAK_SHARE_OF_MEDIAN * np.median(similarities)) & (len(groups) > 2)
    ranked = [
        Camera(names[code], len(groups[at]), similarities[at], int((row > 0).sum()), is_weak[at])
        for at, code, row in zip(order, codes, shares, strict=True)
    ]
    return Ranking(ranked, shares)
