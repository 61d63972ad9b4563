"""What a survey will do. Whatever can be refused is refused here, before any long work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import groupby
from pathlib import Path

from samecar.data.readers.recordings import Recording
from samecar.data.site_file import Point, parse_zone
from samecar.data.times import format_time
from samecar.errors import InputError, some
from samecar.outputs import check_output
from samecar.progress import with_progress
from samecar.storage import holds_other_files
from samecar.video import crop_folder
from samecar.video.files import Video
from samecar.video.inventory import (
    Camera,
    Clip,
    Span,
    check_timeline,
    date_videos,
    find_cameras,
    site_file_of,
)
from samecar.wording import rough_duration

STATE_FILE = "survey.json"
CROPS, RUN, GALLERY, TRAFFIC = "crops", "run", "gallery", "traffic"


@dataclass(frozen=True)
class Job:
    """One video to crop."""

    clip: Clip
    recording: Recording
    region: tuple[Point, ...] | None
    is_done: bool


@dataclass(frozen=True)
class Plan:
    """The videos that were found, and where the results go."""

    out: Path
    site: Path | None
    zone: tzinfo | None
    detector: str | None
    jobs: list[Job]

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if not job.is_done]

    def pending_videos(self) -> dict[str, list[Video]]:
        videos: dict[str, list[Video]] = {}
        for job in self.pending:
            videos.setdefault(job.recording.camera, []).append(job.clip.video)
        return videos

    def describe(self) -> Iterator[str]:
        """Yield a table with a line for each camera."""
        rows = [["camera", "videos", "new", "length", "from (UTC)", "to (UTC)", "times from"]]
        for camera, jobs in groupby(self.jobs, lambda job: job.recording.camera):
            rows.append([camera, *_summary(list(jobs))])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        if any(job.clip.zone == "none" for job in self.jobs):
            yield "The names have no time zone, so they are read as UTC: see --time-zone."


def plan_survey(
    videos: str | Path,
    out: str | Path,
    *,
    time_zone: str | None = None,
    per_track: int = 5,
    detector: str | None = None,
    fps: float | None = None,
    stream: int | None = None,
    max_gap: float | None = None,
) -> Plan:
    """Find the cameras, videos and start times, and what an earlier run has done. Write nothing."""
    videos, out = Path(videos), Path(out)
    check_output(out, folder=True, inputs=[videos])
    if per_track < 1:
        raise InputError("--per-track must be 1 or more.")
    if holds_other_files(out, STATE_FILE):
        raise InputError(f"{out} has other files in it, and is not a survey. Choose another --out.")
    zone, cameras = _zone(time_zone), find_cameras(videos)
    opened = _open_all(cameras, stream, fps, max_gap)
    stored = {_content(each): each for each in crop_folder.records_in(out / CROPS)}

    jobs = []
    root = videos if videos.is_dir() else videos.parent
    for camera in cameras:
        region = camera.settings.region
        own = [_measured(opened[file], camera.name, stored) for file in camera.files]
        for clip in date_videos(camera, own, root, zone):
            options = {"fps": fps, "detector": detector, "region": region}
            recording = crop_folder.new_record(
                clip.video, camera.name, clip.start, clip.zone, per_track, **options
            )
            if earlier := stored.pop(_content(recording), None):
                _check_unchanged(clip, earlier, recording, out)
            jobs.append(Job(clip, recording, region, is_done=earlier is not None))
    # Videos that have been deleted since they were cropped still count.
    spans = [_span(job.recording, str(job.clip.video.path)) for job in jobs]
    spans += [_span(each, f"{each.video} (of an earlier run)") for each in stored.values()]
    check_timeline(spans)
    return Plan(out, site_file_of(videos), zone, detector, jobs)


def _summary(jobs: list[Job]) -> list[str]:
    clips = [job.clip for job in jobs]
    times = clips[0].start, clips[-1].start + clips[-1].video.duration
    return [
        str(len(jobs)),
        str(sum(not job.is_done for job in jobs)),
        rough_duration(sum(clip.video.duration for clip in clips)),
        *(format_time(round(time)).replace("T", " ").removesuffix("Z") for time in times),
        " and ".join(sorted({clip.source for clip in clips})),
    ]


def _zone(text: str | None) -> tzinfo | None:
    try:
        return None if text is None else parse_zone(text)
    except InputError as error:
        raise InputError(f"--time-zone {text} {error}") from None


def _open_all(
    cameras: list[Camera], stream: int | None, fps: float | None, max_gap: float | None
) -> dict[Path, Video]:
    """Name all the files that cannot be read, so that they can be dealt with in one go."""
    files = [file for camera in cameras for file in camera.files]
    opened, problems = {}, {}
    for file in with_progress(files, "Opening videos"):
        try:
            opened[file] = Video.open(file, stream, fps, max_gap)
        except InputError as error:
            problems[file] = error
    if problems:
        first, *others = problems
        more = f" These have problems too: {some(others)}." if others else ""
        raise InputError(f"{problems[first]}{more}")
    return opened


def _content(recording: Recording) -> tuple[str, str]:
    """A video is the same if its camera and hash are, whatever its file is called now."""
    return recording.camera, crop_folder.hash_in(recording.name)


def _measured(video: Video, camera: str, stored: dict[tuple[str, str], Recording]) -> Video:
    """Take a video's length from its record, since finding it may mean reading the whole file."""
    earlier = stored.get((camera, crop_folder.hash_of(video)))
    return replace(video, stated_duration=earlier.duration) if earlier else video


def _check_unchanged(clip: Clip, earlier: Recording, now: Recording, out: Path) -> None:
    now.tracks_digest = earlier.tracks_digest  # The user may have cropped it with other tracks.
    if option := crop_folder.changed_option(earlier, now):
        raise InputError(
            f"{out} has the crops of {clip.video.path}, made with another {option.lstrip('-')}. "
            "Go back to the earlier setting, or survey into a new --out."
        )


def _span(recording: Recording, name: str) -> Span:
    start = recording.start or 0.0
    return Span(recording.camera, start, start + (recording.duration or 0), name, recording.zone)
