import calendar
import random
from datetime import UTC, datetime

import numpy as np
import pytest

from samecar.data.times import format_time, parse_time, parse_times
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
        "2025/3/14 15:30",
        "2025:03:14 15:30:00",
        "2025-03-14_15-30-00",
        "2025-03-14T15-30-00",
        "14.03.2025 15.30.00",
        "20250314_153000",
        "20250314153000",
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
