from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import pytest

from samecar.errors import InputError
from samecar.gallery import Gallery
from tests.gallery.support import NOON, Blocks, store, traffic


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """A gallery, its crops newest first, and each vehicle's tracks as `link` lists them."""
    crops, vectors, truth = traffic()
    crops = [
        replace(crop, vehicle_class=["car", "bus"][v % 2], colour=["red", "blue", None][v % 3])
        for crop, v in zip(crops, truth, strict=True)
    ]
    store(gallery := Gallery(tmp_path_factory.mktemp("town"), Blocks()), crops, vectors)
    trips = [list(links) for _, links in groupby(gallery.link(), lambda link: link.vehicle)]
    return gallery, sorted(crops, key=lambda crop: -crop.time), trips


def test_tracks_are_found_by_time_camera_class_and_colour(town):
    gallery, crops, _ = town
    cameras = list(gallery.cameras())[:3]
    for filters, passes in [
        ({}, lambda crop: True),
        ({"colour": ["red", "blue"]}, lambda crop: crop.colour),
        (
            {"in_cameras": cameras, "vehicle_class": "bus", "after": NOON + 100},
            lambda c: c.camera in cameras and c.vehicle_class == "bus" and c.time >= NOON + 100,
        ),
    ]:
        expected = [crop.id for crop in crops if passes(crop)]
        tracks, total = gallery.tracks(1, 5, **filters)
        assert ([track.id for track in tracks], total) == (expected[5:10], len(expected))
    assert gallery.colours() == Counter(crop.colour for crop in crops if crop.colour)
    assert gallery.classes() == Counter(crop.vehicle_class for crop in crops)
    assert gallery.period() == (crops[-1].time, crops[0].time)
    with pytest.raises(InputError, match="page"):
        gallery.tracks(10**30)


def test_the_legs_and_trips_between_two_cameras_are_those_of_link(town):
    gallery, _, trips = town
    legs = [leg for trip in trips for leg in pairwise(trip)]
    for pairs, find in ((legs, gallery.legs), ([(t[0], t[-1]) for t in trips], gallery.trips)):
        for ends, count in Counter((a.camera, b.camera) for a, b in pairs).most_common(4):
            expected = {(a.track, b.track) for a, b in pairs if (a.camera, b.camera) == ends}
            found = find(*ends)
            assert (len(found), {(a.track, b.track) for a, b, _ in found}) == (count, expected)


def test_review_offers_each_leg_once(town):
    gallery, crops, trips = town
    doubtful, drawn = gallery.doubtful_legs(999), gallery.random_legs(999)
    assert len(drawn) == len(crops) - len(trips)
    assert set(doubtful) == set(drawn)
    assert [leg.probability for leg in doubtful] == sorted(leg.probability for leg in doubtful)
    gallery.judge_leg(drawn[0].first.id, drawn[0].second.id, True, sampled=True)
    assert gallery.random_legs(3) == drawn[1:4]


def test_cameras_are_summed_up(town):
    gallery, crops, trips = town
    travelled = {link.track for trip in trips if len({x.camera for x in trip}) > 1 for link in trip}
    summaries = gallery.camera_summaries()
    assert len(summaries) == len({crop.camera for crop in crops})
    for summary in summaries:
        own = [crop for crop in crops if crop.camera == summary.name]
        assert (summary.tracks, summary.last.id, summary.clock_error) == (len(own), own[0].id, None)
        assert summary.matched == sum(crop.track in travelled for crop in own) / len(own)
        hours = (own[0].time - own[-1].time) / 3600
        assert summary.tracks_per_hour == pytest.approx((len(own) - 1) / hours)
