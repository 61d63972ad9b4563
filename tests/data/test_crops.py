from pathlib import Path

import numpy as np

from samecar.data.crops import Crops, texts
from samecar.data.tracks import MAX_GAP_SECONDS


def track_codes(tracks, **times):
    columns = {name: np.array(values, float) for name, values in times.items()}
    return Crops(Path(), texts(tracks), track=texts(tracks), **columns).track_codes().tolist()


def test_a_track_id_that_returns_the_next_day_is_a_new_track():
    assert track_codes("11121", time=[86400, 0, 3, 3, 86401]) == [0, 1, 1, 2, 0]


def test_a_parked_vehicle_stays_one_track_where_its_tracker_says_so():
    assert track_codes("11", time=[0, 3000], track_start=[0, 0], track_end=[3600, 3600]) == [0, 0]


def test_a_crop_with_no_time_leaves_its_track_only_if_that_was_split():
    assert track_codes("11122", time=[0, 86400, np.nan, 0, np.nan]) == [0, 1, -1, 2, 2]


def test_crops_share_a_track_exactly_when_short_gaps_join_them():
    random = np.random.default_rng(0)
    tracks, times = random.choice(list("123"), 60), random.uniform(0, 20 * MAX_GAP_SECONDS, 60)
    joined = (tracks == tracks[:, None]) & (abs(times - times[:, None]) <= MAX_GAP_SECONDS)
    found = np.array(track_codes(tracks, time=times))
    assert ((found == found[:, None]) == np.linalg.matrix_power(joined, 60)).all()
