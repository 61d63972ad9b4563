import random

import pytest

from samecar.data.read import read
from samecar.data.times import format_time
from samecar.errors import InputError
from tests.miniatures import save_pictures


@pytest.mark.parametrize(
    ("pattern", "name", "labels"),
    [
        ("{vehicle}_{camera}.jpg", "car_0001_cam1.jpg", {"vehicle": "car_0001", "camera": "cam1"}),
        ("{vehicle}_{camera}", "car_1_gate.png", {"vehicle": "car_1", "camera": "gate"}),
        ("{vehicle}_{camera}.jpg", "12_cam_3.JPEG", {"vehicle": "12", "camera": "cam_3"}),
        ("{vehicle}_{camera}_*.jpg", "5_gate_750_0.jpg", {"vehicle": "5", "camera": "gate"}),
        ("{vehicle}_{camera}_*.jpg", "car_5_c2_0.jpg", {"vehicle": "car_5", "camera": "c2"}),
        (r".\{camera}\{track}\*.*", "Süd (2)/7/a.png", {"camera": "Süd (2)", "track": "7"}),
        ("**/{camera}/{camera}-??.jpg", "a/b/n-1/n-1-07.jpg", {"camera": "n-1"}),
        ("{split}/{recording}/**", "Training/mon/x/y.jpg", {"split": "train", "recording": "mon"}),
        ("[a]+{time}.jpg", "[a]+20250314_153000.jpg", {"time": 1741966200}),
    ],
)
def test_fields_are_taken_from_the_path(tmp_path, pattern, name, labels):
    crops = read(save_pictures(tmp_path, name), pattern)
    assert {field: getattr(crops, field)[0] for field in labels} == labels


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("{camera}/{time}.jpg", "gate_b/20250314_083002-07.jpg"),
        ("{camera}/{time}.jpg", "gate_b/2025-03-14/08-30-02.jpg"),
        ("{camera}/{time}.jpg", "gate_b/2025/03/14/083002_1.jpg"),
        ("{camera}/{time}.jpg", "gate_b/IMG_20250314_083002 (2).jpg"),
        ("**/{camera}/{time}.*", "2025/gate_b/2025-03-14/08/30/02.jpg"),
        ("{camera}_{time}.jpg", "gate_b_2025_03_14_08_30_02.jpg"),
        ("{time}_{camera}.jpg", "20250314_083002_gate_b.jpg"),
        ("{camera}/{time}-*.jpg", "gate_b/20250314_083002-0100.jpg"),
        ("{date}/{camera}/{time}.jpg", "14.03.2025/gate_b/083002-07.jpg"),
        ("{camera}/{date}/{time}.jpg", "gate_b/2025/03/14/08h30m02s.jpg"),
        (
            "{year}/{day}.{month}/{camera}/{hour}/{minute}m{second}.jpg",
            "2025/14.3/gate_b/8/30m2.jpg",
        ),
    ],
)
def test_a_time_is_read_however_a_recorder_spreads_it(tmp_path, pattern, name):
    crops = read(save_pictures(tmp_path, name), pattern)
    assert (crops.camera[0], format_time(crops.time[0])) == ("gate_b", "2025-03-14T08:30:02Z")


def test_any_labels_written_into_a_layout_come_back(tmp_path):
    draw = random.Random(0)
    labels = [
        ["x" + "".join(draw.choices("é07_-.(+", k=4)) + " x" for _ in "vc"] for _ in range(40)
    ]
    save_pictures(tmp_path, "stray.jpg", *(f"{camera}/{vehicle}.jpg" for vehicle, camera in labels))
    crops = read(tmp_path, "{camera}/{vehicle}.jpg")
    assert sorted(map(list, zip(crops.vehicle, crops.camera, strict=True))) == sorted(labels)
    assert crops.skipped == (("stray.jpg", "not fitting the pattern"),)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{camera}/*.jpg", "no image fits.*The first is 'a.jpg'"),
        ("{cam}.jpg", "has '{cam}'. It may use {vehicle}"),
        ("{camera.jpg", "It may use"),
        ("{time}.jpg", r"a\.jpg: 'a' is not a date"),
    ],
)
def test_a_wrong_pattern_is_explained(tmp_path, pattern, message):
    with pytest.raises(InputError, match=message):
        read(save_pictures(tmp_path, "a.jpg"), pattern)


@pytest.mark.parametrize(
    ("name", "vague", "exact"),
    [
        ("2503140830.jpg", "{time}.jpg", "{yy}{month}{day}{hour}{minute}.jpg"),
        ("1403250830.jpg", "{time}.jpg", "{day}{month}{yy}{hour}{minute}.jpg"),
        ("a_250314083000.jpg", "a_{time}.jpg", "a_{yy}{month}{day}{time}.jpg"),
        ("25.03.14_08.30.00.jpg", "{time}.jpg", "{yy}.{month}.{day}_{time}.jpg"),
        ("25/03/14/08.30.00.jpg", "{date}/{time}.jpg", "{yy}/{month}/{day}/{time}.jpg"),
    ],
)
def test_a_two_digit_year_is_read_only_where_the_pattern_places_it(tmp_path, name, vague, exact):
    folder = save_pictures(tmp_path, name)
    with pytest.raises(InputError, match=r"\{yy\}"):
        read(folder, vague)
    assert format_time(read(folder, exact).time[0]) == "2025-03-14T08:30:00Z"
