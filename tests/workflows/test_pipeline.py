import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import samecar
from samecar.data.subset import Subset
from samecar.engine import budget
from samecar.engine.devices import Devices
from samecar.methods.auto import Auto
from samecar.synthetic import render_town
from samecar.workflows import adapt
from tests.formats.samples import write_crops
from tests.quick import both_precisions, quick, rounds_of

STORED = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    """Enough vehicles for a hold-out set."""
    folder = tmp_path_factory.mktemp("crops")
    return render_town(folder, style="source", vehicles=40, images_per_vehicle=6, cameras=3, seed=0)


@pytest.fixture
def findings(monkeypatch):
    """What each run would have reported."""
    found = []

    def keep(findings, invocation):
        found.append(findings)
        findings.model.save(invocation.out / "model")

    monkeypatch.setattr(adapt, "write_results", keep)
    return found


def test_training_never_reads_a_held_out_image(crops, tmp_path, monkeypatch, findings):
    read, pixels, train = set(), Subset.pixels, Auto.adapt.__func__

    def spy(images, rows):
        read.update(images.rows[rows].tolist())
        return pixels(images, rows)

    def watched(cls, job):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Subset, "pixels", spy)
            train(cls, job)

    monkeypatch.setattr(Auto, "adapt", classmethod(watched))
    samecar.adapt(crops, tmp_path, settings=quick() | {"held_out": 0.5})
    held_out = findings[0].hold_out.mask
    assert held_out.sum() >= 16
    assert read == set(np.flatnonzero(~held_out).tolist())


def test_the_refit_changes_only_the_whitening_and_never_the_verdict(crops, tmp_path, findings):
    for refit in (False, True):
        samecar.adapt(
            crops, tmp_path / str(refit), settings=quick() | {"held_out": 0.5, "refit": refit}
        )
    without, with_refit = findings
    assert with_refit.validation == without.validation
    assert without.validation.groups
    old, new = (each.model.network.state_dict() for each in findings)
    changed = {name for name in old if not old[name].equal(new[name])}
    assert changed == {"projection.weight", "projection.bias"}


@both_precisions
@pytest.mark.parametrize("refit", [False, True])
def test_the_final_weights_embed_each_crop_once_and_as_the_saved_model_does(
    crops, tmp_path, monkeypatch, findings, precision, refit
):
    monkeypatch.setenv("SAMECAR_PRECISION", precision)
    counts, embed = [], Devices.embed

    def counted(devices, network, images, **options):
        counts.append(len(images))
        return embed(devices, network, images, **options)

    monkeypatch.setattr(Devices, "embed", counted)
    model = samecar.adapt(crops, tmp_path, settings=quick() | {"held_out": 0.5, "refit": refit})
    held_out, target = findings[0].hold_out.mask.sum(), findings[0].target
    assert counts == [240, *3 * [240 - held_out], held_out]
    saved = model.embed(target.images.decoded.crops.files)
    # The report shows the model that had not yet seen the hold-out set.
    assert ((saved * target.after).sum(1).min() > 0.99) != refit


def test_a_budget_is_kept_on_a_fake_clock(crops, source_town, tmp_path, monkeypatch, findings):
    now = [0.0]

    def taking(seconds, owner, name):
        action = getattr(owner, name)

        def timed(*arguments, **options):
            now[0] += seconds(*arguments)
            return action(*arguments, **options)

        monkeypatch.setattr(owner, name, timed)

    monkeypatch.setattr(budget, "perf_counter", lambda: now[0])
    taking(lambda *_: 20, Auto, "step")
    taking(lambda devices, network, images: len(images) / 10, Devices, "embed")
    settings = quick() | {"training.steps": 50, "pretraining.steps": 50}
    samecar.adapt(crops, tmp_path, source=source_town, minutes=10, settings=settings)
    assert 0.85 * 600 < now[0] <= 600
    spent = {"Pre-training": 0, "Adapting": 0}
    for line in rounds_of(tmp_path):
        spent[line["stage"]] += line["seconds"]
    assert spent["Pre-training"] == pytest.approx(0.3 * 600, abs=40)


class TwoStages(Auto):
    """Written against the first release, whose stages return nothing."""

    @classmethod
    def adapt(cls, job):
        job.train("Warming up", cls(job, job.target, job.settings.training))
        still = job.settings.training.model_copy(update={"rate": 1e-30})
        job.train("Adapting", cls(job, job.target, still))


def test_a_users_stages_build_on_one_another(crops, tmp_path, findings):
    samecar.adapt(crops, tmp_path, settings=quick(f"{__name__}:TwoStages"))
    start, model = (
        m.network.backbone.layer2[0].conv1 for m in (findings[0].start, findings[0].model)
    )
    assert (model.weight - start.weight).abs().max() > 1e-6


def test_a_run_does_not_go_on_with_other_times(crops, tmp_path, findings):
    def adapt_at(hour):
        lines = [f"{file},2025-03-14 {hour}:00:00" for file in samecar.read(crops).files[:20]]
        (tmp_path / "crops.csv").write_text("\n".join(["path,time", *lines]))
        settings = quick() | {"training.rounds": 0}
        samecar.adapt(tmp_path / "crops.csv", tmp_path / "run", settings=settings)

    adapt_at(10)
    adapt_at(10)
    with pytest.raises(samecar.InputError, match="its time column differs"):
        adapt_at(11)


def test_a_released_run_keeps_its_own_settings_where_the_preset_has_changed(tmp_path, findings):
    run, crops = shutil.copytree(STORED / "run-1", tmp_path / "run"), write_crops(tmp_path / "in")
    with pytest.raises(samecar.InputError, match="seed was 0, and is now 1"):
        samecar.adapt(crops, run, start=STORED / "model-1", preset="cpu", seed=1)
    samecar.adapt(crops, run, start=STORED / "model-1", preset="cpu")
    stored = json.loads((run / "run.json").read_text())["settings"]
    assert findings[0].settings.camera_loss == stored["camera_loss"] == 0.5
    assert [line["steps"] for line in rounds_of(run)] == [2, 2]


def test_a_device_that_is_not_there_is_named(samecar_cli, crops, tmp_path):
    result = samecar_cli("adapt", crops, "--out", tmp_path / "run", "--device", "cuda:99")
    assert result.returncode == 2
    assert "no device 'cuda:99'" in result.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("command", ["adapt", "train", "stylize", "ablate"])
def test_no_command_writes_inside_a_runs_own_folders(samecar_cli, crops, tmp_path, command):
    out = shutil.copytree(STORED / "run-1", tmp_path / "run") / "checkpoints/new"
    given = {"stylize": [crops, crops], "ablate": ["methods", crops, "--test", crops]}
    result = samecar_cli(command, *given.get(command, [crops]), "--out", out)
    assert result.returncode == 2
    assert "belongs to the run" in result.stderr
    assert not out.exists()
