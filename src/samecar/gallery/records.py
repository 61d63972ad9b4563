"""What a gallery gives back."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from samecar.data.times import format_time
from samecar.errors import InputError

Time = str | datetime | float


class UnknownCropError(InputError):
    """No crop has this ID."""


@dataclass(frozen=True)
class Crop:
    """One stored image. What is not known of it is None."""

    id: str
    """Made from its pixels, so it is the same in every gallery and with every model."""
    path: str | None = None
    camera: str | None = None
    recording: str | None = None
    track: str | None = None
    time: float | None = None
    """Seconds since 1970 UTC."""

    @property
    def sighting(self) -> tuple[str | None, ...]:
        """What the crops of one track share. A crop with no track stands alone."""
        return (self.camera, self.recording, self.track) if self.track else (self.id,)

    def as_json(self) -> dict[str, Any]:
        """Return the fields, with the time in ISO 8601."""
        return asdict(self) | {"time": format_time(self.time) or None}


@dataclass(frozen=True, kw_only=True)
class Hit(Crop):
    """The crop of one track that is most like the query."""

    similarity: float
    match: bool
    """Whether it is more alike than another vehicle is likely to be."""


@dataclass(frozen=True)
class Verdict:
    """A person's word on whether a query and a stored crop show one vehicle."""

    query: str
    crop: str
    same: bool


@dataclass(frozen=True)
class Calibrated:
    """What `calibrate` did. Thresholds are for the whole gallery, from another camera."""

    queries: int
    confirmed: int
    rejected: int
    without_verdicts: float
    threshold: float


@dataclass(frozen=True)
class Link:
    """A track, and the vehicle that `link` gave it to."""

    vehicle: int
    camera: str | None
    recording: str | None
    track: str
    start: float | None
    end: float | None
    similarity: float | None
    """Its mean similarity to the vehicle's other tracks, if there are any."""
