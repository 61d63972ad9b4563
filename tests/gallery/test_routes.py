from math import inf

import numpy as np
import pytest

from samecar.data.tracks import Tracks
from samecar.errors import InputError
from samecar.gallery.routes import misfits, read_routes

HEADER = "from,to,min_seconds,max_seconds\n"


def read(tmp_path, text):
    (path := tmp_path / "routes.csv").write_bytes(text.encode())
    return read_routes(path, ["007", "Süd"])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "007,Süd,20.5,300\nSüd,007,,3600\n",
        "\ufeffFrom;To;Min seconds;Max seconds\r\n007;Süd;20,5;300,00\r\n;;;\r\n"
        "Süd;007;;3,6E+03\r\n",
        'Ways\n\nnote\tto\tfrom\tmax_seconds\tmin_seconds\n"a, b"\t Süd\t007 \t0:05:00\t20.5\n'
        "\t007\tSüd\t01:00:00",
    ],
)
def test_a_spreadsheets_file_reads_as_the_clean_one(tmp_path, text):
    assert read(tmp_path, text) == [("007", "Süd", 20.5, 300), ("Süd", "007", -inf, 3600)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('007,Süd,0,"1,200"', "line 2: '1,200' may be thousands or a fraction"),
        ("007,Süd,0,5:00", "line 2: '5:00' is not a time"),
        ("007,Süd,0,nan", "is not a time"),
        ("007,Süd,0,1\n007,Süd,9,8", "line 3: min_seconds is more"),
        ("007,,0,1", "both of its cameras"),
        ("7,Süd,0,1", r"no route joins two of the gallery's cameras \(007, Süd\)"),
        ("007,Süd,0,1\nSÜD,007,0,1", "no camera 'SÜD'. Did you mean 'Süd'"),
        ("", "no route joins"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, HEADER + rows)


def test_a_mistyped_camera_is_named(tmp_path, capsys):
    read(tmp_path, HEADER + "007,007,0,1\n007,Sud,0,1")
    said = capsys.readouterr().err
    assert "the gallery lacks: Sud" in said
    assert "stay alone: Süd" in said


@pytest.mark.parametrize(
    ("third", "vehicles", "expected"),
    [
        (3740, [1, 1, 2], {"c": 3610}),
        (-3500, [1, 1, 2], {"c": -3560}),
        (100, [1, 1, 2], {"c": None}),
        (100, [1, 1, 1], {}),
    ],
)
def test_a_camera_with_no_leg_is_named_with_how_far_it_misses(third, vehicles, expected):
    times = np.array([0.0, 40, third])
    tracks = Tracks.create(np.empty((3, 0)), np.arange(3), times, camera_names=("a", "b", "c"))
    routes = [("a", "b", 20, 90), ("b", "c", 20, 90), ("c", "absent", 0, 9)]
    assert misfits(routes, tracks, np.array(vehicles)) == expected
