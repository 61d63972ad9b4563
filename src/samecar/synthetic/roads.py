"""The town's road network: a junction at each camera, joined to its neighbours by two-way roads."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from samecar.arrays import Doubles, Ints

# Drivers disagree on the best way, so one pair of cameras has several routes.
_ROUTE_CHOICES = 3
_USUAL_TRIP_ROADS = 4


class Roads(NamedTuple):
    """Where the cameras are, in metres east and north, and the ways between them."""

    positions: Doubles
    next_camera: Ints
    """By route choice, destination and camera: the next camera on the way."""
    demand: Doubles
    """The share of all trips that go from each camera to each."""

    def route(self, origin: Ints, destination: Ints, random: Generator) -> tuple[Ints, Ints]:
        """Return a trip and a camera for each passage. A trip's passages are in order."""
        choice = random.integers(_ROUTE_CHOICES, size=len(origin))
        trip, here = np.arange(len(origin)), origin
        trips, cameras = [trip], [here]
        while (is_under_way := here != destination[trip]).any():
            trip = trip[is_under_way]
            here = self.next_camera[choice[trip], destination[trip], here[is_under_way]]
            trips.append(trip)
            cameras.append(here)
        return np.concatenate(trips), np.concatenate(cameras)


def draw_roads(cameras: int, spacing: float, random: Generator) -> Roads:
    """Lay junctions on an uneven grid, about `spacing` metres apart."""
    from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

    cells = np.stack(np.divmod(np.arange(cameras), int(np.ceil(cameras**0.5)))[::-1], axis=1)
    positions = (cells + random.uniform(-0.3, 0.3, cells.shape)) * spacing
    metres = np.linalg.norm(positions[:, None] - positions, axis=-1)
    are_neighbours = abs(cells[:, None] - cells).sum(axis=-1) == 1
    # A spanning tree keeps the town in one piece, whichever other roads are left out.
    is_road = minimum_spanning_tree(metres * are_neighbours).toarray() > 0
    is_road |= np.triu(are_neighbours & (random.random(metres.shape) < 0.5))
    is_road |= is_road.T

    costs = metres * is_road * random.uniform(0.7, 1.3, (_ROUTE_CHOICES, *metres.shape))
    ways = [shortest_path(cost, directed=False, return_predecessors=True) for cost in costs]
    # Most trips begin and end at the town's edge, where junctions have few roads.
    popularity = random.lognormal(0, 0.5, cameras) / is_road.sum(axis=1).clip(1)
    demand = np.outer(popularity, popularity) * np.exp(-ways[0][0] / spacing / _USUAL_TRIP_ROADS)
    demand[np.diag_indices(cameras)] *= 0.25
    next_camera = np.array([before for _, before in ways], np.int64)
    return Roads(positions, next_camera, demand / demand.sum())
