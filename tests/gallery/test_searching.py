import numpy as np
import pytest

from samecar.errors import InputError
from samecar.gallery import UnknownCropError, indexing, matching, searching
from tests.gallery.support import NOON, Blocks, pad, passes, photo


@pytest.mark.parametrize("is_large", [False, True])
def test_each_track_is_shown_by_its_best_crop_with_its_exact_cosine(gallery, request, is_large):
    if is_large:
        request.getfixturevalue("with_lancedb")
    images = [[photo(vehicle, shot) for shot in range(3)] for vehicle in range(11)]
    ids = [gallery.add(shots, track=vehicle) for vehicle, shots in enumerate(images)]
    cosines = [Blocks().embed(shots) @ Blocks().embed(photo(4, 9))[0] for shots in images]
    hits = gallery.search(photo(4, 9), top=11)
    best = {each[row.argmax()]: row.max() for each, row in zip(ids, cosines, strict=True)}
    assert {hit.id: hit.similarity for hit in hits} == pytest.approx(best, abs=1e-5)
    assert hits[0].track == "4"
    assert [hit.probability for hit in hits] == sorted((h.probability for h in hits), reverse=True)


def test_an_empty_gallery_has_no_hits(gallery):
    assert gallery.search(photo(1)) == []


def test_a_track_is_shown_once_however_long(gallery):
    parked = gallery.add([photo(1, shot, noise=3) for shot in range(700)], camera="a", track=1)
    gallery.add(photo(2), camera="b", track=1)
    gallery.add(photo(3), camera="a", track=1, recording="next day")
    hits = gallery.search(photo(1, 17, noise=3), top=3)
    assert hits[0].id == parked[17]
    assert {(hit.camera, hit.recording) for hit in hits[1:]} == {("b", None), ("a", "next day")}


def test_a_stored_query_does_not_find_its_own_track(gallery):
    own = gallery.add([photo(1, 0), photo(1, 1)], camera="a", track=1)
    elsewhere = gallery.add([photo(1, 2), photo(2)], camera="b")
    assert [hit.id for hit in gallery.search_stored(own[0])] == elsewhere
    with pytest.raises(UnknownCropError):
        gallery.search_stored("x' OR '1'='1")


def test_several_images_find_what_one_misses(gallery):
    ids = gallery.add([photo(vehicle) for vehicle in range(200)], camera="a")
    shots = [[photo(v, shot, noise=120) for shot in range(1, 7)] for v in range(20)]
    several = sum(gallery.search(each, top=1)[0].id == ids[v] for v, each in enumerate(shots))
    one = sum(gallery.search(each[0], top=1)[0].id == ids[v] for v, each in enumerate(shots))
    assert several >= 17 > 12 >= one


def test_filters_by_camera_and_time(gallery):
    ids = [gallery.add(photo(n), camera="abc"[n % 3], time=NOON + n)[0] for n in range(6)]
    gallery.add(photo(9), camera="a")

    def found(**filters):
        return sorted(ids.index(hit.id) for hit in gallery.search(photo(0), **filters))

    assert found(in_cameras=["b", "c"]) == [1, 2, 4, 5]
    assert found(after=NOON + 2, before="2025-06-15T17:06:44+02:00") == [2, 3]
    assert found(in_cameras="a", after=NOON + 1) == [3]
    assert found(in_cameras=[]) == []


@pytest.mark.parametrize("indexed", [False, True])
def test_a_camera_name_is_only_text(gallery, request, indexed):
    names = [
        "it's",
        "a' OR '1'='1",
        "back\\",
        "\\'",
        '"',
        "`x`",
        "%",
        "NULL",
        "Ørje --",
        "7",
        "007",
    ]
    for number, name in enumerate(names):
        gallery.add(photo(number), camera=name)
    if indexed:
        request.getfixturevalue("with_lancedb")
        pad(gallery, indexing.FEWEST_INDEXED)
    for name in names:
        assert [hit.camera for hit in gallery.search(photo(0), in_cameras=name)] == [name]
    assert gallery.remove(camera="a' OR '1'='1") == 1


@pytest.mark.parametrize(
    ("images", "options", "cause"),
    [
        ([], {}, "at least one image"),
        (photo(1), {"top": 0}, "top must be"),
        (photo(1), {"after": "03/04/2025 10:00"}, "day or the month"),
        (photo(1), {"after": NOON + 1, "before": NOON}, "No time is both"),
    ],
)
def test_a_bad_search_names_the_cause(gallery, images, options, cause):
    with pytest.raises(InputError, match=cause):
        gallery.search(images, **options)


@pytest.mark.parametrize("vector", [np.ones(47), np.full(48, np.nan), np.ones((1, 2, 48))])
def test_a_vector_of_another_kind_is_refused(gallery, vector):
    gallery.add(photo(1))
    with pytest.raises(InputError, match="rows of 48 finite"):
        gallery.search_vectors(vector)


def test_a_filter_finds_crops_that_are_far_behind_the_nearest(gallery, with_lancedb, monkeypatch):
    monkeypatch.setattr(indexing, "_ROWS_A_FETCH", 0)
    monkeypatch.setattr(matching, "_SMALL_GALLERY", 0)
    monkeypatch.setattr(matching, "_MOST_CANDIDATES", 5)
    monkeypatch.setattr(searching, "NEAREST", 5)
    gallery.add([photo(1, shot) for shot in range(60)], camera="near")
    far = [photo(vehicle) for vehicle in range(2, 42)]
    ids, cosines = gallery.add(far, camera="far"), Blocks().embed(far) @ Blocks().embed(photo(1))[0]
    hits = gallery.search(photo(1), in_cameras="far")
    assert [hit.id for hit in hits] == [ids[row] for row in np.argsort(-cosines)[:10]]


def test_a_misspelt_filter_is_not_ignored(gallery):
    with pytest.raises(TypeError, match="in_camera"):
        gallery.search(photo(1), in_camera="a")


def test_an_unknown_camera_is_refused_by_every_filter(gallery):
    [id] = gallery.add(photo(1), camera="c002")
    for ask in (
        lambda: gallery.search(photo(1), in_cameras="C002"),
        lambda: gallery.search(photo(1), camera="C002"),
        lambda: gallery.search_stored(id, in_cameras=["c002", "C002"]),
        lambda: gallery.recent(camera="C002"),
        lambda: gallery.tracks(in_cameras="C002"),
        lambda: gallery.legs("c002", "C002"),
        lambda: gallery.trips("C002", "c002"),
    ):
        with pytest.raises(InputError, match=r"no camera 'C002'.*c002"):
            ask()
    assert gallery.search(photo(1, 1), camera="a new one")[0].id == id


def test_an_image_that_is_stored_is_recognised_and_hides_no_other_sighting(gallery):
    own = passes(gallery, 1, "north", 0, "a")
    passes(gallery, 1, "south", 60, "b")
    passes(gallery, 2, "south", 90, "c")
    itself, *rest = gallery.search(photo(1, 1, noise=10), camera="north", time=NOON)
    assert (itself.id, itself.is_query, itself.probability) == (own, True, 1)
    assert [(hit.track, hit.match, hit.is_query) for hit in rest] == [
        ("b", True, False),
        ("c", False, False),
    ]
    assert [hit.probability for hit in rest] == [h.probability for h in gallery.search_stored(own)]
