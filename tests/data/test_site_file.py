from datetime import UTC, datetime, timedelta

import pytest

from samecar.data.site_file import CameraSettings, read_site
from samecar.errors import InputError

HALF_PAST_SEVEN = datetime(2025, 3, 14, 7, 30, tzinfo=UTC).timestamp()


@pytest.fixture
def site(tmp_path):
    def read(text, **options):
        (tmp_path / "site.toml").write_text(text, encoding="utf-8-sig")
        return read_site(tmp_path / "site.toml", **options)

    return read


def test_a_whole_file(site, tmp_path):
    for name in ("b.mp4", "a.mp4", "[ch1].avi"):
        (tmp_path / name).touch()
    cameras = site("""
        time_zone = "Europe/Berlin"
        [cameras.north]
        videos = ["*.mp4", "a.mp4", "[ch1].avi"]
        start = 2025-03-14T08:30:00
        position = "52.52, 13.40"
        region = [0, 100, 640, 360]
        role = "Entry"
        [cameras."south gate"]
        time_zone = "UTC-3:30"
    """)
    north = cameras["north"]
    assert [video.name for video in north.videos] == ["a.mp4", "b.mp4", "[ch1].avi"]
    assert (north.start, north.position, north.role) == (HALF_PAST_SEVEN, (52.52, 13.4), "entry")
    assert north.region == ((0, 100), (640, 100), (640, 360), (0, 360))
    assert cameras["south gate"].time_zone.utcoffset(None) == -timedelta(hours=3.5)


@pytest.mark.parametrize(
    "start", ["2025-03-14T07:30:00", "2025-03-14 08:30:00+01:00", '"14.03.2025 07:30"']
)
def test_starts(site, start):
    assert site(f"[cameras.a]\nstart = {start}")["a"].start == HALF_PAST_SEVEN


def test_videos_need_not_exist_where_they_are_not_wanted(site):
    assert site('[cameras.a]\nvideos = "gone"', find_videos=False) == {"a": CameraSettings()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('timezone = "UTC"', "Did you mean time_zone"),
        ('time_zone = "EST"', "camera a: time_zone = 'EST' is not a time zone"),
        ('videos = "gone/*.mp4"', "names nothing"),
        ("start = 2025-03-14", "not a date and time"),
        ('start = "2025-03-14"', "not a date and time"),
        ("start = 08:30:00", "not a date and time"),
        ('start = 2025-10-26T02:30:00\ntime_zone = "Europe/Berlin"', "clocks changed"),
        ("start = 2025-03-14T08:30:00\n[cameras.b]\nstart = 2025-03-14T08:30:00+01:00", "no zone"),
        ("position = [152, 13]", "latitude and longitude"),
        ("position = [nan, 13]", "latitude and longitude"),
        ("region = [600, 100, 40, 40]", "left, top, right, bottom"),
        ("region = [0, 0.2, 1, 0.9]", "in pixels"),
        ('role = "in"', '"entry" or "exit"'),
        ("[cameras.a.1]", "if it has dots"),
        ('[cameras."a "]', "camera a twice"),
        ("[north]", r"like \[cameras.north\]"),
        ("role = entry", "not valid TOML"),
    ],
)
def test_mistakes_are_named(site, line, message):
    with pytest.raises(InputError, match=message):
        site(f"[cameras.a]\n{line}")
