import sqlite3

import numpy as np
import pytest

from samecar.gallery.stretches import Sizes, plan
from tests.gallery.support import NOON

SIZES = Sizes(tracks=300, undated=100, context=40)


def planned(times, where=None, only_these=True):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE tracks (number INTEGER PRIMARY KEY, start_time, camera, cover)")
    db.executemany("INSERT INTO tracks (number, start_time) VALUES (?, ?)", enumerate(times))
    return plan(db, where, SIZES, only_these)


@pytest.mark.parametrize(
    "times",
    [
        (NOON + np.random.default_rng(0).exponential(9, 2000).cumsum()).tolist(),
        [NOON] * 1000,
        [NOON + n for n in range(500)] + [None] * 250,
    ],
)
def test_every_track_is_in_one_stretch_of_bounded_size(times):
    stretches = planned(times)
    assert np.concatenate([each.own for each in stretches]).tolist() == list(range(len(times)))
    for earlier, own, later in stretches:
        assert len(own) <= (SIZES.undated if times[own[0]] is None else SIZES.tracks)
        assert (len(earlier), len(later)) == (min(40, own[0]), min(10, len(times) - 1 - own[-1]))


def test_cuts_stay_put_as_tracks_arrive_and_whichever_are_asked_for():
    times = (NOON + np.random.default_rng(1).exponential(9, 4000).cumsum()).tolist()
    whole = [each.own.tolist() for each in planned(times)]
    assert all(each.own.tolist() in whole for each in planned(times[:2500])[:-2])
    [one] = planned(times, "number = 2000", only_these=False)
    assert one.own.tolist() in whole
    assert [each.own.tolist() for each in planned(times, "number = 2000")] == [[2000]]
