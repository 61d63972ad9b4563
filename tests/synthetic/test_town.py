from collections import defaultdict

import numpy as np
import pytest

from samecar.data.read import read
from samecar.data.tables import read_table
from samecar.synthetic import render_town
from samecar.synthetic.cameras import View, draw_cameras
from samecar.synthetic.photograph import photograph
from samecar.synthetic.raster import rasterise
from samecar.synthetic.vehicles import draw_fleet


def render(folder, **changes):
    options = {"style": "target", "vehicles": 5, "images_per_vehicle": 6, "cameras": 3, "seed": 0}
    return render_town(folder, **options | changes)


def contents(table):
    return [file.read_bytes() for file in (table, *read(table).files)]


def test_the_seed_and_the_style_decide_everything(tmp_path):
    first = contents(render(tmp_path / "a", vehicles=2))
    assert contents(render(tmp_path / "b", vehicles=2)) == first
    assert not set(contents(render(tmp_path / "c", vehicles=2, seed=1))) & set(first)
    assert not set(contents(render(tmp_path / "d", vehicles=2, style="varied"))) & set(first)


def test_the_labels_make_a_fair_task(tmp_path):
    columns = ["vehicle", "camera", "track", "split"]
    table = read_table(render(tmp_path, held_out=2), columns)
    cameras, tracks, splits = defaultdict(set), defaultdict(set), defaultdict(set)
    for row in table.rows():
        cameras[row["vehicle"]].add(row["camera"])
        tracks[row["track"]].add((row["vehicle"], row["camera"]))
        splits[row["split"]].add(row["vehicle"])
    assert len(table) == 30
    assert [len(each) for each in cameras.values()] == [2] * 5
    assert {len(each) for each in tracks.values()} == {1}
    assert (len(splits["test"]), len(splits["train"])) == (2, 3)
    assert table.columns["vehicle"] != sorted(table.columns["vehicle"])


@pytest.fixture
def camera():
    return draw_cameras(1, "source", np.random.default_rng(0))[0]._replace(pitch=15, roll=0)


@pytest.mark.parametrize(("yaw", "nearest"), [(0, 0), (90, 1), (180, 2), (270, 3)])
def test_yaw_goes_from_the_front_round_by_the_left(camera, yaw, nearest):
    front_left_rear_right = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    columns, _, nearness = View(camera, yaw).project(front_left_rear_right).T
    assert nearness.argmax() == nearest
    # Someone who faces a vehicle has its left side on their right.
    assert columns.argmax() == (nearest + 1) % 4


def test_the_boxes_of_a_front_view_are_where_a_cars_parts_are(camera):
    random = np.random.default_rng(3)
    for vehicle in draw_fleet(4, random, per_model=1):
        names, boxes = zip(*photograph(vehicle, camera, 0, random).parts, strict=True)
        assert names == ("window", "mirror", "mirror", "light", "light")
        x, y = (np.array(boxes)[:, :2] + np.array(boxes)[:, 2:]).T / 2
        assert x[2] < x[4] < x[0] < x[3] < x[1]
        assert y[:3].max() < y[3:].min()


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_nearer_face_hides_the_further(order):
    square = np.array([(0, 0), (4, 0), (4, 4), (0, 4)])
    screen = np.array([np.c_[square, [0.1] * 4], np.c_[square + 2, [0.2] * 4]])
    seen, _ = rasterise(screen[order], np.zeros((2, 4, 6)), np.array([5, 7])[order], 7, 6)
    expected = np.full((6, 7), -1)
    expected[:4, :4], expected[2:, 2:6] = 5, 7
    np.testing.assert_array_equal(seen, expected)
