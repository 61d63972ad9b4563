"""Every later release must open these samples whole. Never make them again."""

import json
import shutil
from pathlib import Path

import pytest

import samecar
from tests.formats.samples import image, write_crops
from tests.quick import rounds_of

HERE = Path(__file__).parent


def test_a_model_of_format_1_gives_the_embeddings_that_it_always_has():
    model = samecar.load(HERE / "model-1")
    expected = [-0.211, 0.202, -0.823, 0.486, 0.024, 0.0, 0.001, 0.001]
    assert model.embed(image(1, 2))[0] == pytest.approx(expected, abs=0.02)
    assert model.fingerprint == "359bbc2f110c9a43"
    assert len(model.card.calibration["thresholds"]) == 25


def test_an_unfinished_run_of_format_1_resumes(tmp_path):
    run = shutil.copytree(HERE / "run-1", tmp_path / "run")
    settings, first = json.loads((run / "run.json").read_text())["settings"], rounds_of(run)
    samecar.adapt(write_crops(tmp_path / "crops"), run, start=HERE / "model-1", settings=settings)
    assert rounds_of(run)[:-1] == first
    assert (run / "report.html").is_file()


def test_a_newer_run_asks_for_an_upgrade(tmp_path):
    run = shutil.copytree(HERE / "run-1", tmp_path / "run")
    (run / "run.json").write_text('{"format": 2}')
    with pytest.raises(samecar.InputError, match=r"has format 2.*Upgrade samecar"):
        samecar.adapt(write_crops(tmp_path / "crops"), run, start=HERE / "model-1")
