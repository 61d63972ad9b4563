import pytest

from samecar.data.read import read
from samecar.errors import InputError
from tests.miniatures import save_pictures


@pytest.fixture
def read_rows(tmp_path):
    save_pictures(tmp_path, "a.jpg", "b.jpg", "c.jpg", "in/d.jpg", "caf\u00e9.jpg")

    def read_them(*rows):
        (tmp_path / "t.csv").write_text("\n".join(rows), encoding="utf-8")
        return read(tmp_path / "t.csv")

    return read_them


def test_ids_stay_as_typed_and_paths_in_any_spelling_are_found(read_rows, tmp_path):
    crops = read_rows(
        "path,colour,vehicle,camera",
        "./a.jpg,red,007,",
        f"{tmp_path}/b.jpg,red,7,",
        r"in\d.jpg,red,AB-123,",
        "cafe\u0301.jpg,red,NA,",
    )
    assert list(crops.vehicle) == ["007", "7", "AB-123", "NA"]
    assert list(crops.paths[:3]) == ["a.jpg", f"{tmp_path}/b.jpg", "in/d.jpg"]
    assert all(file.is_file() for file in crops.files)
    assert crops.camera is None


def test_track_one_of_two_recordings_or_cameras_is_two_tracks(read_rows):
    rows = ["a.jpg,n,mon,1", "b.jpg,n,mon,1", "c.jpg,n,tue,1", "in/d.jpg,s,mon,1"]
    assert read_rows("path,camera,recording,track", *rows).track_codes().tolist() == [0, 0, 1, 2]


def test_a_trackers_minus_one_is_no_track(read_rows):
    crops = read_rows("path,track", "a.jpg,-1", "b.jpg,-1", "c.jpg,4")
    assert crops.track_codes().tolist() == [-1, -1, 0]


def test_missing_and_repeated_rows_are_named(read_rows, tmp_path):
    crops = read_rows("path", "a.jpg", "gone.jpg", "./a.jpg", "b.jpg")
    assert list(crops.paths) == ["a.jpg", "b.jpg"]
    assert crops.skipped == (("gone.jpg", "missing"), ("a.jpg", "listed again"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["path,vehicle", "a.jpg,1", "a.jpg,2"], "listed twice, with vehicle '1' and with '2'"),
        (["path,split", "a.jpg,train", "a.jpg,test"], r"a\.jpg is listed for both training and"),
        (["path", "crops/a.jpg", "crops/b.jpg"], r"start from its own folder.*2 missing"),
        (["path,time", "a.jpg,", "b.jpg,1/2/2025"], r"t\.csv, line 3: .*day or the month first"),
        (["path"], "found no images"),
    ],
)
def test_a_wrong_table_is_explained(read_rows, rows, message):
    with pytest.raises(InputError, match=message):
        read_rows(*rows)
