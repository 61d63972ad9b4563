import numpy as np
import pytest

from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.gallery.calibrating import correction
from samecar.model.calibration import Calibration
from tests.gallery.support import Blocks, pad, photo


def calibrated(tmp_path, **fields):
    return Gallery(tmp_path, Blocks(calibration=Calibration(**fields)))


def share_matched(gallery, vehicles):
    return np.mean([gallery.search(photo(n, 77), top=1)[0].match for n in vehicles])


def test_a_model_with_no_calibration_is_measured_on_the_gallery(tmp_path):
    gallery = Gallery(tmp_path, Blocks(calibration=None))
    gallery.add([photo(vehicle, shot) for vehicle in range(60) for shot in range(5)])
    assert share_matched(gallery, range(60)) > 0.9
    assert 0 < share_matched(gallery, range(100, 250)) <= 0.1


def test_more_crops_ask_more_of_a_match_unless_filtered_away(tmp_path):
    gallery = calibrated(tmp_path, sizes=[1, 100], thresholds=[0.5, 0.99])
    [id] = gallery.add(photo(1), camera="a")
    pad(gallery, 99)
    hits = [gallery.search(photo(1, 1), in_cameras=only)[0] for only in (None, "a")]
    assert [(hit.id, hit.match) for hit in hits] == [(id, False), (id, True)]


def test_the_querys_own_camera_asks_more(tmp_path):
    gallery = calibrated(tmp_path, sizes=[1], thresholds=[0.5], own_camera=3, unknown_camera=3)
    gallery.add(photo(1), camera="a")
    found = [gallery.search(photo(1, 1), camera=name)[0].match for name in ("b", "a", None)]
    assert found == [True, False, False]
    [stored] = gallery.add(photo(1, 1), camera="b")
    assert gallery.search_stored(stored)[0].match


@pytest.mark.parametrize("wrong", [0.1, 0.99])
def test_verdicts_put_a_wrong_threshold_right(tmp_path, wrong):
    gallery = calibrated(tmp_path, sizes=[1], thresholds=[wrong])
    ids = gallery.add([photo(vehicle) for vehicle in range(40)])
    with pytest.raises(InputError, match="no confirmed or rejected"):
        gallery.calibrate()
    for vehicle in range(40):
        for hit in gallery.search(query := photo(vehicle, 1), top=2):
            gallery.judge_image(query, hit.id, hit.id == ids[vehicle])
    done = gallery.calibrate()
    assert (done.queries, done.confirmed, done.rejected) == (40, 40, 40)
    assert gallery.calibrate() == done
    assert share_matched(gallery, range(40)) > 0.9
    assert share_matched(gallery, range(100, 160)) < 0.15


def test_a_threshold_that_the_verdicts_allow_stays():
    assert correction(np.full(50, -0.2), np.full(50, 0.1)) == 0


def test_one_verdict_moves_it_a_little():
    assert correction(np.array([0.5]), np.array([0.5])) == pytest.approx(0.05)
