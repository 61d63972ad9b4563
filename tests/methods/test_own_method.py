from pathlib import Path

from tests.quick import QUICK, as_options, rounds_of


def test_the_example_runs_from_its_folder(samecar_cli, target_town, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples")
    options = as_options(QUICK | {"spread": 5})
    result = samecar_cli(
        "adapt", target_town, "--out", tmp_path, "--method=spread:Spread", *options
    )
    assert result.returncode == 0, result.stderr
    assert all(line["spread_loss"] > 0 for line in rounds_of(tmp_path))
    assert "spread:Spread" in (tmp_path / "report.html").read_text()
