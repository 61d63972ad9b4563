"""When each video was filmed, and whether the videos make sense together."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from samecar.data.readers.recordings import Zone, zone_of
from samecar.data.times import (
    format_time,
    is_at_clock_change,
    parse_datetime,
    parse_time,
    times_from_paths,
)
from samecar.errors import InputError, some
from samecar.video.files import Video
from samecar.video.inventory.cameras import SITE_FILE, Camera

# Recorders begin each file on a key frame, so neighbours may share a few seconds.
_MAX_SHARED_SECONDS = 10.0
_MAX_SECONDS_APART = 120.0
_FIRST_LIKELY_YEAR = 2001
"""An earlier creation time is that of a clock which was never set."""


@dataclass(frozen=True)
class Clip:
    """A video with its start, in seconds since 1970 UTC."""

    video: Video
    start: float
    zone: Zone | None
    source: str
    """Where the start comes from, in words."""


class Span(NamedTuple):
    """The time that one video covers."""

    camera: str
    start: float
    end: float
    video: str
    zone: Zone | None


def date_videos(camera: Camera, videos: list[Video], root: Path, zone: tzinfo | None) -> list[Clip]:
    """Take each start from the file's name, or else its metadata, and return the clips in order.

    A start in the site file is that of the first video. The others keep their distance from it if
    their names have times, and otherwise follow each other without a gap.
    """
    zone = camera.settings.time_zone or zone
    try:
        moments = times_from_paths([os.path.relpath(video.path, root) for video in videos])
    except InputError as error:
        raise InputError(f"The videos of camera {camera.name}: {error}") from None
    clips = [_by_name(video, moment, zone) for video, moment in zip(videos, moments, strict=True)]
    if (start := camera.settings.start) is not None:
        if len(named := [clip for clip in clips if clip]) == len(videos):
            first = min(clip.start for clip in named)
            offsets = [clip.start - first for clip in named]
        else:
            offsets = [0.0, *accumulate(video.duration for video in videos[:-1])]
        clips = [Clip(v, start + s, None, SITE_FILE) for v, s in zip(videos, offsets, strict=True)]
    clips = [clip or _by_metadata(video) for clip, video in zip(clips, videos, strict=True)]
    if unknown := [video.path for video, clip in zip(videos, clips, strict=True) if not clip]:
        raise InputError(
            f"The start time is unknown for {some(unknown)}. Put it in each file's name, as in "
            f"20250314_083000.mp4, or give the camera a start in {SITE_FILE}."
        )
    return sorted(filter(None, clips), key=lambda clip: clip.start)


def check_timeline(spans: Sequence[Span]) -> None:
    """Refuse mixed time zones, a camera's videos that overlap, and cameras that do not."""
    bare = next((span for span in spans if span.zone == "none"), None)
    if bare and (zoned := next((span for span in spans if span.zone in ("utc", "offset")), None)):
        raise InputError(
            f"The start of {zoned.video} has a time zone, and that of {bare.video} has none, so "
            "they may be hours apart. Say which zone the names are in, as in --time-zone "
            "Europe/Berlin."
        )
    cameras = {
        name: list(group)
        for name, group in groupby(sorted(spans, key=lambda s: s[:3]), lambda s: s.camera)
    }
    for name, own in cameras.items():
        for one, other in pairwise(own):
            shared = min(one.end, other.end) - other.start
            if shared > min(_MAX_SHARED_SECONDS, (one.end - one.start) / 2):
                raise InputError(
                    f"Camera {name}: {one.video} and {other.video} both cover "
                    f"{format_time(other.start)}, so vehicles would count twice. Remove one if it "
                    "is a copy, or else correct their times or cameras."
                )
    for name in sorted(cameras.keys() - _concurrent(spans)) if len(cameras) > 1 else ():
        periods = (
            f"{each} from {format_time(own[0].start)} to {format_time(round(own[-1].end))}"
            for each, own in cameras.items()
        )
        raise InputError(
            f"The videos of camera {name} do not overlap in time with any other camera's, so no "
            f"vehicle can be followed. Check the clocks and time zones: {some(periods, 8)}."
        )


def _concurrent(spans: Sequence[Span]) -> set[str]:
    """The cameras that film at about the same time as another."""
    found: set[str] = set()
    ends: dict[str, float] = {}
    for span in sorted(spans, key=lambda span: span.start):
        filming = {name for name, end in ends.items() if span.start < end + _MAX_SECONDS_APART}
        if others := filming - {span.camera}:
            found |= {span.camera, *others}
        ends[span.camera] = span.end
    return found


def _by_name(video: Video, moment: datetime | None, zone: tzinfo | None) -> Clip | None:
    if moment is None:
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    if is_at_clock_change(moment):
        raise InputError(
            f"{video.path}: the clocks changed around {moment:%Y-%m-%d %H:%M}, so its start is "
            f"ambiguous. Add its offset to its name, as in {moment:%Y%m%dT%H%M%S%z}."
        )
    return _clip(video, moment, "file names")


def _by_metadata(video: Video) -> Clip | None:
    with suppress(InputError):
        if video.created and (moment := parse_datetime(video.created)).year >= _FIRST_LIKELY_YEAR:
            return _clip(video, moment, "metadata")
    return None


def _clip(video: Video, moment: datetime, source: str) -> Clip:
    return Clip(video, parse_time(moment.isoformat()), zone_of(moment), source)
