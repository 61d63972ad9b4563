"""Add a video's crops to a folder, all at once or not at all."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from numpy.typing import ArrayLike

from samecar.data.names import clean_name
from samecar.data.readers.recordings import Recording, Zone, zone_of
from samecar.data.site_file import Point, parse_region
from samecar.data.times import parse_datetime, parse_time
from samecar.errors import InputError
from samecar.outputs import check_output
from samecar.progress import say
from samecar.video import crop_folder
from samecar.video.detection import Detector
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.track import Track
from samecar.video.trackfiles import TrackOptions, read_tracks, replay

DETECTOR_FOLDER = ".detector"
"""In a folder of crops: what the detector has learnt about these cameras."""


@dataclass(frozen=True)
class Cropped:
    """Where a video's crops are, and whether this call put them there."""

    folder: Path
    recording: Recording
    is_new: bool


def crop_video(
    video: str | Path,
    tracks: str | Path | None,
    out: str | Path,
    *,
    camera: str,
    start: str | datetime | float | None = None,
    per_track: int = 5,
    fps: float | None = None,
    stream: int | None = None,
    max_gap: float | None = None,
    track_options: TrackOptions | None = None,
    detector: str | Path | None = None,
    region: ArrayLike | None = None,
    device: str | None = None,
) -> Cropped:
    """Write the best few crops of each track, with a contact sheet.

    `tracks` is a tracker's file or folder. With None, vehicles are detected and tracked here.
    `start` is the time of the first frame. The rest are the options of `samecar crops`.
    """
    out, camera = Path(out), clean_name(camera)
    if not camera or per_track < 1:
        raise InputError("--camera needs a name, and --per-track must be 1 or more.")
    if tracks is None and track_options not in (None, TrackOptions()):
        raise InputError("--format, --scale, --stride, --first-frame and --classes need --tracks.")
    if tracks is not None and (detector or region is not None):
        raise InputError("--detector and --region are for finding tracks. Leave out --tracks.")
    check_output(out, folder=True, inputs=[video, tracks])
    seconds, zone = _read_start(start)
    source = Video.open(video, stream, fps, max_gap, needs_times=seconds is not None)
    recording = crop_folder.new_record(
        source, camera, seconds, zone, per_track, fps=fps, detector=detector, region=region
    )
    boxes = None
    if tracks is not None:
        boxes = read_tracks(Path(tracks), source, camera, track_options or TrackOptions())
        recording.tracks_digest = boxes.digest

    folder = crop_folder.folder_of(out, recording)
    if stored := crop_folder.finished(out, recording):
        return Cropped(folder, stored, is_new=False)
    crop_folder.check_zone_against(out, recording)
    if boxes is None:
        finder = Detector(detector, device=device, folder=out / DETECTOR_FOLDER)
        finder.prepare({camera: [source]})
        detect_and_crop(out, recording, source, finder, region)
    else:
        boxes.check_against(source)
        follow = partial(replay, boxes, source, per_track=per_track)
        crop_folder.write_crops(out, recording, source, follow)
    return Cropped(folder, recording, is_new=True)


def detect_and_crop(
    out: Path, recording: Recording, video: Video, detector: Detector, region: ArrayLike | None
) -> None:
    """Find and track the vehicles in a video, and write its folder under `out`."""
    from samecar.video.tracking import Tracker

    tracker = Tracker(detector, recording.camera, per_track=recording.per_track, region=region)

    def follow(frames: Iterable[Frame]) -> Iterator[Track]:
        for frame in frames:
            yield from tracker.update(frame)
        yield from tracker.finish()

    crop_folder.write_crops(out, recording, video, follow)
    for note in tracker.notes():
        say(f"{video.path}: {note}")


def read_region(text: str | None) -> tuple[Point, ...] | None:
    """Read `--region`: four numbers for a box, or a polygon's corners."""
    if text is None:
        return None
    numbers = text.replace(",", " ").split()
    corners = [numbers[n : n + 2] for n in range(0, len(numbers), 2)]
    try:
        return parse_region(numbers if len(numbers) == 4 else corners)
    except InputError as error:
        raise InputError(f"--region {text} {error}") from None


def _read_start(start: str | datetime | float | None) -> tuple[float | None, Zone | None]:
    if start is None:
        return None, None
    # A number, or a datetime with no zone, names one moment just as a time in UTC does.
    return parse_time(start), zone_of(parse_datetime(start)) if isinstance(start, str) else "utc"
