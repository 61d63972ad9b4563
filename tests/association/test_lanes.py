import numpy as np

from samecar.association.lanes import lane_mates


def test_lane_mates_are_the_tracks_of_the_lane_within_reach():
    lane, tracks = np.arange(20) % 2, np.repeat([1, 10], 200)
    mates = lane_mates(lane, tracks, np.random.default_rng(0), reach=2).reshape(2, -1)
    assert list(map(set, mates)) == [{1, 3, 5}, {6, 8, 10, 12, 14}]
