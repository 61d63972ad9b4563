"""The folder of one video's crops, which appears whole or not at all."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np

from samecar.data.readers.handover import Edge
from samecar.data.readers.recordings import (
    RECORD_NAME,
    CropRecord,
    Recording,
    TrackSummary,
    Zone,
    check_zones,
)
from samecar.errors import InputError
from samecar.progress import with_progress
from samecar.storage import RUN_MARKER, exclusive, read_record, write_record
from samecar.video.contact_sheet import ContactSheet
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.mot import mot_lines
from samecar.video.track import Track

MOT_NAME = "tracks.txt"
# Not .jpg, so that a script that gathers the crops by their suffix passes over it.
SHEET_NAME = "check/contact-sheet.jpeg"
_JPEG_QUALITY = 95
_EDGE_SECONDS = 2.5
_VELOCITY_SECONDS = 0.4

Follow = Callable[[Iterable[Frame]], Iterator[Track]]
"""Turns a video's frames into its tracks."""


def new_record(
    video: Video,
    camera: str,
    start: float | None,
    zone: Zone | None,
    per_track: int,
    **options: object,
) -> Recording:
    """Begin a video's record. `options` are the others that its crops depend on."""
    return Recording(
        # The hash keeps apart two videos of one name.
        name=f"{_file_name(video.path.stem)}-{hash_of(video)}",
        camera=camera,
        video=video.path.name.encode(errors="replace").decode(),
        start=start,
        zone=zone,
        per_track=per_track,
        duration=round(video.duration, 6),
        options={f"--{name}": str(value) for name, value in options.items() if value is not None},
    )


def hash_of(video: Video) -> str:
    """What tells a video from others, whatever its file is called."""
    return video.digest[:8] + (f"_{video.stream}" if video.stream else "")


def hash_in(name: str) -> str:
    """The part of a recording's name that `hash_of` gave."""
    return name.rpartition("-")[2]


def folder_of(out: Path, recording: Recording) -> Path:
    """Where a recording's crops go."""
    return out / _file_name(recording.camera) / recording.name


def records_in(out: Path) -> Iterator[Recording]:
    """Read the record of each video that has been cropped into this folder."""
    return (read_record(path, Recording) for path in out.glob(f"[!.]*/[!.]*/{RECORD_NAME}"))


def finished(out: Path, wanted: Recording) -> Recording | None:
    """Return the record of an earlier run on this video. Refuse one with other options."""
    if not (folder := folder_of(out, wanted)).exists():
        return None
    advice = "Delete that folder to crop the video again."
    if not (folder / RECORD_NAME).exists():
        raise InputError(f"{folder} has lost its {RECORD_NAME}. {advice}")
    stored = read_record(folder / RECORD_NAME, Recording)
    if option := changed_option(stored, wanted):
        raise InputError(f"{folder} has this video's crops, made with another {option}. {advice}")
    # A run that was killed just after it finished left this behind.
    shutil.rmtree(_partial(folder), ignore_errors=True)
    return stored


def changed_option(stored: Recording, wanted: Recording) -> str | None:
    """Name an option in which two records of one video differ."""
    was, now = _options(stored), _options(wanted)
    return next((option for option in was | now if was.get(option) != now.get(option)), None)


def check_zone_against(out: Path, wanted: Recording) -> None:
    """Refuse a start with no time zone among others with one, or the other way round."""
    for other in records_in(out) if wanted.zone else ():
        check_zones(wanted, other)
        if other.zone == wanted.zone:
            return  # The others were checked against that one.


def write_crops(out: Path, recording: Recording, video: Video, follow: Follow) -> None:
    """Save the best shots of every track, the contact sheet and the record, which is filled in."""
    sheet = ContactSheet(f"{recording.camera}, {recording.video}")
    frames = with_progress(video.frames(), recording.video, round(video.duration * video.rate))
    with _appearing_whole(folder_of(out, recording)) as folder:
        for track in follow(map(sheet.see, frames)):
            if not track.shots:
                continue
            sheet.add(track)
            recording.tracks[str(track.id)] = _summary(track, video.duration)
            recording.crops.update(_save_shots(folder, track))
            if not recording.tracks_digest:
                with (folder / MOT_NAME).open("a", encoding="ascii") as file:
                    file.writelines(mot_lines(track))
        (folder / SHEET_NAME).parent.mkdir()
        (folder / SHEET_NAME).with_name(RUN_MARKER).touch()  # No reader takes it for a crop.
        sheet.save(folder / SHEET_NAME)
        write_record(folder / RECORD_NAME, recording)


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    """Readers pass over hidden folders, so they see nothing until the one rename."""
    partial = _partial(folder)
    new_parents = [parent for parent in folder.parents if not parent.exists()]
    with exclusive(partial):
        shutil.rmtree(partial / "crops", ignore_errors=True)  # What a killed attempt left.
        try:
            (partial / "crops").mkdir()
            yield partial / "crops"
            (partial / "crops").rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            with suppress(OSError):  # They stay if anything is in them.
                for parent in new_parents:
                    parent.rmdir()


def _save_shots(folder: Path, track: Track) -> Iterator[tuple[str, CropRecord]]:
    for shot, image in zip(track.shots, track.images, strict=True):
        name = f"track{quote(str(track.id), safe='')}-frame{shot.frame:06}.jpg"
        image.save(folder / name, quality=_JPEG_QUALITY)
        seconds = round(shot.seconds, 6)
        yield name, CropRecord(track=str(track.id), frame=shot.frame, seconds=seconds, box=shot.box)


def _summary(track: Track, duration: float) -> TrackSummary:
    start, end = track.seconds[[0, -1]].round(6).tolist()
    return TrackSummary(
        start=start,
        end=end,
        vehicle_class=track.vehicle_class,
        colour=track.colour,
        direction=track.direction,
        first=_edge(track, 0, start),
        last=_edge(track, -1, duration - end),
    )


def _edge(track: Track, row: int, margin: float) -> Edge | None:
    if margin > _EDGE_SECONDS:
        return None
    other = np.abs(np.abs(track.seconds - track.seconds[row]) - _VELOCITY_SECONDS).argmin()
    velocity = (track.boxes[row] - track.boxes[other]) / (
        track.seconds[row] - track.seconds[other] or 1
    )
    box = track.boxes[row].round(1).tolist()
    return Edge(box=box, velocity=velocity.round(1).tolist(), margin=round(margin, 3))


def _options(recording: Recording) -> dict[str, object]:
    return {
        "--camera": recording.camera,
        "--start": recording.start,
        "--tracks": recording.tracks_digest,
        "--per-track": recording.per_track,
        **recording.options,
    }


def _partial(folder: Path) -> Path:
    return folder.with_name(f".partial-{folder.name}")


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:48]
