import numpy as np
import pytest

import samecar
from samecar.errors import InputError
from samecar.methods.cross_style import CrossStyle, CrossStyleSettings
from samecar.settings import resolve
from tests.miniatures import make_shots
from tests.quick import STYLE, as_options, quick, rounds_of


@pytest.fixture(scope="module")
def translation(source_town, target_town, tmp_path_factory):
    from samecar.workflows.stylize import stylize

    out = tmp_path_factory.mktemp("translation")
    stylize(source_town, target_town, out, settings=STYLE | {"network.size": 48})
    return out


def stages_of(run):
    return list(dict.fromkeys(line["stage"] for line in rounds_of(run)))


def test_the_whole_method_on_the_town(source_town, target_town, tmp_path):
    samecar.adapt(target_town, tmp_path, source=source_town, settings=quick("cross-style"))
    semi_supervised = "Cross-style pre-training"
    assert stages_of(tmp_path) == ["Translating", "Pre-training", semi_supervised, "Adapting"]
    first, second = (
        r["target_classes"] for r in rounds_of(tmp_path) if r["stage"] == semi_supervised
    )
    assert first == 16 * 9
    assert 4 <= second < first
    assert "kept their colour" in (tmp_path / "report.html").read_text()


def test_a_translation_is_data_with_the_sources_labels(translation, source_town, small_model):
    ours, theirs = samecar.read(translation), samecar.read(source_town)
    assert sorted(zip(ours.vehicle, ours.camera, strict=True)) == sorted(
        zip(theirs.vehicle, theirs.camera, strict=True)
    )
    assert (translation / "sheet.jpg").is_file()
    model = samecar.load(small_model)
    rows = np.arange(0, len(ours), 12)
    nearest = (model.embed(ours.take(rows).files) @ model.embed(theirs.files).T).argmax(1)
    assert (theirs.vehicle[nearest] == ours.vehicle[rows]).mean() > 0.6


@pytest.mark.parametrize(
    ("baseline", "stages"),
    [
        ({"pretrain_on": "translated", "tune_on": "translated"}, ["Pre-training", "Adapting"]),
        ({"pretrain_on": "source", "training.rounds": 0}, ["Pre-training"]),
        (
            {"translated_labels": "predicted", "training.rounds": 0},
            ["Pre-training", "Cross-style pre-training"],
        ),
    ],
)
def test_baselines_reuse_a_finished_translation(
    samecar_cli, translation, source_town, target_town, tmp_path, baseline, stages
):
    options = as_options(quick("cross-style") | baseline | {"translation": str(translation)})
    result = samecar_cli("adapt", target_town, "--source", source_town, "--out", tmp_path, *options)
    assert result.returncode == 0, result.stderr
    assert stages_of(tmp_path) == stages


def test_a_translation_of_another_source_is_refused(translation, target_town, tmp_path):
    settings = quick("cross-style") | {"translation": translation}
    with pytest.raises(InputError, match="a translation of other images"):
        samecar.adapt(target_town, tmp_path, source=target_town, settings=settings)


def test_a_source_with_a_folder_for_each_vehicle_keeps_its_labels(
    samecar_cli, target_town, tmp_path
):
    for number, shot in enumerate(make_shots(3)):
        (folder := tmp_path / f"source/van-{shot.vehicle}").mkdir(parents=True, exist_ok=True)
        shot.image.save(folder / f"{number}.png")
    options = as_options(STYLE | {"network.size": 32})
    samecar_cli("stylize", tmp_path / "source", target_town, "--out", tmp_path / "out", *options)
    assert set(samecar.read(tmp_path / "out").vehicle) == {"van-1", "van-2", "van-3"}


def test_the_control_without_translation_trains_no_translator(source_town, target_town, tmp_path):
    settings = quick("cross-style") | {"translate": False, "training.rounds": 0}
    samecar.adapt(target_town, tmp_path, source=source_town, settings=settings)
    assert stages_of(tmp_path) == ["Pre-training", "Cross-style pre-training"]


def test_the_paper_preset_warms_up_over_its_first_epoch(make_job):
    plan = resolve(CrossStyleSettings, CrossStyle.presets["paper"]).training
    job = make_job("cross-style")
    method = CrossStyle(job, job.target, plan)
    rates = [plan.rate * method.rate(epoch / plan.rounds) for epoch in (0, 0.5, 1, 9)]
    assert rates == pytest.approx([0.0005, 0.02525, 0.05, 0.05])
