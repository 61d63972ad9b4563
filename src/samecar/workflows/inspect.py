"""What DATA holds, and what will be skipped."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from samecar.arrays import Ints
from samecar.data.crops import Crops, Skipped
from samecar.data.images import UnreadableImageError, check_image
from samecar.data.read import read
from samecar.data.skipping import refuse_too_many
from samecar.data.splits import distractors, split_sizes
from samecar.progress import with_progress


@dataclass(frozen=True)
class Inspection:
    """The images that look whole, and counts that are None where nothing says."""

    crops: Crops
    vehicles: int | None
    cameras: int | None
    tracks: int | None
    splits: dict[str, int]

    def to_json(self) -> dict[str, Any]:
        return {
            "images": len(self.crops),
            "vehicles": self.vehicles,
            "cameras": self.cameras,
            "tracks": self.tracks,
            "splits": self.splits,
            "skipped": [skipped._asdict() for skipped in self.crops.skipped],
        }


def inspect(data: str | Path, pattern: str | None = None) -> Inspection:
    """Read DATA, and look at both ends of each image."""
    crops = read(data, pattern)
    whole, skipped = np.ones(len(crops), dtype=bool), list(crops.skipped)
    for row, path in enumerate(with_progress(crops.paths, "Checking")):
        try:
            check_image(crops.root / path)
        except UnreadableImageError as error:
            whole[row] = False
            skipped.append(Skipped(path, error.reason))
    if not whole.any():
        refuse_too_many(data, skipped[-len(crops) :], len(crops))
    crops = replace(crops.take(whole), skipped=tuple(skipped))
    return Inspection(
        crops,
        vehicles=_count(crops.take(~distractors(crops)).vehicle_codes()),
        cameras=_count(crops.camera_codes()),
        tracks=_count(crops.track_codes()),
        splits=split_sizes(crops),
    )


def _count(codes: Ints | None) -> int | None:
    return None if codes is None else int(codes.max(initial=-1)) + 1
