"""The commands of docs/papers.md, on miniatures of the benchmarks."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from samecar.studies.study import BUILT_IN, Study
from tests import miniatures
from tests.quick import as_options
from tests.studies.support import TINY, TINY_STYLE, rows_of

PAGE = (Path(__file__).parents[2] / "docs/papers.md").read_text(encoding="utf-8")
COMMANDS = [shlex.split(line) for line in re.findall(r"^samecar (.*)", PAGE, re.MULTILINE)]
STUDIES = [command for command in COMMANDS if command[0] == "ablate"]


@pytest.fixture(scope="module")
def benchmarks(tmp_path_factory):
    root = tmp_path_factory.mktemp("benchmarks")
    shots = miniatures.make_shots(vehicles=12)
    miniatures.veri(root / "VeRi", shots)
    lists = miniatures.vehicleid(root / "VehicleID", shots) / "train_test_split"
    shutil.copy(lists / "test_list_1600.txt", lists / "test_list_2400.txt")
    lists = miniatures.veri_wild(root / "VERI-Wild", shots) / "train_test_split"
    for ending in ("", "_query"):
        shutil.copy(lists / f"test_5000{ending}.txt", lists / f"test_10000{ending}.txt")
    return root


@pytest.fixture
def run(benchmarks, samecar_cli, monkeypatch):
    monkeypatch.chdir(benchmarks)

    def in_miniature(command, *more):
        settings = TINY | {"network.backbone": "timm/resnet18.tv_in1k", "clustering.k1": 6}
        translates = any(word.startswith(("cross-style", "methods")) for word in command)
        result = samecar_cli(
            *command, *more, *as_options(settings | TINY_STYLE if translates else settings)
        )
        assert result.returncode == 0, result.stderr
        return benchmarks / command[-1]

    return in_miniature


def test_the_page_and_the_help_have_every_study(samecar_cli):
    assert {command[1] for command in STUDIES} == set(BUILT_IN) - {
        "auto-parts",
        "dual-view-controls",
        "cross-style-controls",
    }
    listed = "".join(samecar_cli("ablate", "--help").stdout.split())
    assert all(name in listed for name in BUILT_IN)


@pytest.mark.parametrize("command", STUDIES, ids=lambda command: command[-1])
def test_a_table(run, command):
    names = [row.name for row in Study.read(command[1]).rows]
    # Every row runs on VeRi's layout, and the whole method on the others.
    names = names if command[2] == "VeRi" else names[-1:]
    lines = rows_of(run(command, *(f"--row={name}" for name in names)) / "table.csv")
    assert [line["cause"] for line in lines if line["status"] != "done"] == []
    assert set(names) <= {line["row"] for line in lines}
    assert len({line["split"] for line in lines}) == max(1, command.count("--split"))
    assert all(float(line["mAP"]) > 50 for line in lines)
    runs = rows_of(Path(command[-1], "seeds.csv"))
    assert len({line["run"] for line in runs}) == len({line["row"] for line in lines})


@pytest.mark.parametrize("command", [c for c in COMMANDS if c[0] == "adapt"], ids=lambda c: c[-1])
def test_the_figures(run, command):
    own = "Detected parts" if "dual-view" in command else "Translation"
    assert own in (run(command) / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [c for c in COMMANDS if c[0] == "inspect"], ids=str)
def test_the_counts(benchmarks, samecar_cli, command):
    assert '"vehicles": 12' in samecar_cli("inspect", benchmarks / command[1], "--json").stdout
