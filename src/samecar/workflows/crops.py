"""Add a video's crops to a folder, all at once or not at all."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from samecar.data.readers.recordings import Recording
from samecar.data.times import parse_time
from samecar.errors import InputError
from samecar.progress import with_progress
from samecar.video import crop_folder
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.trackfiles import TrackOptions, read_tracks, replay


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
    fps: float | None = None,
    stream: int | None = None,
    max_gap: float | None = None,
    track_options: TrackOptions | None = None,
) -> Cropped:
    """Write the best few crops of each track. `start` is the time of the first frame."""
    out, camera = Path(out), camera.strip()
    if not camera or per_track < 1:
        raise InputError("--camera needs a name, and --per-track must be 1 or more.")
    source = Video.open(video, stream, fps, max_gap, needs_times=start is not None)
    boxes = read_tracks(Path(tracks), source, camera, track_options or TrackOptions())
    recording = Recording(
        name=crop_folder.recording_name(source),
        camera=camera,
        video=source.path.name,
        start=None if start is None else parse_time(start),
        tracks_digest=boxes.digest,
        per_track=per_track,
    )
    folder = crop_folder.folder_of(out, recording)
    if stored := crop_folder.finished(out, recording):
        return Cropped(folder, stored, is_new=False)
    boxes.check_against(source)
    follow = partial(replay, boxes, source, per_track=per_track)
    frames: Iterator[Frame] = with_progress(source.frames(), "Cropping", source.frame_count)
    crop_folder.write_crops(out, recording, source, frames, follow)
    return Cropped(folder, recording, is_new=True)
