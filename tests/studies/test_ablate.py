import json
import shutil
import sys
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest

import samecar
from samecar.data import decoding
from samecar.engine.checkpoints import Checkpoint
from samecar.methods.dual_view import DualView
from samecar.methods.method import Method
from samecar.studies import code
from samecar.studies.study import Row, Study
from tests import miniatures
from tests.quick import as_options, both_precisions, rounds_of, weights_of
from tests.studies.support import TINY, TINY_STYLE, rows_of

# The first stage is frozen, so it takes the second for training to show in the weights.
SMALL = TINY | {"network.stages": {2: 1}}


class Broken(Method):
    def losses(self, embeddings, rows):
        raise ZeroDivisionError("no | luck")


class Peeking(Method):
    def start_round(self, progress, random):
        labelled = self.job.target.decoded.crops.vehicle is not None
        return super().start_round(progress, random) | {"labelled": float(labelled)}


class Derived(DualView):
    """Its pre-training might read any setting."""


@pytest.fixture(scope="module")
def veri(tmp_path_factory):
    return miniatures.veri(tmp_path_factory.mktemp("veri"), miniatures.make_shots(vehicles=12))


@pytest.fixture
def ablate(veri, tmp_path):
    def run(*rows, data=veri, out="out", settings=TINY, **options):
        rows = [
            row if isinstance(row, Row) else Row(name=f"row {number}", settings=row)
            for number, row in enumerate(rows)
        ]
        return samecar.ablate(
            Study(rows=rows), data, test=data, out=tmp_path / out, settings=settings, **options
        ).lines

    return run


def stages(tmp_path, name):
    return len(list(tmp_path.glob(f"out/runs/stages/{name}-*")))


@pytest.mark.parametrize(
    ("method", "first", "second", "shared"),
    [
        (
            {"method": "dual-view"},
            {"meta": "off", "bins": 9, "split": 0.3, "inner_rate": 1, "clustering.k1": 9},
            {"training.rate": 0.001},
            "pre-training",
        ),
        (
            {"method": "cross-style"} | TINY_STYLE,
            {"clustering.partitions": 1, "tune_on": "translated", "training.rounds": 0},
            {},
            "cross-style-pre-training",
        ),
    ],
    ids=["dual-view", "cross-style"],
)
@both_precisions
def test_a_row_that_shares_stages_is_the_same_as_a_run_of_its_own(
    ablate,
    source_town,
    target_town,
    tmp_path,
    monkeypatch,
    precision,
    method,
    first,
    second,
    shared,
):
    monkeypatch.setenv("SAMECAR_PRECISION", precision)
    settings = SMALL | method
    _, line = ablate(first, second, data=target_town, source=source_town, settings=settings)
    assert stages(tmp_path, shared) == stages(tmp_path, "pre-training") == 1

    alone = tmp_path / "alone"
    settings |= second | {"held_out": 0}
    model = samecar.adapt(target_town, alone, source=source_town, settings=settings)
    np.testing.assert_array_equal(weights_of(line.folders[0]), weights_of(alone))
    assert line.mean("mAP") == pytest.approx(samecar.evaluate(model, target_town).mAP, abs=0.01)
    rounds = rounds_of(line.folders[0])
    assert [each["stage"] for each in rounds] == [each["stage"] for each in rounds_of(alone)]
    assert line.seconds == pytest.approx(sum(each["seconds"] for each in rounds))


def test_a_stage_is_not_shared_where_its_causes_may_differ(ablate, veri, tmp_path):
    derived = {"method": f"{__name__}:Derived"}
    rows = [{}, {"angle.weight": 0}, {"seed": 1}, derived, derived | {"bins": 9}]
    ablate(*rows, source=veri, settings=TINY | {"method": "dual-view", "training.rounds": 0})
    assert stages(tmp_path, "pre-training") == len(rows)


def test_it_resumes_and_takes_more_seeds_and_rows(ablate, target_town, tmp_path, monkeypatch):
    rows = {"method": "cluster-contrast", "training.rounds": 2}, {"training.rounds": 0}
    save, saved = Checkpoint.save, []

    def stop_after_the_first(checkpoint, *state):
        save(checkpoint, *state)
        saved.append(checkpoint)
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", stop_after_the_first)
    with pytest.raises(KeyboardInterrupt):
        ablate(rows[0], data=target_town)
    ablate(rows[0], data=target_town, seeds=2)
    lines = ablate(*rows, data=target_town, rows=["row 1"])
    assert len(saved) == 4
    assert [list(line.results) for line in lines] == [[0, 1], [0]]

    first, second = rows_of(tmp_path / "out/table.csv")
    seeds = [float(line["mAP"]) for line in rows_of(tmp_path / "out/seeds.csv")[:2]]
    assert seeds[0] != seeds[1]
    assert float(first["mAP"]) == pytest.approx(fmean(seeds), abs=0.02)
    assert float(first["mAP_std"]) == pytest.approx(stdev(seeds), abs=0.02)
    assert (second["mAP_std"], second["seconds"]) == ("", "0.00")
    assert not (tmp_path / "out/cache").exists()


def test_rows_run_side_by_side_and_the_failed_are_shown(ablate, veri, tmp_path):
    name = r"=a_b | <i> 5% $\x$"
    broken = Row(name=name, source="never", settings={"method": f"{__name__}:Broken"})
    rows = {"meta": "off"}, {}, broken, {"bins": 0}
    settings = TINY | {"method": "dual-view"}
    lines = ablate(*rows, source=veri, settings=settings, jobs=2)
    assert [line.status for line in lines] == ["done", "done", "failed", "failed"]
    assert lines[2].cause == "ZeroDivisionError: no | luck"
    assert "in losses" in (lines[2].folders[0] / "error.txt").read_text()
    assert "bins" in lines[3].cause
    assert stages(tmp_path, "pre-training") == 1
    assert rounds_of(lines[0].folders[0])[0] == rounds_of(lines[1].folders[0])[0]

    out = tmp_path / "out"
    assert rows_of(out / "table.csv")[2]["row"] == f"'{name}"
    assert r"| =a\_b \| \<i\> 5% \$\\x\$ | failed |" in (out / "table.md").read_text("utf-8")
    latex = r"=a\_b \textbar{} \textless{}i\textgreater{} 5\% \$\textbackslash{}x\$ & failed"
    assert latex in (out / "table.tex").read_text("utf-8")
    assert (out / "plot.png").stat().st_size


def test_only_a_row_with_labels_sees_them_and_only_where_there_are_any(ablate, veri, tmp_path):
    settings = TINY | {"method": f"{__name__}:Peeking"}
    rows = [Row(name="blind"), Row(name="taught", labels=True), Row(name="x", source="needed")]
    lines = ablate(*rows, settings=settings)
    assert [rounds_of(line.folders[0])[0]["labelled"] for line in lines] == [0, 1]

    unlabelled = {"pattern": "*_{camera}_*_0.jpg", "test": veri, "out": tmp_path / "out"}
    table = samecar.ablate(Study(rows=rows), veri / "image_train", settings=settings, **unlabelled)
    assert [line.row for line in table.lines] == ["blind"]


@pytest.mark.parametrize("edited", ["mine.py", "my_loss.py", "samecar/losses/memory.py"])
def test_a_row_is_trained_again_after_an_edit_to_any_of_its_code(
    ablate, tmp_path, monkeypatch, edited
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for module in ("mine", "my_loss"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setattr(code, "_PACKAGE", shutil.copytree(code._PACKAGE, tmp_path / "samecar"))
    Path("my_loss.py").write_text("WEIGHT = 1")
    lazily = "def weight():\n    from my_loss import WEIGHT\n"
    Path("mine.py").write_text(
        f"from samecar.methods import Method\nclass Mine(Method): ...\n{lazily}"
    )

    def folder():
        return ablate({"method": "mine:Mine", "training.rounds": 0})[0].folders[0]

    first = folder()
    Path("unrelated.py").touch()
    assert folder() == first
    Path(edited).write_text(Path(edited).read_text() + "\n# edited")
    assert folder() != first


def test_a_study_decodes_only_the_images_that_it_uses(ablate, target_town, monkeypatch):
    decoded, to_square = [], decoding.to_square
    monkeypatch.setattr(decoding, "to_square", lambda *a: decoded.append(1) or to_square(*a))
    ablate({"training.rounds": 0, "most_images": 20}, data=target_town)
    assert len(decoded) == 20 + 6 * 9


def test_the_documented_study_and_method_run(samecar_cli, veri, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(root / "examples")
    page = (root / "docs/studies.md").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(page.split("```toml")[1].split("```")[0], "utf-8-sig")
    options = ["--method=spread:Spread", "--minutes=0.01", *as_options(TINY | {"spread": 3})]
    options += ["--row=spread:Spread", "--row=none", "--test", veri, "--out", tmp_path / "out"]
    result = samecar_cli("ablate", tmp_path / "mine.toml", veri, *options)
    assert result.returncode == 0, result.stderr
    assert "## How strong" in result.stdout
    none, own = (Path(line["run"]) for line in rows_of(tmp_path / "out/seeds.csv"))
    assert json.loads((none / "run.json").read_text())["settings"]["minutes"] == 0.01
    assert json.loads((own / "run.json").read_text())["settings"]["spread"] == 3
    assert rounds_of(own)[0]["spread_loss"] > 0


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        ("method", [], "No study 'method'"),
        ("rows = [", [], "is not valid TOML"),
        ('rows = [{ name = "a", bins = 9 }]', [], "rows.0.bins"),
        ('rows = [{ name = "a" }, { name = "a" }]', [], "more than one is named a"),
        ("methods", ["--row=atuo"], "No row 'atuo'"),
        ("methods", ["--set=bnis=9"], "No row's method has the setting bnis"),
        ("methods", ["--set=training.rate=-1"], "training.rate"),
        ("methods", ["--method=nowhere:Mine"], "does not load"),
        ("methods", ["--seeds=0"], "1 or more"),
        ("methods", ["--split=800"], "no split '800'"),
        ("methods", ["--out=."], "is not a study"),
        ("cross-style-modules", [], "--source"),
    ],
)
def test_bad_input_is_one_message(
    samecar_cli, veri, tmp_path, monkeypatch, study, options, message
):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text(study)
    name = "mine.toml" if "=" in study else study
    result = samecar_cli("ablate", name, veri, "--test", veri, "--out=out", *options)
    assert result.returncode == 2
    assert message in result.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("out/runs/*"))
