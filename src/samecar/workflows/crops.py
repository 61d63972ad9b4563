"""Add a video's crops to a folder, all at once or not at all."""

import re
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from samecar.data.readers.recordings import RECORD_NAME, Recording, Sighting
from samecar.data.times import parse_time
from samecar.errors import InputError
from samecar.storage import exclusive, read_record, write_record
from samecar.video.choosing import SMALLEST_SIDE, Candidate, choose_candidates
from samecar.video.extracting import best_crops
from samecar.video.footage import Footage, identify
from samecar.video.tracks import read_tracks

_JPEG_QUALITY = 95
_OPTIONS = {
    "camera": "--camera",
    "start": "--start",
    "tracks_digest": "--tracks",
    "per_track": "--per-track",
}


@dataclass(frozen=True)
class Cropped:
    """Where a video's crops are, and whether this call put them there."""

    folder: Path
    recording: Recording
    is_new: bool


def crop_video(
    video: str | Path,
    tracks: str | Path,
    out: str | Path,
    *,
    camera: str,
    start: str | datetime | float | None = None,
    per_track: int = 5,
) -> Cropped:
    """Write the best few crops of each track. `start` is the time of the first frame."""
    video, out, camera = Path(video), Path(out), camera.strip()
    if not camera or per_track < 1:
        raise InputError("--camera needs a name, and --per-track must be 1 or more.")
    if not video.is_file():
        raise InputError(f"{video}: there is no such video file.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, and --out must be a folder.")
    boxes = read_tracks(Path(tracks))
    recording = Recording(
        name=f"{_file_name(video.stem)}-{identify(video)[:8]}",
        camera=camera,
        video=video.name,
        start=None if start is None else parse_time(start),
        tracks_digest=boxes.digest,
        per_track=per_track,
        crops={},
    )
    folder = out / _file_name(camera) / recording.name
    if done := _already_there(folder, recording):
        return done

    footage = Footage.probe(video)
    boxes.check_against(video, footage.frame_count, footage.size)
    if not (candidates := choose_candidates(boxes, footage.size, per_track)):
        raise InputError(f"{tracks}: no box is {SMALLEST_SIDE} pixels or more each way.")
    # Readers pass over hidden folders, so they see nothing until the one rename.
    workshop = folder.with_name(f".partial-{folder.name}")
    with exclusive(workshop):
        if not (done := _already_there(folder, recording)):
            _write(workshop / "crops", footage, candidates, recording)
            (workshop / "crops").rename(folder)
    shutil.rmtree(workshop, ignore_errors=True)
    return done or Cropped(folder, recording, is_new=True)


def _write(
    folder: Path, footage: Footage, candidates: list[Candidate], recording: Recording
) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # What a killed attempt left.
    folder.mkdir()
    for _, best, seconds, patch in best_crops(footage, candidates):
        name = f"track{best.track}-frame{best.frame:06}.jpg"
        patch.to_image().save(folder / name, quality=_JPEG_QUALITY)
        recording.crops[name] = Sighting(
            track=str(best.track), frame=best.frame, seconds=round(seconds, 6), box=best.box
        )
    write_record(folder / RECORD_NAME, recording)


def _already_there(folder: Path, wanted: Recording) -> Cropped | None:
    if not folder.exists():
        return None
    advice = "Delete that folder to crop the video again."
    if not (folder / RECORD_NAME).exists():
        raise InputError(f"{folder} has lost its {RECORD_NAME}. {advice}")
    stored = read_record(folder / RECORD_NAME, Recording)
    for field, option in _OPTIONS.items():
        if getattr(stored, field) != getattr(wanted, field):
            raise InputError(
                f"{folder} has this video's crops, made with another {option}. {advice}"
            )
    return Cropped(folder, stored, is_new=False)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:48]
