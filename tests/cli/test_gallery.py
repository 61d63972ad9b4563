import csv
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from samecar.workflows import search
from tests.gallery.support import photo, save

ROWS = [
    (1, "north", "007", "2025-03-14T08:00:00Z"),
    (2, "north", "=1+1", "2025-03-14T08:00:30Z"),
    (1, "south", "7", "2025-03-14T08:01:00Z"),
]


@pytest.fixture
def run(samecar_cli, small_model, tmp_path, monkeypatch):
    """Runs commands on a gallery of ROWS."""
    monkeypatch.chdir(tmp_path)
    lines = ["path,camera,track,time"]
    for shot, (vehicle, *facts) in enumerate(ROWS):
        save(tmp_path / f"{shot}.png", photo(vehicle, shot, noise=2))
        lines.append(",".join([f"{shot}.png", *facts]))
    (tmp_path / "crops.csv").write_text("\n".join(lines))

    def run(*arguments, status=0):
        done = samecar_cli(*arguments, "--gallery", "gallery")
        assert done.returncode == status, done.stderr
        return done.stdout or done.stderr

    assert "Added 3 crops" in run("index", small_model, "crops.csv")
    return run


def test_index_search_calibrate_and_remove(run, small_model, tmp_path):
    assert "Added 0 crops; 3 were there" in run("index", small_model, "crops.csv")
    [hit] = json.loads(
        run("search", "0.png", "--camera", "north", "--in-camera", "south", "--json")
    )
    assert (hit["path"], hit["track"], hit["time"]) == (str(tmp_path / "2.png"), *ROWS[2][2:])
    assert (hit["match"], hit["vehicle"], hit["probability"] >= 0.5) == (True, 1, True)
    assert "itself" in run("search", "0.png", "--camera", "north", "--time", ROWS[0][3])
    assert "Its cameras are north, south" in run("search", "0.png", "--in-camera", "s", status=2)

    (tmp_path / "pairs.csv").write_text(f"Query;Crop;Same\n0.png;{hit['id']};Yes\n0.png;1.png;no")
    assert "1 confirmed and 1 rejected" in run("calibrate", "--pairs", "pairs.csv")
    assert "Say which crops" in run("remove", status=2)
    assert "has no camera 'North'" in run("remove", "--camera", "North", status=2)
    assert "Removed 2 crops" in run("remove", "--camera", "north", "--older-than", "30d")
    assert "No match: there are no crops" in run("search", "0.png", "--before", "2025-01-01")


def test_link_writes_a_row_a_track(run, tmp_path):
    def link(*options):
        run("link", "--out", "out.csv", "--min-similarity", 0.99, *options)
        return list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))

    header, *rows = link()
    assert header == ["vehicle", "camera", "track", "start", "end", "similarity"]
    assert [row[:4] for row in rows] == [
        ["1", *ROWS[0][1:]],
        ["1", *ROWS[2][1:]],
        ["2", "north", "'=1+1", ROWS[1][3]],
    ]
    (tmp_path / "routes.csv").write_text("from,to,min_seconds,max_seconds\nnorth,south,0,59")
    assert [row[0] for row in link("--routes", "routes.csv")[1:]] == ["1", "2", "3"]
    assert "is an input" in run("link", "--out", "routes.csv", "--routes", "routes.csv", status=2)


def test_link_reports_its_estimates_and_a_camera_that_fits_no_route(run, tmp_path):
    link = ["link", "--out", "gallery/out.csv", "--min-similarity", 0.99]
    found = json.loads(run(*link, "--json", "--after", ROWS[1][3]))
    assert (found["tracks"], found["clock_faults"]) == (2, {})
    assert all(0 <= found[name] <= 100 for name in ("legs_right", "legs_found"))
    (tmp_path / "routes.csv").write_text("from,to,min_seconds,max_seconds\nnorth,south,3660,3700")
    said = run(*link, "--routes", "routes.csv")
    assert "Camera south fits no route, as if its clock were 1:00:00 behind" in said


def test_link_takes_roles_from_a_site_file(run, small_model, tmp_path):
    table = tmp_path / "crops.csv"  # Within a minute, two entries could be one broken track.
    table.write_text(table.read_text().replace("08:01:00", "08:05:00"))
    run("index", small_model, "crops.csv")

    def vehicles(north, south):
        site = f'[cameras.north]\nrole = "{north}"\n[cameras.south]\nrole = "{south}"'
        (tmp_path / "site.toml").write_text(site)
        options = ["--site", "site.toml", "--min-similarity", 0.99, "--json"]
        return json.loads(run("link", "--out", "out.csv", *options))["vehicles"]

    assert (vehicles("entry", "exit"), vehicles("entry", "entry")) == (2, 3)


def test_link_replaces_nothing_of_value(run):
    for out in ("gallery/album.sqlite", "gallery/gallery.json", "crops.csv", "0.png"):
        assert "Choose another place" in run("link", "--out", out, status=2)


def test_index_says_when_a_model_was_no_better(run, small_model, tmp_path):
    card = shutil.copytree(small_model, tmp_path / "model") / "card.json"
    assert "no better" not in run("index", "model", "crops.csv")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"made": {"verdict": "no better"}}))
    assert "no better" in run("index", "model", "crops.csv", "--device", "cpu")


def test_a_whole_frame_is_searched_by_its_vehicle(run, tmp_path, monkeypatch):
    boxes = [[100, 50, 132, 82]]

    def find(frame):
        assert frame.shape == (360, 640, 3), "a crop needs no detector"
        return SimpleNamespace(boxes=np.array(boxes, float), classes=["car"] * len(boxes))

    monkeypatch.setattr(search, "_detector", lambda device: SimpleNamespace(find=find))
    frame = np.pad(photo(2, 7, noise=2), [(50, 278), (100, 508), (0, 0)])
    save(tmp_path / "frame.png", frame)
    save(tmp_path / "crop.png", photo(2, 7, noise=2))
    expected = run("search", "crop.png", "--json")
    assert run("search", "frame.png", "--json") == expected
    boxes.append([0, 0, 20, 20])
    assert "--box 100,50,132,82" in run("search", "frame.png", status=2)
    assert run("search", "frame.png", "--box", "100,50,132,82", "--json") == expected
    assert run("search", "frame.png", "--box", "whole", "--json") != expected


def test_a_damaged_copy_of_the_model_is_noticed_and_repaired(run, small_model, tmp_path):
    weights = next(tmp_path.glob("gallery/model-*/weights.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    assert "not the one that made its vectors" in run("search", "0.png", status=2)
    run("reembed", small_model)
    assert "Matches" in run("search", "0.png")


def test_index_refuses_several_machines(samecar_cli, monkeypatch, tmp_path):
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    done = samecar_cli("index", "model", "crops", "--gallery", tmp_path / "gallery")
    assert (done.returncode, "on one machine" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
