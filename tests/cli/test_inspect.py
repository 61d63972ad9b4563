import json
import subprocess
import sys

from tests import miniatures


def test_a_benchmarks_images_are_counted_once(samecar_cli, tmp_path):
    result = samecar_cli("inspect", miniatures.vehicleid(tmp_path), "--json")
    assert json.loads(result.stdout) == {
        "images": 36,
        "vehicles": 6,
        "cameras": None,
        "tracks": None,
        "splits": {"train": 18, "test_800": 12, "test_1600": 18},
        "skipped": [],
    }


def test_bad_files_are_named_in_both_forms(samecar_cli, tmp_path):
    miniatures.save_pictures(tmp_path, "c1/[red]a.jpg", "c1/b.jpg", "c2/c.jpg")
    (tmp_path / "c1/[red]a.jpg").write_bytes((tmp_path / "c1/b.jpg").read_bytes()[:-9])
    found = json.loads(samecar_cli("inspect", tmp_path, "--json").stdout)
    assert (found["images"], found["cameras"]) == (2, 2)
    assert found["skipped"] == [{"path": "c1/[red]a.jpg", "reason": "cut off or damaged"}]
    text = samecar_cli("inspect", tmp_path).stdout
    assert "Cameras   2 (c1, c2)" in text
    assert "Skipped   1 cut off or damaged: c1/[red]a.jpg" in text


def test_a_folder_with_nothing_readable_is_bad_input(samecar_cli, tmp_path):
    (tmp_path / "a.jpg").touch()
    result = samecar_cli("inspect", tmp_path, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "1 empty: a.jpg" in result.stderr


def test_real_names_give_labels_only_with_a_pattern(samecar_cli, hcmc):
    for options, counts in {
        (): [None, None],
        ("--pattern", "{vehicle}_{camera}.jpg"): [507, 2],
    }.items():
        found = json.loads(samecar_cli("inspect", hcmc, "--json", *options).stdout)
        assert [found["images"], found["vehicles"], found["cameras"]] == [1014, *counts]


def test_nothing_heavy_is_imported(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "samecar", "inspect"]
    result = subprocess.run([*command, miniatures.veri(tmp_path)], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Layout    as VeRi-776" in result.stdout
    assert "numpy" in imported
    assert not imported & {"torch", "numba", "sklearn", "scipy", "matplotlib", "av", "lancedb"}
