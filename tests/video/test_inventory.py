import shutil

import pytest

from samecar.data.times import format_time
from samecar.errors import InputError
from samecar.workflows.survey.planning import plan_survey
from tests.video.scenes import film

EIGHT = "20250314_080000.mp4"


@pytest.fixture
def plan(tmp_path):
    def plan(*names, site=None, created=None, given="videos", **options):
        """Each video lasts one second. Return the cameras and times of day that were found."""
        for place, name in enumerate(names):
            metadata = {"creation_time": created} if created and "clip" in name else {}
            film(tmp_path / "videos" / name, range(1 + place, 21 + place), **metadata)
        if site:
            (tmp_path / "videos/site.toml").write_text(site)
        jobs = plan_survey(tmp_path / given, tmp_path / "out", **options).jobs
        return [(job.recording.camera, format_time(job.clip.start)[11:-1]) for job in jobs]

    return plan


def test_cameras_come_from_folders_and_times_from_names(plan):
    found = plan(f"north/{EIGHT}", "Süd 2/2025-03-14/08-00-05.MKV", f"north/.trash/{EIGHT}")
    assert found == [("Süd 2", "08:00:05"), ("north", "08:00:00")]


def test_a_name_comes_before_metadata_and_takes_the_given_zone(plan):
    names = "a/clip_20250314_090002.mp4", "b/clip.mp4"
    found = plan(*names, created="2025-03-14T08:00:00Z", time_zone="Europe/Berlin")
    assert found == [("a", "08:00:02"), ("b", "08:00:00")]


@pytest.mark.parametrize("given", ["videos", "videos/site.toml"])
def test_a_start_in_the_site_file_moves_named_videos_and_chains_others(plan, given):
    site = (
        '[cameras.a]\nstart = 2025-03-14T10:00:00\nvideos = "part*.mp4"\n'
        "[cameras.b]\nstart = 2025-03-14T10:00:01\n"
    )
    names = "part10.mp4", "part9.mp4", f"b/{EIGHT}", "b/20250314_080030.mp4"
    times = [("a", "10:00:00"), ("a", "10:00:01"), ("b", "10:00:01"), ("b", "10:00:31")]
    assert plan(*names, site=site, given=given) == times


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ([f"a/{EIGHT}", "b/clip.mp4"], {}, r"start time is unknown for .*clip\.mp4"),
        ([f"a/{EIGHT}", "b/clip.mp4"], {"created": "1970-01-01T00:00:09Z"}, "is unknown"),
        ([f"a/{EIGHT}", "b/clip.mp4"], {"created": "2025-03-14T08:00:00Z"}, "--time-zone"),
        ([f"a/{EIGHT}", "b/20250314_090000.mp4"], {}, "do not overlap"),
        ([f"a/{EIGHT}", f"b/{EIGHT}", "c/20250315_080000.mp4"], {}, "camera c do not overlap"),
        ([f"a/{EIGHT}", f"a/sub_{EIGHT}"], {}, "count twice"),
        ([EIGHT], {}, "not in a folder that names its camera"),
        (["2025-03-14/a/08-00-00.mp4"], {}, "not in a folder that names its camera"),
        (["a/20251026_023000.mp4"], {"time_zone": "Europe/Berlin"}, "the clocks changed"),
        ([f"a/{EIGHT}"], {"time_zone": "CEST"}, "--time-zone CEST is not a time zone"),
        ([f"a/{EIGHT}"], {"site": "[cameras.A2]\nrole = 'exit'"}, "no videos .* camera A2"),
        ([], {}, "does not exist"),
    ],
)
def test_what_cannot_give_right_times_is_refused(plan, tmp_path, names, options, message):
    with pytest.raises(InputError, match=message):
        plan(*names, **options)
    assert not (tmp_path / "out").exists()


def test_every_unreadable_video_is_named(plan, tmp_path):
    plan(f"a/{EIGHT}")
    for name in ("one.mp4", "two.mp4"):
        (tmp_path / "videos/a" / name).touch()
    with pytest.raises(InputError, match=r"one\.mp4 cannot be read .*two\.mp4"):
        plan()


def test_a_folder_with_other_files_is_not_taken_for_the_results(plan, tmp_path):
    plan(f"a/{EIGHT}")
    shutil.copytree(tmp_path / "videos", tmp_path / "out")
    with pytest.raises(InputError, match="is not a survey"):
        plan()
