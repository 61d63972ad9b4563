import numpy as np
import pytest

from samecar import association
from samecar.errors import InputError
from samecar.gallery import Gallery
from tests.gallery.support import NOON, Blocks, photo


class Counting(Blocks):
    embedded = 0

    def embed(self, images):
        self.embedded += len(images)
        return super().embed(images)


def test_a_vehicle_keeps_its_id_from_entry_to_exit_and_is_embedded_once(tmp_path, monkeypatch):
    gallery, links, link_tracks = (
        Gallery(tmp_path, model := Counting()),
        [],
        association.link_tracks,
    )
    monkeypatch.setattr(association, "link_tracks", lambda *a: links.append(1) or link_tracks(*a))
    stays = np.random.default_rng(0).uniform(40, 80, 30)
    events = [(20 * v, v, "entry") for v in range(30)]
    events += [(20 * v + stays[v], v, "exit") for v in range(30)]
    seen = {}
    for number, (time, vehicle, camera) in enumerate(sorted(events)):
        shots = [photo(vehicle, 2 * number + n, noise=10) for n in range(2)]
        seen[vehicle, camera] = gallery.identify(
            shots, camera=camera, time=NOON + time, track=number
        )

    assert model.embedded == 120
    assert len(links) < 20, "linking waits until it is due"
    entries, exits = ([seen[v, camera] for v in range(30)] for camera in ("entry", "exit"))
    assert all(each.is_new for each in entries)
    assert [(each.vehicle, each.is_new) for each in exits] == [(e.vehicle, False) for e in entries]
    assert min(each.probability for each in exits) >= 0.5
    assert {link.vehicle for link in gallery.link()} == {each.vehicle for each in entries}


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
