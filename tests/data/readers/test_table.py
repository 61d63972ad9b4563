import pytest

from samecar.data.read import read
from samecar.data.times import format_time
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


@pytest.mark.parametrize("untracked", ["-1", "-1.0", "None", "NA", "nan"])
def test_a_box_that_was_not_tracked_has_no_track(read_rows, untracked):
    crops = read_rows("path,track", f"a.jpg,{untracked}", f"b.jpg,{untracked}", "c.jpg,4")
    assert crops.track_codes().tolist() == [-1, -1, 0]


def test_other_headings_are_understood_and_other_columns_follow_their_rows(read_rows):
    crops = read_rows(
        "Filename,cameraId,Track ID,timestamp,class,color,direction,Plate",
        "gone.jpg,n,1,2025-03-14T08:29:00Z,car,red,0,X",
        "a.jpg,n,1,2025-03-14T08:30:00Z,car,red,-90,AB 1",
        "b.jpg,s,2,2025-03-14T08:30:40Z,bus,,,CD 2",
    )
    assert (list(crops.camera), list(crops.track)) == (["n", "s"], ["1", "2"])
    assert (list(crops.vehicle_class), list(crops.colour)) == (["car", "bus"], ["red", ""])
    assert (crops.time[1] - crops.time[0], crops.direction[0]) == (40, 270)
    assert list(crops.take([1]).extra["Plate"]) == ["CD 2"]
    assert not crops.without_labels().extra


def test_a_date_column_completes_a_time_of_day_and_a_direction_in_words_is_kept(read_rows):
    crops = read_rows("path,Date,Time,direction", "a.jpg,14.03.2025,8:30:02,inbound")
    assert format_time(crops.time[0]) == "2025-03-14T08:30:02Z"
    assert (crops.direction, list(crops.extra["direction"])) == (None, ["inbound"])


def test_a_time_zone_column_places_times_that_state_no_zone(read_rows):
    rows = ["a.jpg,2025-07-14 08:30,Europe/Oslo", "b.jpg,2025-07-14 08:30Z,Europe/Oslo"]
    times = map(format_time, read_rows("path,time,Timezone", *rows).time)
    assert list(times) == ["2025-07-14T06:30:00Z", "2025-07-14T08:30:00Z"]
    with pytest.raises(InputError, match="line 2: 'CST' is not a time zone"):
        read_rows("path,time,tz", "a.jpg,2025-07-14 08:30,CST")


def test_names_that_look_the_same_are_the_same(read_rows):
    names = ["S\u00fcd 1", "Su\u0308d\u00a01", "\u202aS\u00fcd  1\u200b", "s\u00fcd 1"]
    rows = map(",".join, zip(["a.jpg", "b.jpg", "c.jpg", "in/d.jpg"], names, strict=True))
    assert list(read_rows("path,camera", *rows).camera) == ["Süd 1"] * 3 + ["süd 1"]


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
        (["path,track", "a.jpg,1.74194E+12"], "line 2: a spreadsheet has rounded the track ID"),
        (["path"], "found no images"),
    ],
)
def test_a_wrong_table_is_explained(read_rows, rows, message):
    with pytest.raises(InputError, match=message):
        read_rows(*rows)
