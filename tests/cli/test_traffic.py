import csv

import pytest

from samecar.gallery import Gallery
from samecar.workflows.traffic import measure
from tests.gallery.support import Blocks, passes, store, traffic


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def car_park(tmp_path):
    gallery = Gallery(tmp_path / "gallery", Blocks())
    for vehicle in range(12):
        passes(gallery, vehicle, "=in", 100 * vehicle, f"in{vehicle}")
        if vehicle < 10:
            passes(gallery, vehicle, "out", 2000 + 700 * (7 * vehicle % 10), f"out{vehicle}")
    (tmp_path / "site.toml").write_text(
        'time_zone = "Asia/Kolkata"\n[cameras."=in"]\nrole = "entry"\n[cameras.out]\nrole = "exit"'
    )
    return ["traffic", "--gallery", gallery.folder, "--out", tmp_path / "out"]


def test_traffic_straight_after_index(samecar_cli, tmp_path):
    crops, embeddings, vehicle = traffic(vehicles=80)
    gallery = Gallery(tmp_path / "gallery", Blocks())
    store(gallery, crops, embeddings)
    done = samecar_cli("traffic", "--gallery", gallery.folder, "--out", tmp_path / "out")
    assert done.returncode == 0
    assert f"{len(crops)} passages at 6 cameras" in done.stderr
    links = rows(tmp_path / "out/links.csv")
    true_legs = len(crops) - len(set(vehicle))
    assert sum(int(row["count"]) for row in links) == pytest.approx(true_legs, rel=0.1)
    assert sum(int(row["count"]) for row in rows(tmp_path / "out/counts.csv")) == len(crops)
    assert {"traffic.html", "od.xml", "od.csv", "stays.csv"} < {
        path.name for path in (tmp_path / "out").iterdir()
    }
    for leg in gallery.random_legs(5):
        gallery.judge_leg(leg.first.id, leg.second.id, True, sampled=True)
    assert measure(gallery).judged == (5, 5)


def test_roles_give_stays_in_local_time(samecar_cli, car_park, tmp_path):
    out, site = tmp_path / "out", tmp_path / "site.toml"
    assert samecar_cli(*car_park, "--site", site, "--interval", "1h").returncode == 0
    stays = rows(out / "stays.csv")
    assert [(row["entry_track"], row["exit_track"]) for row in stays] == [
        (f"in{n}", f"out{n}" if n < 10 else "") for n in range(12)
    ]
    assert (stays[0]["entry_camera"], float(stays[0]["stay_seconds"])) == ("'=in", 2000)
    assert len(rows(out / "inside.csv")) == 2
    assert rows(out / "occupancy.csv")[0]["interval_start"] == "2025-06-15T20:00:00+05:30"

    site.write_text("[cameras.out]")
    assert samecar_cli(*car_park, "--site", site).returncode == 0
    assert not (out / "inside.csv").exists()


def test_mistakes_are_refused_before_anything_is_written(samecar_cli, car_park, tmp_path):
    (tmp_path / "typo.toml").write_text('[cameras.Out]\nrole = "exit"')
    for arguments, message in [
        (["--site", tmp_path / "typo.toml"], "names Out, which the gallery does not have"),
        (["--interval", "15"], "Write it like"),
        (["--interval", "0min"], "one or more"),
        (["--time-zone", "CET"], "--time-zone CET is not a time zone"),
        (["--after", "2030-01-01"], "there are none here"),
    ]:
        done = samecar_cli(*car_park, *arguments)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "out").exists()

    (tmp_path / "out").mkdir()
    (tmp_path / "out/counts.csv").write_text("mine")
    assert "did not write" in samecar_cli(*car_park).stderr
    assert (tmp_path / "out/counts.csv").read_text() == "mine"
