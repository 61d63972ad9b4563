import json
import shutil

import numpy as np
import pytest
from PIL import Image

import samecar
from samecar.errors import InputError, TrainingError
from samecar.storage import exclusive
from samecar.viewpoint.detector import Detector
from tests import miniatures
from tests.quick import as_options, quick, rounds_of, weights_of


@pytest.fixture(scope="module")
def finished(target_town, tmp_path_factory):
    run = tmp_path_factory.mktemp("adapt") / "run"
    samecar.adapt(target_town, run, settings=quick())
    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_holds_a_model_a_log_and_a_report_and_no_cache(finished, target_town):
    assert [line["round"] for line in rounds_of(finished)] == [1, 2]
    assert "<h1>" in (finished / "report.html").read_text()
    assert not (finished / "cache").exists()
    card = (finished / "model/card.json").read_text()
    assert json.loads(card)["made"]["images"] == 16 * 9
    assert str(target_town.parent) not in card
    before, after = (samecar.evaluate(each, target_town) for each in (finished / "start", finished))
    assert after.mAP > before.mAP


def test_names_order_labels_and_a_monitor_change_nothing(finished, target_town, tmp_path):
    crops = samecar.read(target_town)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(crops.split == "train"))
    lines = ["path,camera,track,vehicle"]
    for number, row in enumerate(rows):
        shutil.copy(crops.files[row], tmp_path / f"<b>{number}.jpg")
        lines.append(f"<b>{number}.jpg,<i>{crops.camera[row]},t{crops.track[row]},{number % 5}")
    (tmp_path / "opaque.csv").write_text("\n".join(lines))
    run = tmp_path / "run"
    samecar.adapt(tmp_path / "opaque.csv", run, settings=quick(), monitor=target_town)
    np.testing.assert_array_equal(weights_of(run), weights_of(finished))
    page = (run / "report.html").read_text()
    assert "True scores" in page
    assert "True scores" not in (finished / "report.html").read_text()
    assert "&lt;i&gt;c001" in page
    assert "<b>" not in page
    assert "://" not in page


def test_the_same_request_again_changes_nothing(finished, target_town):
    before = contents(finished)
    samecar.adapt(target_town, finished, settings=quick())
    assert contents(finished) == before


def test_other_settings_or_data_are_named_and_overwrite_nothing(finished, target_town, source_town):
    before = contents(finished)
    with pytest.raises(InputError, match="seed was 0, and is now 1"):
        samecar.adapt(target_town, finished, settings=quick(), seed=1)
    with pytest.raises(InputError, match="its data differs"):
        samecar.adapt(source_town, finished, settings=quick())
    with exclusive(finished), pytest.raises(InputError, match="another process"):
        samecar.adapt(target_town, finished, settings=quick())
    assert contents(finished) == before


def test_a_folder_of_other_files_is_not_written_in(target_town):
    with pytest.raises(InputError, match="exists and is not a run"):
        samecar.adapt(target_town, target_town.parent, settings=quick())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "magic"], "No method 'magic'"),
        (["--method", "json:loads"], "not a subclass"),
        (["--method", "cross-style"], "needs labelled crops as --source"),
        (["--preset", "paper"], "no preset 'paper'"),
        (["--minutes", "0"], "minutes"),
        (["--from", "nowhere"], "nowhere is not a run"),
        (["--boxes", "boxes.json"], "--boxes is for a method that uses parts"),
        (["--method", "dual-view", "--boxes", "nowhere.json"], "nowhere.json"),
        (["--monitor", "nowhere"], "nowhere"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
        (["--set", "weights=nowhere.safetensors"], "weights: Path does not point to a file"),
    ],
)
def test_bad_input_is_one_message_before_any_work(
    samecar_cli, target_town, tmp_path, options, message
):
    result = samecar_cli("adapt", target_town, "--out", tmp_path / "run", *options)
    assert result.returncode == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()


def test_too_few_images_are_told_how_many_it_needs(tmp_path):
    crops = miniatures.save_pictures(tmp_path / "crops", "a.jpg", "b.jpg")
    with pytest.raises(InputError, match="has 2 images, and learning needs 16"):
        samecar.adapt(crops, tmp_path / "run")


def test_twenty_images_in_a_flat_folder_adapt_with_the_run_inside_it(tmp_path):
    for number, shot in enumerate(miniatures.make_shots(5, cameras=(1, 2))):
        shot.image.save(tmp_path / f"{number}.png")
    model = samecar.adapt(tmp_path, tmp_path / "run", settings=quick())
    assert model.card.made["verdict"] == "cannot tell"
    assert len(samecar.read(tmp_path)) == 20


def test_one_giant_cluster_stops_the_run_with_no_model(tmp_path):
    for number in range(40):
        Image.new("RGB", (20 + number, 20), "grey").save(tmp_path / f"{number}.png")
    with pytest.raises(TrainingError, match="Stopped before training on bad clusters"):
        samecar.adapt(tmp_path, tmp_path / "run", settings=quick())
    assert not (tmp_path / "run/model").exists()


def test_a_diverged_model_is_never_saved(target_town, tmp_path):
    with pytest.raises(TrainingError, match="diverged"):
        samecar.adapt(target_town, tmp_path, settings=quick() | {"training.rate": 1e30})
    assert not (tmp_path / "model").exists()


def test_a_benchmarks_test_images_are_not_read(samecar_cli, tmp_path):
    root = miniatures.veri(tmp_path / "VeRi", miniatures.make_shots(12))
    for file in [*root.glob("image_test/*"), *root.glob("image_query/*")]:
        file.write_bytes(b"unreadable")
    result = samecar_cli("adapt", root, "--out", tmp_path / "run", *as_options(quick()))
    assert result.returncode == 0
    assert "Learning from 36 crops" in result.stderr
    assert "kipp" not in result.stderr


def test_a_model_trained_with_labels_is_a_start_for_adapting(source_town, target_town, tmp_path):
    taught = samecar.train(source_town, tmp_path / "taught", settings=quick())
    assert {line["clusters"] for line in rounds_of(tmp_path / "taught")} == {8}
    samecar.adapt(target_town, tmp_path / "run", start=tmp_path / "taught", settings=quick())
    assert samecar.load(tmp_path / "run/start").fingerprint == taught.fingerprint
    with pytest.raises(InputError, match="has its own architecture"):
        samecar.adapt(
            target_town, tmp_path / "x", start=tmp_path / "taught", settings={"network.size": 96}
        )


def test_no_rounds_give_the_start_and_auto_adds_its_head_to_that(finished, target_town, tmp_path):
    plain = samecar.adapt(target_town, tmp_path / "none", settings=quick() | {"training.rounds": 0})
    assert plain.fingerprint == samecar.load(finished / "start").fingerprint
    samecar.adapt(target_town, tmp_path / "run", start=tmp_path / "none", settings=quick())
    np.testing.assert_array_equal(weights_of(tmp_path / "run"), weights_of(finished))


def test_a_camera_that_shares_no_vehicle_is_named_in_the_report(tmp_path):
    for number, shot in enumerate(miniatures.make_shots(12, cameras=(1, 2), each=4)):
        is_infrared = shot.vehicle > 8
        (folder := tmp_path / f"crops/c00{3 if is_infrared else shot.camera}").mkdir(
            parents=True, exist_ok=True
        )
        shot.image.convert("L" if is_infrared else "RGB").save(folder / f"{number}.png")
    samecar.adapt(tmp_path / "crops", tmp_path / "run", settings=quick())
    page = (tmp_path / "run/report.html").read_text()
    assert "1 of 3 pairs share some" in page
    assert "Linked to no other camera:</strong> c003." in page


def test_a_sample_that_misses_a_small_camera_still_gets_its_report(tmp_path):
    shots = miniatures.make_shots(12, cameras=(1, 2), each=4)
    for number, shot in enumerate(shots):
        camera = 100 + number if number % 8 == 0 else shot.camera
        (folder := tmp_path / f"crops/c{camera:03}").mkdir(parents=True, exist_ok=True)
        shot.image.save(folder / f"{number}.png")
    samecar.adapt(tmp_path / "crops", tmp_path / "run", settings=quick() | {"most_images": 60})
    assert samecar.load(tmp_path / "run").card.made["images"] == 60


def test_a_run_does_not_go_on_with_another_detector_of_the_same_name(target_town, tmp_path):
    detector = Detector.load()
    detector.save(tmp_path / "detector")
    settings = quick("dual-view") | {"training.rounds": 0, "detector": tmp_path / "detector"}
    samecar.adapt(target_town, tmp_path / "run", settings=settings)
    next(detector.network.parameters()).data.zero_()
    detector.save(tmp_path / "detector")
    with pytest.raises(InputError, match="its detector differs"):
        samecar.adapt(target_town, tmp_path / "run", settings=settings)


def test_without_advice_a_run_gives_only_its_verdict(finished, target_town, tmp_path, capsys):
    samecar.adapt(target_town, tmp_path, settings=quick() | {"training.rounds": 0}, advise=False)
    said = capsys.readouterr().err
    assert "Report:" in said
    assert "samecar index" not in said
    pages = [(run / "report.html").read_text() for run in (finished, tmp_path)]
    assert ["What to do next" in page for page in pages] == [True, False]
