import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.gallery import UnknownCropError, UnknownVehicleError, Verdict, removing
from tests.gallery.support import NOON, Blocks, files_holding, pad, passes, photo, store, traffic


def test_every_condition_must_hold(gallery):
    ids = [gallery.add(photo(n), camera="ab"[n % 2], time=NOON + n)[0] for n in range(6)]
    assert gallery.remove(ids[0]) == 1
    assert gallery.remove(ids[0]) == gallery.remove([]) == 0
    assert gallery.remove(camera="b", before=NOON + 5) == 2
    assert {hit.id for hit in gallery.search(photo(0))} == {ids[2], ids[4], ids[5]}
    with pytest.raises(UnknownCropError):
        gallery.thumbnail(ids[1])
    with pytest.raises(InputError, match="which crops"):
        gallery.remove()
    with pytest.raises(InputError, match=r"no camera 'A'\. Its cameras are a, b"):
        gallery.remove(camera="A")


def test_a_crop_with_no_time_ages_from_when_it_was_added(gallery):
    gallery.add(photo(1))
    assert gallery.remove(before=time.time() - 60) == 0
    assert gallery.remove(before=time.time() + 60) == 1
    assert gallery.add(photo(1))[0] in gallery


@pytest.mark.parametrize("others", [0, 10, 1100])
@pytest.mark.parametrize("shares_a_file", [False, True])
def test_no_byte_of_a_removed_crop_stays(gallery, request, others, shares_a_file):
    if others:
        request.getfixturevalue("with_lancedb")
    images = [photo(1), *([photo(n) for n in range(2, 30)] if shares_a_file else [])]
    id, *rest = gallery.add(images, camera="shared" if shares_a_file else "secret-camera")
    upload = gallery.judge_image(photo(99), id, True)
    if others:
        pad(gallery, others)
    vector = Blocks().embed(photo(1)).tobytes()
    pictures = (gallery.thumbnail(each)[-60:] for each in (id, upload))
    secrets = [id.encode(), vector[:32], *pictures]
    assert all(files_holding(gallery.folder, secret) for secret in secrets)

    assert (gallery.remove(id) if rest else gallery.remove(camera="secret-camera")) == 1

    assert files_holding(gallery.folder, *secrets, b"secret-camera") == []
    assert len(gallery) == len(rest) + others


def test_only_the_verdicts_of_removed_crops_go(gallery):
    first, second, third = gallery.add([photo(1), photo(2), photo(3)])
    gallery.judge(first, second, False)
    gallery.judge(second, third, True)
    upload = gallery.judge_image(photo(4), first, True)
    gallery.judge(upload, third, False)
    gallery.remove(first)
    assert set(gallery.all_verdicts()) == {
        Verdict(second, third, True),
        Verdict(upload, third, False),
    }
    assert gallery.thumbnail(upload)


def test_searches_go_on_during_removals(gallery, with_lancedb):
    kept, *ids = gallery.add([photo(n) for n in range(5)])
    pad(gallery, 1100)
    with ThreadPoolExecutor(1) as pool:
        removals = [pool.submit(gallery.remove, id) for id in ids]
        while not removals[-1].done():
            assert gallery.search(photo(0), top=1)[0].id == kept
    assert [removal.result() for removal in removals] == [1] * 4


def test_a_track_that_loses_a_crop_keeps_its_verdict_and_forgets_that_crop(gallery):
    first, other = passes(gallery, 1, "a", 0, "x"), passes(gallery, 2, "b", 30, "y")
    gallery.judge(first, other, False)
    staying = gallery.crops_of(first)[0].id
    mean = Blocks().embed([photo(1, n, noise=10) for n in range(2)]).sum(0)
    mean = (mean / np.linalg.norm(mean)).astype(np.float16).tobytes()[:16]
    assert files_holding(gallery.folder, mean)

    gallery.remove(first)

    assert files_holding(gallery.folder, mean, first.encode()) == []
    assert (gallery.track(staying).crop_count, gallery.track(staying).end) == (1, NOON)
    assert gallery.verdicts(other) == {staying: False}


def test_vehicles_and_the_site_forget_what_is_removed(gallery):
    crops, vectors, _ = traffic()
    store(gallery, crops, vectors)
    camera, cutoff = crops[0].camera, NOON + 200
    early = next(t.vehicle for t in gallery.tracks(0, 999).tracks[::-1] if t.camera == camera)
    times = [np.float64(crop.time).tobytes() for crop in crops if NOON < crop.time < cutoff]
    assert files_holding(gallery.folder, *times), "the site holds the times that it learnt from"

    gallery.remove(camera=camera)
    gallery.remove(before=cutoff)

    assert files_holding(gallery.folder, *times, f'"{camera}"'.encode()) == []
    assert gallery.unlinked() == 0
    assert all(gallery.vehicle(t.vehicle)[0].probability is None for t in gallery.tracks().tracks)
    gallery.remove(before=NOON + 10**6)
    with pytest.raises(UnknownVehicleError):
        gallery.vehicle(early)


def test_an_upload_goes_with_its_pixels_its_id_or_its_age(gallery):
    [crop] = gallery.add(photo(0), time=time.time() + 1000)
    uploads = [gallery.judge_image(photo(n), crop, False) for n in (1, 2, 3)]
    gallery.remove(gallery.add(photo(1)))
    gallery.remove(uploads[1])
    assert gallery.missing(uploads) == uploads[:2]
    assert gallery.remove(before=time.time() + 60) == 0
    assert (gallery.missing(uploads), gallery.all_verdicts()) == (uploads, [])


def test_with_too_little_space_it_says_what_it_needs_and_changes_nothing(gallery, monkeypatch):
    ids = gallery.add([photo(n) for n in range(12)])
    monkeypatch.setattr(removing, "_free", lambda folder: 100_000)
    with pytest.raises(InputError, match=r"needs \d MB.*Nothing has been changed"):
        gallery.remove(ids)
    assert all(map(gallery.thumbnail, ids))
    monkeypatch.setattr(removing, "_free", lambda folder: 1_200_000)
    assert gallery.remove(ids) == 12
    assert files_holding(gallery.folder, *map(str.encode, ids)) == []
