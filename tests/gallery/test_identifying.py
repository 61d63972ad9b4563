import numpy as np
import pytest

from samecar import association
from samecar.errors import InputError
from tests.gallery.support import NOON, photo, store, traffic


def test_each_track_is_embedded_once_and_joins_its_vehicle(gallery, monkeypatch):
    crops, vectors, truth = traffic(60)
    known, links, link_tracks = len(crops) - 60, [], association.link_tracks
    store(gallery, crops[:known], vectors[:known])
    coming = iter(vectors[known:, None])
    monkeypatch.setattr(gallery.model, "embed", lambda images: next(coming))
    monkeypatch.setattr(association, "link_tracks", lambda *a: links.append(1) or link_tracks(*a))

    ids, right = [crop.id for crop in crops[:known]], []
    for row, crop in enumerate(crops[known:], known):
        seen = gallery.identify(photo(row), camera=crop.camera, time=crop.time, track=crop.track)
        earlier = np.flatnonzero(truth[:row] == truth[row])
        assert seen.vehicle == gallery.track(seen.ids[0]).vehicle
        assert seen.is_new == (seen.probability is None)
        ids += seen.ids
        expected = gallery.track(ids[earlier[-1]]).vehicle if len(earlier) else None
        right.append(expected == (None if seen.is_new else seen.vehicle))

    assert np.mean(right) > 0.7, "taking every track for new would score about 0.2"
    assert len(links) == 1, "linking waits until it is due"


def test_a_parked_vehicle_is_one_track_of_few_crops(gallery):
    sightings = [
        gallery.identify(photo(1, n, noise=3), camera="kerb", time=NOON + 300 * n, track=5)
        for n in range(24)
    ]
    [track] = gallery.tracks().tracks
    assert (track.start, track.end, len(gallery)) == (NOON, NOON + 300 * 23, 16)
    assert {each.vehicle for each in sightings} == {track.vehicle}


def test_images_with_no_track_number_are_still_one_track(gallery):
    sighting = gallery.identify([photo(1, n) for n in range(3)], time=[NOON, NOON + 1, NOON + 2])
    assert [crop.id for crop in gallery.crops_of(sighting.ids[0])] == sighting.ids
    assert gallery.track(sighting.ids[0]).crop_count == 3
    with pytest.raises(InputError, match="at least one image"):
        gallery.identify([])


def test_adding_does_not_wait_for_a_link_that_is_under_way(gallery):
    with gallery.store.linking():
        assert gallery.identify(photo(1)).vehicle == 1
    assert gallery.unlinked() == 1
