from dataclasses import replace

import numpy as np
import pytest

from samecar.association import link_tracks
from samecar.association.clocks import clock_faults
from tests.association.scenes import road, same_partition


def ahead(tracks, cameras, seconds):
    start = tracks.start + seconds * np.isin(tracks.camera, cameras)
    return replace(tracks, start=start, end=start)


def faults(tracks):
    return clock_faults(tracks, np.argsort(tracks.start))


@pytest.mark.parametrize("seconds", [3600, -7200, 420, -300])
@pytest.mark.parametrize("cameras", [[0], [2], [3, 4]])
def test_a_wrong_clock_is_found(cameras, seconds):
    tracks, _ = road(gaps=(20, 15, 25, 20), both_ways=True)
    expected = seconds * np.isin(range(5), cameras)
    assert faults(ahead(tracks, cameras, seconds)) == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("spread", [0.003, 0.03, 0.1])
@pytest.mark.parametrize("both_ways", [False, True])
def test_a_long_road_is_no_fault_however_punctual(spread, both_ways):
    for seed in range(5):
        tracks, _ = road(gaps=(120, 300), spread=spread, both_ways=both_ways, seed=seed)
        assert not faults(tracks).any()


def test_linking_names_the_camera_and_corrects_its_times():
    tracks, truth = road(gaps=(20, 15), noise=0.3)
    journeys = link_tracks(ahead(tracks, [1], 3600))
    assert journeys.site.clock_faults() == {"1": 3600}
    assert journeys.start == pytest.approx(tracks.start, abs=1e-3)
    assert same_partition(journeys.vehicle, truth)
