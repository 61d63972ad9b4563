from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from samecar.web.pages.addresses import Address, FindAddress
from samecar.web.pages.form import Form

# The gallery ends at 23:30 UTC on 13 March 2025, when it is already the 14th in Oslo.
SERVICE = SimpleNamespace(
    zone=ZoneInfo("Europe/Oslo"), gallery=SimpleNamespace(period=lambda: (0, 1741908600))
)


@pytest.mark.parametrize(
    ("field", "typed", "read"),
    [
        *[("after", t, "2025-03-14 08:30") for t in ["8:30", "0830", "830", "8.30", " 08h30 "]],
        ("after", "8", "2025-03-14 08:00"),
        ("after", "8:30:15 PM", "2025-03-14 20:30:15"),
        ("after", "12am", "2025-03-14 00:00"),
        ("after", "2025-03-01T08:30", "2025-03-01 08:30"),
        ("after", "1 Mar 2025, 08:30:02", "2025-03-01 08:30:02"),
        ("after", "2025-03-01 08:30Z", "2025-03-01 09:30"),
        ("after", "2025-10-26T01:30Z", "2025-10-26 02:30+01:00"),
        ("after", "2025-03-01", "2025-03-01 00:00"),
        ("before", "2025-03-01", "2025-03-02 00:00"),
        ("before", "2025-03-01 00:00", "2025-03-01 00:00"),
        ("before", "24:00", "2025-03-15 00:00"),
    ],
)
def test_times_as_people_type_them(field, typed, read):
    form = Form(Address(**{field: typed}), SERVICE)
    assert form.query() == {field: read}
    assert Form(Address(**form.query()), SERVICE).times == form.times


@pytest.mark.parametrize("typed", ["soon", "25:00", "8:61", "0001-01-01T00:00+01:00", "1/2/2025"])
def test_a_wrong_time_keeps_its_text_and_does_not_apply(typed):
    form = Form(FindAddress(after=typed, in_camera=["a"]), SERVICE)
    assert (list(form.errors), form.text("after")) == (["after"], typed)
    assert form.query() == {"in_camera": ["a"]}


def test_until_is_on_the_day_of_from_and_not_before_it():
    assert Form(Address(after="2025-03-01 8:00", before="9"), SERVICE).text("before") == (
        "2025-03-01 09:00"
    )
    assert list(Form(Address(after="9", before="8"), SERVICE).errors) == ["before"]
