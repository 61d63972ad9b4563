import shlex
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace as Fake

import pytest
from typer.main import get_command

from samecar.cli.app import app
from samecar.evaluation.hold_out import Validation
from samecar.report.commands import Invocation
from samecar.report.wording import summarise

RUN = Path("runs/it's mine")
OPTIONS = {"pattern": "{camera}/*.jpg", "from": "timm/resnet18", "source": None, "device": "cpu"}
INVOCATION = Invocation("adapt", Path("my crops"), RUN, OPTIONS, {"minutes": 5, "yaws": False})


def summary_of(validation, true_maps=None, invocation=INVOCATION):
    scores = [Fake(mAP=value, rank1=50, queries=100) for value in true_maps or ()]
    findings = Fake(
        validation=validation,
        monitored=Fake(before=scores[0], after=scores[1]) if scores else None,
        target=Fake(images=Fake(cameras=None, tracks=None, vehicles=None)),
        settings=Fake(held_out=0.1),
        seconds=60,
    )
    return summarise(findings, invocation, RUN / "start")


def parsed(line):
    _, name, *words = shlex.split(line)
    return get_command(app).commands[name].make_context(name, words).params


def test_a_small_gain_is_called_small_and_its_scores_differ():
    summary = summary_of(Validation("better", 20, 98.01, 98.04, 0.01))
    assert summary.headline == "The new model is slightly better."
    assert "98.04 out of 100, and the starting model 98.01" in summary.reasons[0]


@pytest.mark.parametrize(
    ("verdict", "true_maps", "words", "model"),
    [
        ("better", (40, 30), "worse", RUN / "start"),
        ("better", (40, 40.3), "about the same", RUN / "start"),
        ("no better", (30, 40), "is better", RUN),
    ],
)
def test_true_scores_overrule_the_hold_out_check(verdict, true_maps, words, model):
    summary = summary_of(Validation(verdict, 20, 80, 90, 2), true_maps)
    assert words in summary.headline
    assert parsed(summary.steps[0].commands[0])["model"] == str(model.absolute())


@pytest.mark.parametrize("verdict", ["better", "no better", "cannot tell"])
def test_every_suggested_command_is_one_that_samecar_takes(verdict):
    steps = summary_of(Validation(verdict, 20, 80, 90, 2)).steps
    index, _, last = (parsed(line) for step in steps for line in step.commands)
    assert (Path(index["data"]), index["pattern"]) == (Path.cwd() / "my crops", "{camera}/*.jpg")
    if verdict != "better":
        assert (last["minutes"], last["start"]) == (15, "timm/resnet18")
        assert list(last["assignments"]) == ["yaws=false"]
        assert Path(last["out"]) == Path.cwd() / "runs/it's mine-longer"


def test_a_caller_that_goes_on_by_itself_gets_the_verdict_and_no_advice():
    summary = summary_of(
        Validation("better", 20, 80, 90, 2), None, replace(INVOCATION, advise=False)
    )
    assert list(summary.lines()) == [summary.headline, *summary.reasons]
