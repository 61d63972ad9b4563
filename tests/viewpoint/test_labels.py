import shutil

import numpy as np
import pytest

from samecar.data.boxes import centres
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.tables import read_table
from samecar.errors import InputError
from samecar.synthetic import render_town
from samecar.viewpoint.angles import NO_ANGLE
from samecar.viewpoint.boxes import read_boxes
from samecar.viewpoint.detector import SHIPPED, WEIGHTS_FILE, Detector
from samecar.viewpoint.labels import label_viewpoints


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    return render_town(folder, style="target", vehicles=24, images_per_vehicle=2, cameras=8, seed=5)


@pytest.fixture(scope="module")
def decoded(town):
    return decode(read(town), 128, town.parent / "cache")


@pytest.mark.parametrize("size", [64, 256])
def test_the_shipped_detector_reads_a_town_that_it_has_not_seen(town, size):
    decoded = decode(read(town), size, town.parent / "cache")
    found = label_viewpoints(decoded)
    yaws = np.array(read_table(town, ["yaw"]).columns["yaw"], float)[decoded.rows]
    assert np.mean(abs((found.yaw - yaws + 180) % 360 - 180) < 20) > 0.8
    true = read_boxes(town.with_name("boxes.json"), decoded.crops)
    assert np.mean(np.isnan(found.boxes) == np.isnan(true)) > 0.8
    assert np.nanmedian(abs(centres(found.boxes) - centres(true))[:, 0]) < 0.03


def test_real_cars_are_seen_from_behind_and_motorcycles_get_no_angle(hcmc, tmp_path):
    crops = read(hcmc, "{vehicle}_{camera}.jpg")
    # The detector did not learn from every fifth vehicle.
    unseen = crops.take(np.isin(crops.vehicle, np.unique(crops.vehicle)[::10]))
    decoded = decode(unseen, 128, tmp_path)
    found = label_viewpoints(decoded)
    kinds = np.array([path.split("_")[0] for path in decoded.crops.paths])
    assert np.mean(abs(found.yaw[kinds == "car"] - 180) < 90) > 0.9
    window, _, _, *lights = centres(found.boxes[kinds == "car"])[..., 1].T
    assert np.mean(np.minimum(*lights) > window) > 0.8
    assert np.mean(found.angle[kinds == "motorcycle"] == NO_ANGLE) > 0.9


def test_an_image_gets_the_same_labels_in_any_company(decoded):
    detector = Detector.load()
    together, alone = detector.detect(decoded.pixels[:9]), detector.detect(decoded.pixels[8:9])
    for all_nine, one in zip(together, alone, strict=True):
        np.testing.assert_allclose(all_nine[8:], one, atol=0.02, rtol=0.02)


def test_results_are_cached_for_each_detector(decoded, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMECAR_CACHE", str(tmp_path / "cache"))
    calls, detect = [], Detector.detect
    monkeypatch.setattr(Detector, "detect", lambda *given: calls.append(1) or detect(*given))
    first = label_viewpoints(decoded)
    np.testing.assert_equal(label_viewpoints(decoded), first)
    assert len(calls) == 1

    (stored,) = (tmp_path / "cache").rglob("*.safetensors")
    stored.write_bytes(stored.read_bytes()[:200])
    np.testing.assert_equal(label_viewpoints(decoded), first)
    assert len(calls) == 2

    other = Detector.load()
    other.network.whole.weight.data.neg_()
    other.save(tmp_path / "other")
    assert not np.allclose(label_viewpoints(decoded, detector=tmp_path / "other").yaw, first.yaw)


def test_given_boxes_replace_the_detectors_parts_and_not_its_yaw(town, decoded):
    found = label_viewpoints(decoded, boxes=town.with_name("boxes.json"))
    np.testing.assert_equal(found.boxes, read_boxes(town.with_name("boxes.json"), decoded.crops))
    np.testing.assert_equal(found.yaw, label_viewpoints(decoded).yaw)
    np.testing.assert_equal(found.angle == NO_ANGLE, np.isnan(found.boxes).any((1, 2)))


def test_the_shipped_detector_is_small_and_credits_its_data():
    assert (SHIPPED / WEIGHTS_FILE).stat().st_size < 6_000_000
    card = Detector.load().card
    assert card.learned_from
    assert all(source.credit for source in card.learned_from)


def test_a_wrong_or_damaged_detector_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a part detector"):
        Detector.load(tmp_path)
    shutil.copytree(SHIPPED, tmp_path / "cut")
    (tmp_path / "cut" / WEIGHTS_FILE).write_bytes(b"half a download")
    with pytest.raises(InputError, match="is damaged"):
        Detector.load(tmp_path / "cut")
