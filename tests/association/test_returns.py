from dataclasses import replace

import numpy as np

from samecar.association import Constraints, link_tracks
from tests.association.scenes import road


def with_returns():
    """Sixty trips past three cameras. The first twenty vehicles make two each."""
    tracks, trip = road(gaps=(30, 40), kinds=40, noise=0.3)
    away = 2500 * 30 ** np.random.default_rng(0).random(60)
    start = tracks.start + away[trip] * (trip >= 40)
    return replace(tracks, start=start, end=start), trip % 40


def test_a_return_is_linked_but_never_sure():
    tracks, truth = with_returns()
    journeys = link_tracks(tracks)
    assert np.array_equal(journeys.vehicle[120:], journeys.vehicle[:60])
    assert np.all(np.abs(journeys.probability[120::3] - 0.45) < 0.1)
    assert journeys.probability[tracks.camera > 0].min() > 0.9
    assert len(set(journeys.vehicle)) == len(set(truth))


def test_a_confirmed_return_is_sure():
    journeys = link_tracks(with_returns()[0], Constraints(same=[(1, 121)]))
    assert journeys.probability[120] > 0.9
