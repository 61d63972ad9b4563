import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from samecar.synthetic import render_town
from samecar.viewpoint.detector import Detector

QUICK = ["--set", "rounds=1", "--set", "batch=8", "--set"]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    render_town(folder, style="source", vehicles=6, images_per_vehicle=2, cameras=4, seed=1)
    return folder


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_readable_image_gets_its_own_row(samecar_cli, town, tmp_path):
    crops = shutil.copytree(town / "images", tmp_path / "crops")
    (crops / "empty.jpg").touch()
    result = samecar_cli("viewpoints", crops, "--out", tmp_path / "views.csv")
    assert result.returncode == 0
    found, true = rows(tmp_path / "views.csv"), rows(town / "town.csv")
    assert list(found[0]) == ["path", "angle", "orientation", "yaw", "view"]
    assert [f"images/{row['path']}" for row in found] == [row["path"] for row in true]
    errors = [float(a["yaw"]) - float(b["yaw"]) for a, b in zip(found, true, strict=True)]
    assert np.median(np.cos(np.radians(errors))) > 0.95
    with Image.open(tmp_path / "views-sheet.jpg") as sheet:
        assert sheet.height > 300


def test_the_angle_of_given_boxes_is_in_the_crops_own_pixels(samecar_cli, tmp_path):
    for name in ("wide", "unlisted"):
        Image.new("RGB", (200, 100), "grey").save(tmp_path / f"{name}.png")
    middles = "0 0.5 0.3", "1 0.2 0.5", "1 1 0.5", "2 0.2 0.8", "2 0.8 0.8"
    (tmp_path / "wide.txt").write_text("".join(f"{each} 0 0\n" for each in middles))
    out = tmp_path / "views.csv"
    samecar_cli("viewpoints", tmp_path, "--boxes", tmp_path, "--bins", 6, "--out", out)
    found = {row["path"]: (float(row["angle"]), row["orientation"]) for row in rows(out)}
    assert found == {"wide.png": (45, "2"), "unlisted.png": (181, "7")}


def test_bad_input_is_one_message_and_nothing_is_written(samecar_cli, town, tmp_path):
    (tmp_path / "boxes.txt").write_text("gone.jpg 0 0.5 0.5 0.1 0.1")
    out, before = ["--out", tmp_path / "views.csv"], (town / "town.csv").read_bytes()
    for arguments, message in [
        (["--out", tmp_path / "views.txt"], "ends in .csv"),
        (["--out", town / "town.csv"], "is an input of this command"),
        ([*out, "--boxes", tmp_path / "boxes.txt"], "gone.jpg"),
        ([*out, "--detector", town], "is not a part detector"),
    ]:
        result = samecar_cli("viewpoints", town / "town.csv", *arguments)
        assert result.returncode == 2
        assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["boxes.txt"]
    assert (town / "town.csv").read_bytes() == before


@pytest.fixture
def yolo(town, tmp_path):
    """Labels that put the window at the foot of each image, where no real one is."""
    shutil.copytree(town / "images", tmp_path / "images")
    (tmp_path / "labels").mkdir()
    for image in (town / "images").iterdir():
        (tmp_path / "labels" / f"{image.stem}.txt").write_text("0 0.5 0.85 0.3 0.2\n")
    return tmp_path / "labels"


def test_tuning_learns_the_users_boxes_and_keeps_the_yaw(samecar_cli, town, yolo, tmp_path):
    out = tmp_path / "mine"
    command = "train-detector", yolo, "--out", out, *QUICK, "steps=30", "--set", "rate=0.001"
    assert samecar_cli(*command).returncode == 0
    files = sorted((town / "images").iterdir())
    pixels = np.stack([Image.open(file).resize((96, 96)) for file in files])
    shipped, mine = Detector.load(), Detector.load(out)
    (old_boxes, old_yaws), (boxes, yaws) = shipped.detect(pixels), mine.detect(pixels)
    assert np.nanmedian(old_boxes[:, 0, 1]) < 0.5 < np.nanmedian(boxes[:, 0, 1])
    assert np.median(np.cos(np.radians(yaws - old_yaws))) > 0.9
    assert mine.card.learned_from[:-1] == shipped.card.learned_from
    assert mine.card.learned_from[-1].images == 12
    assert mine.card.commands[-1].endswith("--set steps=30 --set batch=8 --set rate=0.001")

    (yolo / "000000.txt").write_text("1 0.5 0.5 0.1 0.1\n")
    assert "its data differs" in samecar_cli(*command).stderr


def test_training_from_imagenet_needs_yaws(samecar_cli, town, yolo, tmp_path):
    options = "--out", tmp_path / "new", "--from", "imagenet", *QUICK, "steps=1"
    assert "every image's yaw" in samecar_cli("train-detector", yolo, *options).stderr
    assert samecar_cli("train-detector", town / "boxes.json", *options).returncode == 0
    card = json.loads((tmp_path / "new/detector.json").read_text())
    assert [source["images"] for source in card["learned_from"]] == [12]
