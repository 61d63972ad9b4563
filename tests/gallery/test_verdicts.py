import pytest

from samecar.gallery import Gallery, UnknownCropError
from tests.gallery.support import NOON, passes, photo


def test_a_pair_has_one_verdict_whichever_way_round(gallery):
    one, other = gallery.add([photo(1), photo(2)])
    gallery.judge(one, other, True)
    gallery.judge(other, one, False)
    assert Gallery(gallery.folder).verdicts(one) == {other: False}
    gallery.judge(one, other, None)
    assert gallery.all_verdicts() == []


def test_a_verdict_holds_for_the_track_whatever_the_views_or_their_order(gallery):
    a, b, wrong = (passes(gallery, 1, camera, 60 * n, camera) for n, camera in enumerate("abc"))
    gallery.judge(a, wrong, False)
    gallery.add(photo(1, 1, noise=9), camera="c", track="c", time=NOON + 125)
    for views in ([a], [b, a], [a, b], [gallery.crops_of(a)[0].id]):
        assert {hit.track: hit.same for hit in gallery.search_stored(views)}["c"] is False
    assert gallery.search_stored([b], images=photo(1, 1, noise=10))[-1].same is False
    assert len(gallery.verdicts(a)) == 3


def test_confirmations_chain_and_the_newest_verdict_settles_a_conflict(gallery):
    a, b, c, d = gallery.add([photo(n) for n in range(4)])
    for pair in [(a, b, True), (b, c, True), (c, d, False)]:
        gallery.judge(*pair)
    assert gallery.verdicts(a) == {b: True, c: True, d: False}
    gallery.judge(a, c, False)
    assert gallery.verdicts(a) == {b: False, c: False}
    gallery.judge(c, a, None)
    assert gallery.verdicts(a) == {b: True, c: True, d: False}


def test_a_confirmed_track_stays_in_sight_whatever_the_filters(gallery):
    query, near, far = (
        passes(gallery, n // 2, camera, 60 * n, "t") for n, camera in enumerate("abc")
    )
    gallery.judge(query, far, True)
    hits = gallery.search_stored(query, in_cameras="b", top=1, keep_judged=True)
    assert [(hit.camera, hit.same) for hit in hits] == [("b", None), ("c", True)]
    assert gallery.track(near).id == gallery.track(hits[0].id).id


def test_a_judged_upload_is_the_same_search_after_a_restart(gallery):
    ids = gallery.add([photo(n) for n in range(5)])
    views = [photo(1, 1), photo(1, 2)]
    gallery.judge([], ids[1], True, images=views)
    before, uploads = gallery.search(views), [gallery.id_of(view) for view in views]

    reopened = Gallery(gallery.folder)

    assert reopened.search_stored(uploads[::-1]) == before
    assert (before[0].same, reopened.is_upload(uploads[0]), uploads[0] in reopened) == (
        True,
        True,
        False,
    )
    reopened.judge(uploads, ids[1], None)
    assert [hit.similarity for hit in reopened.search_stored(uploads)] == [
        h.similarity for h in before
    ]
    assert reopened.all_verdicts() == []
    reopened.remove(ids[1])
    with pytest.raises(UnknownCropError):
        reopened.thumbnail(uploads[0])


def test_a_verdict_needs_known_crops(gallery):
    [stored] = gallery.add(photo(1))
    for pair in [(stored, "nothing"), ("nothing", stored)]:
        with pytest.raises(UnknownCropError):
            gallery.judge(*pair, True)
