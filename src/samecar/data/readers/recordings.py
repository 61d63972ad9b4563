"""The record that `samecar crops` leaves beside each video's crops."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from samecar.data.readers.entries import Entry
from samecar.data.readers.files import Found
from samecar.data.readers.handover import Edge, match_edges
from samecar.errors import InputError
from samecar.storage import read_record

RECORD_NAME = "samecar-recording.json"
Zone = Literal["none", "utc", "offset"]
_MAX_SECONDS_BETWEEN_FILES = 3.0


class CropRecord(BaseModel):
    """Where in its video a crop comes from."""

    track: str
    frame: int
    """Counted from 1."""
    seconds: float
    """Since the start of the video."""
    box: tuple[int, int, int, int]
    """Left, top, right and bottom in the upright picture."""


class TrackSummary(BaseModel):
    """What is known of a track besides its crops."""

    start: float
    """Seconds since the start of the video."""
    end: float
    vehicle_class: str = ""
    colour: str = ""
    direction: float | None = None
    """Degrees of travel in the picture, clockwise from up."""
    first: Edge | None = None
    """Where it is, if it is in view as the video starts."""
    last: Edge | None = None
    """Likewise as the video ends."""


class Recording(BaseModel):
    """One video of one camera, and its crops by file name. Format 1 ends at `crops`."""

    format: int = 2
    name: str
    camera: str
    video: str
    start: float | None
    """The first frame's time in seconds since 1970 UTC."""
    tracks_digest: str = ""
    """A hash of the track file's boxes, or "" if samecar found the tracks."""
    per_track: int
    crops: dict[str, CropRecord] = {}
    tracks: dict[str, TrackSummary] = {}
    zone: Zone | None = None
    """How the start was written: with no time zone, in UTC, or with another offset."""
    duration: float | None = None
    options: dict[str, str] = {}
    """The other options that the crops depend on, where given."""


def zone_of(moment: datetime) -> Zone:
    """Say how a start was written."""
    return "none" if moment.tzinfo is None else "offset" if moment.utcoffset() else "utc"


def check_zones(one: Recording, other: Recording) -> None:
    """Refuse two starts of which one has no zone: it would be read as UTC, and be hours off."""
    if {one.zone, other.zone} == {"none", "offset"}:
        bare, zoned = (one, other) if one.zone == "none" else (other, one)
        raise InputError(
            f"The start of {zoned.video} (camera {zoned.camera}) has a time zone, and that of "
            f"{bare.video} (camera {bare.camera}) has none. Give every start its zone, as in "
            "2025-03-14T08:30+01:00."
        )


def recorded_entries(root: Path, found: Found) -> dict[str, Entry]:
    """Describe the images that have a record. Crops that the user has deleted are not missed."""
    records = [path for path in found.others if path.rpartition("/")[2] == RECORD_NAME]
    present = set(found.images if records else ())
    recordings = [read_record(root / record, Recording) for record in records]
    examples = {recording.zone: recording for recording in recordings}
    if "none" in examples and "offset" in examples:
        check_zones(examples["none"], examples["offset"])
    whole = _whole_tracks(recordings)
    entries = {}
    for index, (record, recording) in enumerate(zip(records, recordings, strict=True)):
        bare = Entry("", camera=recording.camera, recording=recording.name)
        for name, crop in recording.crops.items():
            if (path := record.removesuffix(RECORD_NAME) + name) in present:
                # Format 1 has no summaries of tracks.
                track = whole.get((index, crop.track), bare._replace(track=crop.track))
                entries[path] = track._replace(path=path, time=_time(recording, crop.seconds))
    return entries


def _whole_tracks(recordings: list[Recording]) -> dict[tuple[int, str], Entry]:
    """Describe each track. One that runs on into later files keeps its name in the first."""
    parts = {(n, track): [(n, track)] for n, each in enumerate(recordings) for track in each.tracks}
    for earlier, later in _continuations(recordings):
        parts[earlier].append(later)
        parts[later] = parts[earlier]
    whole = {}
    for key, keys in parts.items():
        if key == keys[0]:
            entry = _describe([(recordings[n], track) for n, track in keys])
            whole.update(dict.fromkeys(keys, entry))
    return whole


def _continuations(recordings: list[Recording]) -> Iterator[tuple[tuple[int, str], ...]]:
    """Yield the tracks that leave one file of a camera and enter the next, in order of time."""
    timed = [(each.camera, each.start, n) for n, each in enumerate(recordings) if each.start]
    for (camera, start, one), (next_camera, next_start, other) in pairwise(sorted(timed)):
        before, after = recordings[one], recordings[other]
        gap = next_start - start - (before.duration or math.inf)
        if camera == next_camera and abs(gap) <= _MAX_SECONDS_BETWEEN_FILES:
            leaving = {name: track.last for name, track in before.tracks.items() if track.last}
            entering = {name: track.first for name, track in after.tracks.items() if track.first}
            for name, next_name in match_edges(leaving, entering, gap):
                yield (one, name), (other, next_name)


def _describe(parts: list[tuple[Recording, str]]) -> Entry:
    (first, name), (last, _) = parts[0], parts[-1]
    tracks = [recording.tracks[track] for recording, track in parts]
    # The longest part in which it moves says most about it.
    main = max(tracks, key=lambda track: (track.direction is not None, track.end - track.start))
    return Entry(
        "",
        camera=first.camera,
        recording=first.name,
        track=name,
        vehicle_class=main.vehicle_class,
        colour=main.colour,
        direction=math.nan if main.direction is None else main.direction,
        track_start=_time(first, tracks[0].start),
        track_end=_time(last, tracks[-1].end),
    )


def _time(recording: Recording, seconds: float) -> float:
    return math.nan if recording.start is None else recording.start + seconds
