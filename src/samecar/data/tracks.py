"""The table of tracks that training, search and linking share."""

from dataclasses import dataclass, fields, replace

import numpy as np

from samecar.arrays import Doubles, Floats, Ints, Mask, unit_rows

MAX_GAP_SECONDS = 600.0
"""Crops with one track number are two tracks if this far apart, since trackers reuse numbers."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """One row for each passage of a vehicle past a camera. A crop with no track is its own."""

    embedding: Floats
    """The mean of its crops' embeddings, at length one. Large tables may hold float16."""
    camera: Ints
    """Indices into `camera_names`, or -1 if unknown."""
    start: Doubles
    """Seconds since 1970 UTC, or NaN."""
    end: Doubles
    crop_count: Ints
    vehicle_class: Ints
    """Any code that is equal for equal classes, such as car or bus, or -1 if unknown."""
    direction: Doubles
    """Degrees of travel in the picture, clockwise from up, or NaN."""
    camera_names: tuple[str, ...] = ()

    @classmethod
    def create(
        cls,
        embedding: Floats,
        camera: Ints | None = None,
        start: Doubles | None = None,
        end: Doubles | None = None,
        *,
        crop_count: Ints | None = None,
        vehicle_class: Ints | None = None,
        direction: Doubles | None = None,
        camera_names: tuple[str, ...] | None = None,
    ) -> "Tracks":
        """Make a table in which whatever is not given is unknown."""
        count = len(embedding)
        no_codes, no_numbers = np.full(count, -1), np.full(count, np.nan)
        camera = no_codes if camera is None else camera
        start = no_numbers if start is None else start
        return cls(
            embedding,
            camera,
            start,
            start if end is None else end,
            np.ones(count, np.int64) if crop_count is None else crop_count,
            no_codes if vehicle_class is None else vehicle_class,
            no_numbers if direction is None else direction,
            camera_names or tuple(map(str, range(camera.max(initial=-1) + 1))),
        )

    @classmethod
    def of_crops(
        cls, embeddings: Floats, tracks: Ints | None, cameras: Ints | None, times: Doubles | None
    ) -> tuple["Tracks", Ints]:
        """Gather crops by their track codes. Also return each crop's row in the table."""
        from scipy.sparse import csr_array  # Listing a folder of crops need not wait for it.

        crops = np.arange(len(embeddings))
        keys = crops if tracks is None else np.where(tracks >= 0, tracks, -1 - crops)
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        members = csr_array((np.ones(len(crops), np.float32), (rows, crops)))
        start, end = np.full((2, len(firsts)), np.nan)
        if times is not None:
            np.fmin.at(start, rows, times)
            np.fmax.at(end, rows, times)
        camera = None if cameras is None else cameras[firsts]
        means = unit_rows(members @ embeddings)
        return cls.create(means, camera, start, end, crop_count=np.bincount(rows)), rows

    def __len__(self) -> int:
        return len(self.camera)

    def take(self, rows: Ints | Mask) -> "Tracks":
        """Return the given rows, in the given order."""
        names = (field.name for field in fields(self) if field.name != "camera_names")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})
