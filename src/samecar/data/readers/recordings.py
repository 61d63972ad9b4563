"""The record that `samecar crops` leaves beside each video's crops."""

from pathlib import Path

from pydantic import BaseModel

from samecar.data.readers.entries import Entry
from samecar.data.readers.files import Found
from samecar.storage import read_record

RECORD_NAME = "samecar-recording.json"


class Sighting(BaseModel):
    """Where in its video a crop comes from."""

    track: str
    frame: int
    """Counted from 1, as in the track file."""
    seconds: float
    """Since the first frame."""
    box: tuple[int, int, int, int]
    """Left, top, right and bottom in the upright picture."""


class Recording(BaseModel):
    """One video of one camera, and its crops by file name."""

    format: int = 1
    name: str
    camera: str
    video: str
    start: float | None
    """The first frame's time in seconds since 1970 UTC."""
    tracks_digest: str
    per_track: int
    crops: dict[str, Sighting]


def recorded_entries(root: Path, found: Found) -> dict[str, Entry]:
    """Describe the images that have a record. Crops that the user has deleted are not missed."""
    records = [path for path in found.others if path.rpartition("/")[2] == RECORD_NAME]
    present = set(found.images if records else ())
    entries = {}
    for record in records:
        recording = read_record(root / record, Recording)
        start = float("nan") if recording.start is None else recording.start
        for name, crop in recording.crops.items():
            if (path := record.removesuffix(RECORD_NAME) + name) in present:
                entries[path] = Entry(
                    path,
                    camera=recording.camera,
                    recording=recording.name,
                    track=crop.track,
                    time=start + crop.seconds,
                )
    return entries
