from pathlib import Path

import numpy as np

from samecar.video.choosing import choose_candidates
from samecar.video.tracks import Tracks


def frames_chosen(rows, track=1, per_track=5):
    table = np.array(sorted(rows))
    tracks = Tracks(Path(), table[:, 0], table[:, 1], table[:, 2:].astype(float))
    chosen = choose_candidates(tracks, (400, 300), per_track)
    return [(each.slot, each.frame) for each in chosen if each.track == track]


def test_slots_spread_over_the_track():
    chosen = frames_chosen([(frame, 1, 10, 10, 60, 60) for frame in range(1, 101)])
    assert {slot for slot, _ in chosen} == set(range(5))
    assert all(20 * slot < frame <= 20 * slot + 20 for slot, frame in chosen)


def test_small_cut_and_hidden_boxes_give_way():
    small, cut, clear = (10, 10, 30, 30), (-20, 10, 100, 110), (10, 10, 110, 110)
    rows = [(frame, 1, *box) for frame, box in enumerate([small, cut, clear, clear], start=1)]
    in_front = (3, 2, 30, 30, 130, 130)
    assert frames_chosen([*rows, in_front]) == [(0, 4)]
    assert frames_chosen([*rows, in_front, (4, 2, 200, 30, 300, 130)], track=2) == [(0, 3), (1, 4)]


def test_a_track_that_is_always_poor_still_gets_a_crop_unless_it_is_a_speck():
    assert frames_chosen([(1, 1, -5, -5, 20, 20)]) == [(0, 1)]
    assert frames_chosen([(1, 1, 5, 5, 9, 9)]) == []
