"""What the API gives. These docstrings are shown on its page."""

from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Output(BaseModel):
    """What a response holds."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    def of(cls, record: object) -> Self:
        """Convert one of the gallery's records, whose times are in seconds."""
        fields: dict[str, Any] = {name: getattr(record, name) for name in cls.model_fields}
        for name in {"time", "start", "end"}.intersection(fields):
            if fields[name] is not None:
                fields[name] = datetime.fromtimestamp(round(fields[name], 3), UTC)
        return cls(**fields)


class _Seen(Output):
    camera: str | None = None
    recording: str | None = None
    track: str | None = None
    """The tracker's ID."""
    vehicle_class: str | None = None
    colour: str | None = None
    direction: float | None = None
    """Degrees of travel in the picture, clockwise from up."""


class Crop(_Seen):
    """An image of a vehicle. What is not known of it is null."""

    id: str
    """Its picture is at /images/{id}."""
    path: str | None = None
    time: datetime | None = None
    """In UTC."""
    extra: dict[str, str] = {}
    """The other columns of the table that it was indexed from."""


class Hit(Crop):
    """The crop of one track that is most like the query."""

    similarity: float
    """The cosine of the two embeddings."""
    probability: float
    """That it is the same vehicle, from 0 to 1, by appearance and travel time."""
    match: bool
    """Whether the probability is 0.5 or more."""
    vehicle: int | None
    """The stored vehicle that its track belongs to."""
    same: bool | None
    """A person's verdict, if there is one."""
    is_query: bool
    """Whether the uploaded image is itself from this track, which is then no new sighting."""


class Results(Output):
    """The answer to a search."""

    query: list[Crop]
    """The images searched by."""
    hits: list[Hit]
    """Most probable first. Confirmed tracks are always here, whatever the filters."""
    timeline: list[Crop]
    """By time: the stored query, confirmed hits, and matches that are not rejected."""


class Track(_Seen):
    """One passage of a vehicle past a camera."""

    id: str
    """The ID of the crop that stands for it."""
    start: datetime | None
    end: datetime | None
    crop_count: int
    vehicle: int | None
    probability: float | None
    """That it is the same vehicle as the track before it in its journey."""


class Sighting(Output):
    """Which vehicle a new track belongs to."""

    vehicle: int
    """Its ID, which stays as more tracks arrive."""
    is_new: bool
    """Whether no earlier track is taken for this vehicle."""
    probability: float | None
    """That it is the same vehicle as those earlier tracks."""
    ids: list[str]
    """The IDs of the stored crops."""


class Summary(Output):
    """What a gallery holds."""

    crops: int
    cameras: dict[str, int]
    """Each camera's number of crops."""
