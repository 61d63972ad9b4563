import calendar
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from samecar.data.times import format_time, parse_time, parse_times, times_from_paths
from samecar.errors import InputError

INSTANT = calendar.timegm((2025, 3, 14, 15, 30, 0))


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-14T15:30:00Z",
        " 2025-03-14 15:30 ",
        "2025-03-14T16:30:00+01:00",
        "2025-03-14 15:30:00 UTC",
        "2025-03-14 16:30 GMT+1",
        "2025-03-14T16:30:00+01:00[Europe/Oslo]",
        "2025-03-14 16:30:00 +0100 CET",
        "2025/3/14 15:30",
        "2025:03:14 15:30:00",
        "2025-03-14_15-30-00",
        "2025-03-14T15-30-00",
        "14.03.2025 15.30.00",
        "20250314_153000",
        "20250314153000",
        "20250314T1530Z",
        "14/03/2025 15:30",
        "14.03.25 15:30",
        "3/14/25 3:30 PM",
        "14-Mar-2025 15:30",
        "Fri, 14 Mar 2025 10:30:00 -0500",
        f"{INSTANT}",
        f"{INSTANT},0",
        f"{INSTANT}000",
        f"{INSTANT}000000000",
        INSTANT,
        datetime(2025, 3, 14, 15, 30, tzinfo=UTC),
    ],
)
def test_every_spelling_is_the_same_instant(written):
    assert parse_time(written) == INSTANT


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("01/02/2025 08:00", "day or the month first"),
        ("2025-03-14 15:30 CST", "zone CST"),
        ("2025-03-14 15.30.00 CST", "zone CST"),
        *[
            (text, "not a date and time")
            for text in ["1234", "45730.65", "1.74E+09", "15:30", "March 14", "2025-14-03", "", "x"]
        ],
        ("13/13/2025", "not a date and time"),
        (float("nan"), "not a time"),
    ],
)
def test_what_is_ambiguous_or_no_time_is_refused(written, message):
    with pytest.raises(InputError, match=message):
        parse_time(written)


@pytest.mark.parametrize(("other", "month"), [("14/03/2025", 2), ("03/14/2025", 1)])
def test_one_date_settles_the_order_for_its_column(other, month):
    seconds = parse_times(["01/02/2025", "", other], str)
    assert datetime.fromtimestamp(seconds[0], UTC).month == month
    assert np.isnan(seconds[1])


@pytest.mark.parametrize(
    "column",
    [
        ["14/03/2025", "03/14/2025", "01/02/2025"],
        ["", "2025-03-14T08:00+01:00", "2025-03-14T09:00"],
    ],
)
def test_a_column_that_mixes_habits_is_refused_at_its_row(column):
    with pytest.raises(InputError, match=r"^row 2: "):
        parse_times(column, "row {}".format)


def test_a_formatted_time_parses_back():
    draw = random.Random(0)
    for seconds in (draw.randrange(4 * 10**12) / 1000 for _ in range(300)):
        assert parse_time(format_time(seconds)) == pytest.approx(seconds, abs=1e-5, rel=0)
    assert (format_time(INSTANT), format_time(np.nan)) == ("2025-03-14T15:30:00Z", "")


@pytest.mark.parametrize(
    "path",
    [
        "gate/20250314_083002-07.jpg",
        "gate/20250314_083002-0013.jpg",
        "01-20250314083002-03.jpg",
        "gate/2025-03-14/08-30-02.jpg",
        "gate\\2025-03-14\\08-30-02-01.jpg",
        "2025/03/14/08/30/02.jpg",
        "2025/03/14/083002.jpg",
        "2025-03/14/08.30.02.jpg",
        "20250314/08/083002.mp4",
        "20250313/20250314_083002.mp4",
        "2025-03-14/gate/cam1_08-30-02.mp4",
        "2025-03-14/08/gate 2/30.02.mp4",
        "2025-03-14/001/jpg/08/30/02[M][0@0][0].jpg",
        "2025-03-14/001/dav/08/08.30.02-08.45.00[R][0@0][0].dav",
        "NVR_ch1_main_20250314083002_20250314084500.dav",
        "RecM01_20250314_083002_083500_6D28808.mp4",
        "192.168.1.64_01_20250314083002000_VEHICLE_DETECTION.jpg",
        "cam_01_02_2025_03_14_08_30_02.jpg",
        "2025_0314_083002_001.MP4",
        "snap-2025-03-14-08h30m02s.png",
        "Gate 2025-03-14 at 8.30.02\u202fAM.png",
        "14_03_2025 08_30_02.avi",
        "Gate 3-14-2025, 08.30.02 - 3-14-2025, 08.45.00.mp4",
        "20250314_083002_Zufahrt.mp4",
    ],
)
def test_a_recorder_s_path_gives_its_time_and_no_zone(path):
    assert times_from_paths([path]) == [datetime(2025, 3, 14, 8, 30, 2)]


@pytest.mark.parametrize(
    "path",
    [
        "20250314T153000Z.mp4",
        "20250314T083000-0700.mp4",
        "2025-03-14T16-30-00+01-00.mp4",
        "Gate 3-14-2025, 4.30.00 PM GMT+1.mp4",
        f"gate-{INSTANT}.000000-x7k2.jpg",
        f"gate_{INSTANT}000.jpg",
    ],
)
def test_a_zone_in_a_path_is_kept(path):
    assert times_from_paths([path]) == [datetime.fromtimestamp(INSTANT, UTC)]


@pytest.mark.parametrize(
    "path", ["clip.mp4", "20250314_0001.mp4", "2025-03-14/export/clip_000123.mp4", "00010000123.ts"]
)
def test_a_counter_is_no_time(path):
    assert times_from_paths([path]) == [None]


@pytest.mark.parametrize("name", ["20250314_083002-0100", "20250314T083002-07"])
def test_what_may_be_a_zone_or_a_counter_is_refused_unless_its_neighbours_tell(name):
    with pytest.raises(InputError, match="zone or a counter"):
        parse_time(name)
    seconds = parse_times([name, "20250314_083002-0013"], str)
    assert list(map(format_time, seconds)) == ["2025-03-14T08:30:02Z"] * 2


@pytest.mark.parametrize("written", ["2025-03-14_12", "20250314_07", "2025-03-14-07"])
def test_a_counter_after_a_date_is_not_an_hour(written):
    with pytest.raises(InputError, match="not a date and time"):
        parse_time(written)


@pytest.mark.parametrize("written", ["2503140830", "2025031408", "1214083002", "2503140830001"])
def test_a_date_with_no_punctuation_is_not_taken_for_seconds(written):
    with pytest.raises(InputError, match="may be a date"):
        parse_time(written)
    with pytest.raises(InputError, match="may be a date"):
        parse_times([written, str(INSTANT)], str)


def test_seconds_that_look_like_a_date_are_doubted_only_in_a_name_that_stands_alone():
    assert parse_time("1801141030") == 1801141030
    with pytest.raises(InputError, match="may be a date"):
        times_from_paths(["gate_1801141030.mp4"])
    for names in (["1801141030.mp4", "1801141090.mp4"], ["1801141030.0.mp4"]):
        assert times_from_paths(names)[0].timestamp() == 1801141030


def test_one_name_settles_the_order_of_day_and_month_for_its_recorder():
    assert times_from_paths(["01-02-2025 08.30.02.avi", "14-02-2025 08.30.02.avi"])[0].month == 2


def test_a_local_time_that_happened_twice_is_refused():
    with pytest.raises(InputError, match="clocks changed"):
        parse_times(["2025-10-26 02:30"], str, [ZoneInfo("Europe/Berlin")])
