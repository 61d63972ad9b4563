"""What traffic is estimated from: tracks, the vehicles found, and other plausible answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from samecar.arrays import Ints, Mask, Texts
from samecar.data.tracks import Tracks


@dataclass(frozen=True, eq=False)
class LinkedTracks:
    """Tracks joined into vehicles. Their embeddings are not read."""

    tracks: Tracks
    vehicle: Ints
    """Each track's vehicle, in the best answer."""
    samples: Ints
    """Samples x tracks: labellings drawn from the posterior. For true labels, `vehicle[None]`."""
    track_names: Texts | None = None
    class_names: Sequence[str] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    """Either "entry" or "exit", by camera name."""
    audit: Sequence[tuple[float, bool]] = ()
    """For each random linked leg that a person judged: its probability, and if it is right."""
    clock_faults: Mapping[str, float] = field(default_factory=dict)
    """Seconds by which a camera's clock is ahead. The tracks' times are already corrected."""
    time_tells: bool = True
    """Whether times helped to link the tracks. If not, the samples lack many true legs."""

    def placed(self) -> "LinkedTracks":
        """Keep the tracks that have a camera and a time, in order of time."""
        rows = np.flatnonzero((self.tracks.camera >= 0) & np.isfinite(self.tracks.start))
        rows = rows[np.argsort(self.tracks.start[rows], kind="stable")]
        return replace(
            self,
            tracks=self.tracks.take(rows),
            vehicle=self.vehicle[rows],
            samples=self.samples[:, rows],
            track_names=None if self.track_names is None else self.track_names[rows],
        )

    @property
    def labellings(self) -> list[Ints]:
        """The best answer, and then each sample."""
        return [self.vehicle, *self.samples]

    def has_role(self, role: str) -> Mask:
        """Whether each track's camera has this role."""
        cameras = [self.roles.get(name) == role for name in self.tracks.camera_names]
        return np.array(cameras)[self.tracks.camera]

    def camera_of(self, codes: Ints) -> Texts:
        """Name cameras. -1 gives ""."""
        return np.array([*self.tracks.camera_names, ""], object)[codes]

    def class_of(self, codes: Ints) -> Texts:
        """Name classes. -1 gives "unknown"."""
        names = self.class_names or map(str, range(codes.max(initial=-1) + 1))
        return np.array([*names, "unknown"], object)[codes]
