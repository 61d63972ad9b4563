from itertools import pairwise

import numpy as np
import pytest

from samecar.association import legs
from samecar.data.read import read
from samecar.errors import InputError
from samecar.synthetic import render_traffic, simulate_tracks, simulate_traffic
from samecar.synthetic.passages import MORNING
from samecar.synthetic.signals import HEADWAY_SECONDS

SMOOTH = {"missed": 0, "stops": 0}


def leg_seconds(passages):
    first, second = legs(passages.vehicle, passages.start)
    return first, second, passages.start[second] - passages.start[first]


def test_the_seed_decides_everything():
    one, same, other = (simulate_traffic(vehicles=30, cameras=5, seed=seed) for seed in (0, 0, 1))
    assert one.start.tolist() == same.start.tolist() != other.start.tolist()
    assert (np.diff(one.start) >= 0).all()


def test_vehicles_drive_both_ways_between_neighbours_at_road_speeds():
    passages = simulate_traffic(vehicles=900, cameras=9, **SMOOTH)
    first, second, seconds = leg_seconds(passages)
    links = set(zip(passages.camera[first], passages.camera[second], strict=True))
    assert links == {link[::-1] for link in links}
    assert 2 * 8 <= len(links) <= 2 * 12
    places = passages.positions[passages.camera]
    speeds = np.linalg.norm(places[second] - places[first], axis=1) / seconds
    assert 1 < speeds.min() < 6 < np.median(speeds) < speeds.max() < 20


def test_vehicles_queue_and_leave_a_headway_apart():
    passages = simulate_traffic(vehicles=600, cameras=4, **SMOOTH)
    first, second = legs(2 * passages.camera + passages.is_oncoming, passages.start)
    gaps = (passages.start[second] - passages.start[first]).round(3)
    assert gaps.min() == HEADWAY_SECONDS
    assert (gaps == HEADWAY_SECONDS).mean() > 0.1


@pytest.mark.parametrize("vehicles", [2000, 20_000])
def test_the_rush_hour_is_busier_and_slower_at_any_density(vehicles):
    passages = simulate_traffic(vehicles=vehicles, cameras=6, minutes=300, **SMOOTH)
    first, _, seconds = leg_seconds(passages)
    hour = 7 + (passages.start[first] - MORNING) / 3600
    rush, calm = (seconds[abs(hour - middle) < 0.5] for middle in (8, 11))
    assert len(rush) > 1.3 * len(calm)
    assert 1.15 < np.median(rush) / np.median(calm) < 3


def test_stops_and_missed_passages_come_in_the_shares_asked_for():
    whole = simulate_traffic(vehicles=3000, cameras=9, minutes=600, missed=0, stops=0.2)
    _, second, seconds = leg_seconds(whole)
    assert whole.after_stop[second].mean() == pytest.approx(0.2, abs=0.03)
    assert np.median(seconds[whole.after_stop[second]]) > 4 * np.median(seconds)
    part = simulate_traffic(vehicles=3000, cameras=9, minutes=600, missed=0.3, stops=0.2)
    assert len(part) / len(whole) == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("wrong", [{"vehicles": 0}, {"missed": 5}, {"cameras": 10**5}])
def test_wrong_sizes_are_refused(wrong):
    with pytest.raises(InputError):
        simulate_traffic(**{"vehicles": 5, "cameras": 2} | wrong)


def test_embeddings_tell_vehicles_apart_as_well_as_asked():
    passages = simulate_traffic(vehicles=100, cameras=19)
    elsewhere = passages.camera[:, None] != passages.camera
    same = (passages.vehicle[:, None] == passages.vehicle) & elsewhere
    rank1 = []
    for quality in (0, 0.5, 1):
        embedding = simulate_tracks(passages, quality=quality).embedding
        cosines = embedding @ embedding.T
        best = np.where(elsewhere, cosines, -1).argmax(axis=1)
        rank1.append((passages.vehicle[best] == passages.vehicle)[same.any(axis=1)].mean())
    assert all(better > worse + 0.1 for worse, better in pairwise(rank1))
    assert 0.55 < rank1[1] < 0.8
    one_side = passages.is_oncoming[:, None] == passages.is_oncoming
    assert cosines[same & one_side].mean() > cosines[same & ~one_side].mean() + 0.15


def test_rendered_crops_read_back_with_their_tracks_and_times(tmp_path):
    passages = simulate_traffic(vehicles=3, cameras=3)
    crops = read(render_traffic(tmp_path, passages, crops_per_track=2))
    assert crops.vehicle is None
    assert crops.time.min() == pytest.approx(passages.start.min(), abs=1e-3)
    truth = read(tmp_path / "truth.csv")
    found = {
        (int(t), c, int(v[1:]))
        for t, c, v in zip(truth.track, truth.camera, truth.vehicle, strict=True)
    }
    names = [passages.camera_names[camera] for camera in passages.camera]
    assert found == set(zip(range(1, len(names) + 1), names, passages.vehicle, strict=True))
    assert len(crops) == 2 * len(passages)
