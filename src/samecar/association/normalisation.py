"""From cosines to scores that mean the same on any camera, in any light, for any vehicle.

Two things raise the cosine of different vehicles. A camera's look adds one vector to all of its
tracks, so that is subtracted. A common kind of vehicle is near to many others, so each cosine is
divided by the spread of its two tracks' cosines with all the rest (score normalisation, as in
speaker verification).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samecar.arrays import Doubles, Floats, Ints, unit_rows
from samecar.association.compiling import compiled

Scores = NDArray[np.int8]
"""For each pair of tracks, in `STEPS` to a standard deviation of different vehicles' cosines."""

STEPS = 8

_SHORTEST_STRETCH = 8
# Without a change of look, the statistic is near 1.
_CHANGE = 3.0
_AXES = 96
# Small galleries lean on the spread of a typical adapted model, as if it came from so many tracks.
_PRIOR_SPREAD, _PRIOR_TRACKS = 0.09, 20
_ROWS_AT_ONCE = 1024
# Clipping at the bulk keeps true pairs from counting as spread.
_FEWEST_TO_LEVEL, _MOST_PROBES, _BULK = 16, 32, 5 * STEPS // 2


class Normalised(NamedTuple):
    """Unit vectors without their cameras' looks, and the spread of each one's cosines."""

    vectors: Floats
    spread: Floats


@dataclass(frozen=True, eq=False)
class Normaliser:
    """Each camera's look in each stretch of time, and the main axes of what is left."""

    looks: Floats
    """The last is the mean of all the cameras."""
    look_camera: Ints
    look_since: Doubles
    axes: Floats
    """Eigenvectors of the tracks' scatter matrix, as rows."""
    scatter: Doubles
    """Along each of the axes, and last along any other direction."""
    count: int

    @classmethod
    def fit(cls, embedding: Floats, camera: Ints, start: Doubles) -> "Normaliser":
        """Learn from tracks that are in order of time."""
        count, dimension = embedding.shape
        mean = embedding.sum(0) / (count + _PRIOR_TRACKS**2 / count)
        stretches = [
            rows[part]
            for rows in (np.flatnonzero(camera == code) for code in np.unique(camera))
            for part in _stretches(embedding[rows])
        ]
        looks = [mean + _shrunk_mean(embedding[rows] - mean) for rows in stretches]
        centred = embedding.copy()
        for rows, look in zip(stretches, looks, strict=True):
            centred[rows] -= look
        axes, scatter = _main_axes(unit_rows(centred))
        rest = max(0.0, count - scatter.sum()) / max(1, dimension - len(axes))
        firsts = [rows[0] for rows in stretches]
        return cls(
            np.stack([*looks, mean]),
            camera[firsts],
            start[firsts],
            axes,
            np.append(scatter, rest),
            count,
        )

    def __call__(
        self, embedding: Floats, camera: Ints, start: Doubles, *, are_members: bool
    ) -> Normalised:
        """Normalise tracks. Members were in the fit, and must not count as their own neighbours."""
        vectors = unit_rows(embedding - self.looks[self._look_of(embedding, camera, start)])
        shares = np.square(vectors @ self.axes.T)
        inside = shares.sum(1)
        total = shares @ self.scatter[:-1] + (1 - inside) * self.scatter[-1]
        others = np.maximum(total - are_members * inside**2, 0)
        # A network that was never adapted gives only positive values, so any two are alike.
        common = np.square(vectors.sum(1)) / vectors.shape[1]
        prior = _PRIOR_TRACKS * (_PRIOR_SPREAD**2 + common**2)
        spread = np.sqrt((others + prior) / (self.count - are_members + _PRIOR_TRACKS))
        return Normalised(vectors, spread.astype(np.float32))

    def _look_of(self, embedding: Floats, camera: Ints, start: Doubles) -> Ints:
        """Choose by camera and time, and where either is unknown take the nearest look."""
        chosen = np.empty(len(camera), np.int64)
        for code in np.unique(camera):
            rows, own = np.flatnonzero(camera == code), np.flatnonzero(self.look_camera == code)
            if len(own):
                chosen[rows] = own[np.searchsorted(self.look_since[own[1:]], start[rows], "right")]
                rows = rows[np.isnan(start[rows])]
            else:
                own = np.arange(len(self.looks))
            looks = self.looks[own]
            nearness = embedding[rows] @ looks.T - np.square(looks).sum(1) / 2
            chosen[rows] = own[nearness.argmax(1)]
        return chosen


def pair_scores(tracks: Normalised, least: float | None = None) -> Scores:
    """Score every pair. With `least`, a score is instead by how much the cosine passes that."""
    count = len(tracks.vectors)
    scores = np.empty((count, count), np.int8)
    scale = np.sqrt(STEPS / tracks.spread)
    for begin in range(0, count, _ROWS_AT_ONCE):
        end = min(begin + _ROWS_AT_ONCE, count)
        cosines = tracks.vectors[begin:end] @ tracks.vectors[:end].T
        if least is None:
            _standardise(cosines, scale[begin:end], scale[:end], scores[begin:end])
        else:
            margin = np.floor((cosines - least + 1e-6) * 64 / max(1 - least, 0.01))
            scores[begin:end, :end] = margin.clip(-127, 127)
        _mirror(scores, begin, end)
    return scores


def level_cameras(scores: Scores, camera: Ints) -> None:
    """Shrink the scores within each camera, until they spread no more than its scores with others.

    A model that does not suit the cameras sees likeness within one far better than across two.
    """
    for code in np.unique(camera[camera >= 0]):
        own, others = np.flatnonzero(camera == code), np.flatnonzero(camera != code)
        if min(len(own), len(others)) >= _FEWEST_TO_LEVEL:
            probes = own[:: len(own) // _MOST_PROBES + 1]
            within, across = (
                np.std(scores[np.ix_(probes, rows)].clip(-_BULK, _BULK)) for rows in (own, others)
            )
            if within > across > 0:
                scores[np.ix_(own, own)] = np.rint(
                    scores[np.ix_(own, own)] * np.float32(across / within)
                )


@compiled
def _standardise(cosines: Floats, of_rows: Floats, of_columns: Floats, out: Scores) -> None:
    one, most = np.float32(1.001), np.float32(127)
    for row in range(len(of_rows)):
        for column in range(len(of_columns)):
            cosine = cosines[row, column]
            # Student's t of a correlation, under which values no longer crowd below 1.
            score = cosine / np.sqrt(one - cosine * cosine) * of_rows[row] * of_columns[column]
            out[row, column] = np.int8(np.rint(min(max(score, -most), most)))


@compiled
def _mirror(scores: Scores, begin: int, end: int) -> None:
    for tile in range(0, begin, 64):  # Tiles stay in the cache.
        for column in range(begin, end):
            for row in range(tile, min(tile + 64, begin)):
                scores[row, column] = scores[column, row]


def _stretches(rows: Floats, offset: int = 0) -> list[slice]:
    """Cut one camera's tracks wherever their mean changes, by binary segmentation."""
    count = len(rows)
    if count >= 2 * _SHORTEST_STRETCH:
        centred = rows - rows.mean(0)
        before = np.arange(_SHORTEST_STRETCH, count - _SHORTEST_STRETCH + 1)
        sums = np.cumsum(centred, axis=0)[before - 1]
        change = np.square(sums).sum(1) * count / (before * (count - before))
        if change.max() > _CHANGE * np.square(centred).sum() / count + 1e-6:
            cut = int(before[change.argmax()])
            return _stretches(rows[:cut], offset) + _stretches(rows[cut:], offset + cut)
    return [slice(offset, offset + count)]


def _shrunk_mean(rows: Floats) -> Floats:
    """The James-Stein estimate: the mean, less what its few vehicles would give by chance."""
    mean = rows.mean(0)
    chance = np.square(rows).sum(1).mean() / len(rows)
    trust = max(0, 1 - chance / (mean @ mean + 1e-12)) * len(rows) / (len(rows) + 4)
    return np.float32(trust) * mean


def _main_axes(vectors: Floats) -> tuple[Floats, Doubles]:
    """Return the leading eigenvectors and eigenvalues, by subspace iteration."""
    random = np.random.default_rng(0)
    axes = random.standard_normal((vectors.shape[1], min(_AXES, *vectors.shape)), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(vectors.T @ (vectors @ axes))[0]
    inside = vectors @ axes
    scatter, rotation = np.linalg.eigh(inside.T @ inside)
    return (axes @ rotation).T, scatter.astype(np.float64)
