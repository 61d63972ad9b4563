"""Where to draw each camera: by its position, or else by travel times."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from samecar.arrays import Doubles, Ints

_ROUNDS = 80
_MOST_STRETCH = 2.2


def on_the_map(degrees: Doubles) -> Doubles:
    """Turn latitudes and longitudes into x and y, with north up."""
    latitude, longitude = degrees.T
    east = (longitude - longitude[0] + 180) % 360 - 180
    return np.stack([east * np.cos(np.radians(latitude.mean())), -latitude], axis=1)


def by_travel_time(count: int, origin: Ints, destination: Ints, seconds: Doubles) -> Doubles:
    """Place cameras so that distances follow the links' times, by stress majorisation."""
    # The root keeps cameras that are a second apart from being drawn on one spot.
    lengths = np.zeros((count, count))
    roots = np.sqrt(np.nan_to_num(seconds, nan=600) + 10)
    # Nor may one long stay squeeze the rest into a corner.
    lengths[origin, destination] = roots.clip(0, 1.6 * np.median(roots) if len(roots) else 0)
    wanted = shortest_path(lengths, directed=False)
    wanted[np.isinf(wanted)] = 0.8 * wanted[np.isfinite(wanted)].max() + 5
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    points = np.random.default_rng(0).normal(0, 0.1, (count, 2))
    points[:, :count] += (vectors * np.sqrt(values.clip(0)))[:, :-3:-1]
    weights = np.where(wanted > 0, wanted.clip(1e-9) ** -2, 0)
    laplacian = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    for _ in range(_ROUNDS):
        pull = weights * wanted / _distances(points)
        points = laplacian @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    # The long way of the network lies across the page, and a narrow one is stretched to fill it.
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    width, height = np.ptp(points, axis=0)
    return points * (1, np.clip(0.8 * width / max(height, 1e-9), 1, _MOST_STRETCH))


def fit(points: Doubles, width: float, height: float, apart: float) -> Doubles:
    """Scale the points into a box from (0, 0), and nudge those too close until `apart`."""
    points = points - points.min(axis=0)
    points = points / max((points.max(axis=0) / (width, height)).max(), 1e-12)
    points += np.random.default_rng(0).normal(0, 0.01, points.shape)
    for _ in range(_ROUNDS):
        distances = _distances(points)
        push = (apart - distances).clip(0) / distances / 2
        np.fill_diagonal(push, 0)
        if (push * distances).max() < 0.5:
            break
        points += (push.sum(axis=1)[:, None] * points - push @ points) * 0.7
    return points - points.min(axis=0)


def _distances(points: Doubles) -> Doubles:
    x, y = points.T
    return np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-12)
