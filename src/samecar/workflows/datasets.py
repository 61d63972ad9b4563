"""The crops that a run learns from: read and checked at once, and decoded when they are needed."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from samecar.data.crops import Crops
from samecar.data.decoding import Decoded, decode
from samecar.data.read import read
from samecar.data.splits import for_learning
from samecar.data.stretches import whole_stretches
from samecar.data.subset import Subset
from samecar.errors import InputError
from samecar.methods.settings import Settings
from samecar.wording import plural

StrPath = str | PathLike[str]

FEWEST_IMAGES = 16


def training_crops(data: StrPath, pattern: str | None, *, labelled: bool) -> Crops:
    """Read the crops to train on. Unless they must be `labelled`, their labels are dropped."""
    crops = for_learning(read(Path(data), pattern, need_labels=labelled))
    if len(crops) < FEWEST_IMAGES:
        images = plural(len(crops), "image")
        raise InputError(f"{data} has {images}, and learning needs {FEWEST_IMAGES}.")
    if not labelled:
        return crops.without_labels()
    if crops.vehicle is None or not 1 < len(set(crops.vehicle)) < len(crops):
        raise InputError(f"{data}: learning needs two vehicles or more, and some seen twice.")
    return crops


@dataclass(frozen=True)
class Decoder:
    """Decodes into one cache folder. Asked for the same crops again, it reads no file."""

    folder: Path
    _done: dict[tuple[object, ...], Decoded] = field(default_factory=dict)

    def images(
        self, crops: Crops, size: int, most: int | None = None, by_time: bool = False
    ) -> Subset:
        """Decode the crops, or a sample of `most`: stretches if `by_time`, or else at random."""
        if (key := (crops, size, most, by_time)) not in self._done:
            if by_time and most and len(crops) > most and crops.time is not None:
                crops = crops.take(np.flatnonzero(whole_stretches(crops.time, most)))
            self._done[key] = decode(crops, size, self.folder, most)
        return Subset.whole(self._done[key])

    def target(self, crops: Crops, settings: Settings) -> Subset:
        """Decode the sample of the target that the settings ask for."""
        most = settings.most_images
        by_time = settings.sample_by == "time" and _has_times(crops)
        if by_time and most is None:
            most = settings.most_timed_images
        return self.images(crops, settings.network.size, most, by_time)


def _has_times(crops: Crops) -> bool:
    """A table may give every crop the same date, or only a few crops a time."""
    if crops.time is None:
        return False
    _, counts = np.unique(crops.time[np.isfinite(crops.time)], return_counts=True)
    return bool(counts.sum() > len(crops) / 2 and counts.max() < counts.sum() / 2)
