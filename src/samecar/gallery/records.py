"""What a gallery gives back. Times are seconds since 1970 UTC, and what is unknown is None."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

from samecar.data.times import format_time
from samecar.errors import InputError, some

Time = str | datetime | float

MATCH_PROBABILITY = 0.5


class NotFoundError(InputError):
    """The gallery does not have this, or no longer has it."""


class UnknownCropError(NotFoundError):
    """No crop has this ID."""

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        return cls(f"The gallery has no crop {some(map(repr, ids))}.")


class UnknownVehicleError(NotFoundError):
    """No vehicle has this ID."""


@dataclass(frozen=True)
class Crop:
    """One stored image of a vehicle."""

    id: str
    """A hash of its pixels. Further sightings with the same pixels add -2, -3 and so on."""
    path: str | None = None
    camera: str | None = None
    recording: str | None = None
    track: str | None = None
    time: float | None = None
    vehicle_class: str | None = None
    colour: str | None = None
    direction: float | None = None
    """Degrees of travel in the picture, clockwise from up."""
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The other columns of the table that it came from."""

    def as_json(self) -> dict[str, Any]:
        """Return the fields, with the time in ISO 8601."""
        return asdict(self) | {"time": format_time(self.time) or None}


@dataclass(frozen=True, kw_only=True)
class Hit(Crop):
    """A track that a search found, shown by its crop that is most like the query."""

    similarity: float
    """The cosine of the crop's embedding and the query's."""
    probability: float
    """That it is the query's vehicle, from 0 to 1."""
    match: bool
    """Whether the probability is a half or more."""
    vehicle: int | None
    """The stored vehicle that the track belongs to."""
    same: bool | None = None
    """Whether a person has confirmed or rejected it for this query."""
    is_query: bool = False
    """Whether the query image is itself a crop of this track."""


@dataclass(frozen=True)
class Track:
    """One passage of a vehicle past a camera. A crop with no track number is a track of its own."""

    id: str
    """The ID of its middle crop. The ID of any of its crops stands for the track."""
    camera: str | None
    recording: str | None
    track: str | None
    start: float | None
    end: float | None
    crop_count: int
    vehicle_class: str | None
    colour: str | None
    direction: float | None
    vehicle: int | None
    probability: float | None
    """That it is the same vehicle as the track before it in its journey, if there is one."""
    same: bool | None = None
    """Whether a person has confirmed or rejected that."""


class TrackPage(NamedTuple):
    """One page of tracks, and the number on all pages."""

    tracks: list[Track]
    total: int


class Leg(NamedTuple):
    """Two tracks of one vehicle, and the probability of that if one follows the other."""

    first: Track
    second: Track
    probability: float | None


@dataclass(frozen=True)
class Sighting:
    """The result of `identify`."""

    vehicle: int
    is_new: bool
    """Whether the gallery has no other track of this vehicle."""
    probability: float | None
    """That it is the same vehicle as the track before it in its journey, if there is one."""
    ids: list[str]
    """The IDs of the track's stored crops."""


@dataclass(frozen=True)
class CameraSummary:
    """How a camera is doing."""

    name: str
    crops: int
    tracks: int
    last: Track
    tracks_per_hour: float | None
    """The rate of its latest tracks."""
    matched: float
    """The share of its latest tracks whose vehicle another camera also saw."""
    clock_error: float | None
    """Seconds by which its clock is ahead, if linking found it to be wrong."""


@dataclass(frozen=True)
class Verdict:
    """A person's word on whether a query and a stored crop's track show one vehicle."""

    query: str
    crop: str
    same: bool


@dataclass(frozen=True, slots=True)
class Link:
    """A track, and the vehicle that `link` gave it to."""

    vehicle: int
    camera: str | None
    recording: str | None
    track: str
    start: float | None
    end: float | None
    similarity: float | None
    """Its mean cosine with the vehicle's other tracks, if there are any."""
