import numpy as np
import pytest

from samecar.association import link_tracks, match_probabilities
from samecar.data.tracks import Tracks
from samecar.gallery import Gallery, matching
from tests.gallery.support import NOON, Blocks, store, traffic


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """A gallery that lacks every fourth vehicle and every fifth track, which are the queries."""
    crops, vectors, truth = traffic(vehicles=80)
    is_stored = (truth % 4 != 0) & (np.arange(len(crops)) % 5 != 0)
    gallery = Gallery(tmp_path_factory.mktemp("town"), Blocks())
    store(gallery, [crops[row] for row in np.flatnonzero(is_stored)], vectors[is_stored])
    vehicle_of = {crop.id: vehicle for crop, vehicle in zip(crops, truth, strict=True)}
    queries = [(crops[row], vectors[row], truth[row]) for row in np.flatnonzero(~is_stored)]
    return gallery, queries, vehicle_of, set(truth[is_stored])


@pytest.fixture(params=["all", "some"])
def candidates(request, monkeypatch):
    if request.param == "some":
        monkeypatch.setattr(matching, "_SMALL_GALLERY", 0)
        for name, value in {"NEAREST": 8, "_NEAR_IN_TIME": 20, "_MOST_CANDIDATES": 60}.items():
            monkeypatch.setattr(matching, name, value)


def test_known_vehicles_come_first_and_strangers_do_not_match(town, candidates):
    gallery, queries, vehicle_of, known = town
    found, false = [], []
    for crop, vector, vehicle in queries[::2]:
        [best] = gallery.search_vectors(vector, camera=crop.camera, time=crop.time, top=1)
        assert best.match == (best.probability >= 0.5)
        assert best.vehicle == gallery.track(best.id).vehicle
        if vehicle in known:
            found.append(vehicle_of[best.id] == vehicle)
        else:
            false.append(best.match)
    assert np.mean(found) > 0.75
    assert np.mean(false) < 0.2


def test_no_filter_changes_a_probability(town, candidates):
    gallery, queries, *_ = town
    for crop, vector, _ in queries[:4]:
        seen = {"camera": crop.camera, "time": crop.time}
        everything = {h.id: h.probability for h in gallery.search_vectors(vector, **seen, top=999)}
        for scope in ({"top": 2}, {"in_cameras": crop.camera}, {"after": NOON + 500, "top": 50}):
            hits = gallery.search_vectors(vector, **seen, **scope)
            assert hits
            assert [hit.probability for hit in hits] == [everything[hit.id] for hit in hits]


def test_probabilities_are_those_of_association_on_the_same_tracks(gallery):
    crops, vectors, _ = traffic()
    store(gallery, crops[1:], vectors[1:])
    names = tuple(gallery.cameras())
    camera, time = np.array([(names.index(crop.camera), crop.time) for crop in crops]).T
    rounded = np.vstack([vectors[:1], vectors[1:].astype(np.float16)])
    tracks = Tracks.create(rounded, camera.astype(int), time, camera_names=names)
    query, stored = tracks.take(np.array([0])), tracks.take(np.arange(1, len(crops)))
    linked = link_tracks(stored)
    expected = match_probabilities(linked.site, query, stored, linked.samples)

    hits = gallery.search_vectors(vectors[0], camera=crops[0].camera, time=crops[0].time, top=999)

    assert expected.max() > 0.5
    by_id = dict(zip((crop.id for crop in crops[1:]), expected, strict=True))
    assert {hit.id: hit.probability for hit in hits} == pytest.approx(by_id, abs=0.02)
