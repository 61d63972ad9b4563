"""What the API takes. These docstrings are shown on its page."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_IMAGES = 16
MAX_TOP = 1000
MAX_PAGE = 1_000_000
PER_PAGE = 60


def _since_1970(time: datetime | None) -> datetime | None:
    if time and time.year < 1970:
        raise ValueError(f"the year {time.year} is before 1970")
    return time


def _before_2100(time: datetime | None) -> datetime | None:
    if time and time.year >= 2100:
        raise ValueError(f"the year {time.year} is in the future")
    return time


# A form sends its empty fields too.
_Blank = BeforeValidator(lambda value: value or None)
Text = Annotated[str | None, _Blank]
Time = Annotated[datetime | None, _Blank, AfterValidator(_since_1970)]
Seen = Annotated[Time, AfterValidator(_before_2100)]
Page = Annotated[int, Field(ge=1, le=MAX_PAGE, description="Pages count from 1.")]
Id = Annotated[str, Field(max_length=100)]
VehicleId = Annotated[int, Field(ge=0, lt=2**63)]


class Input(BaseModel):
    """What a request holds."""

    # A misspelt filter is an error, since ignoring it would give the wrong results.
    # Measuring text also refuses what is not valid Unicode.
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid", str_max_length=1000)


class Scope(Input):
    """Where and when to look."""

    in_camera: list[str] = []
    """Look only in these cameras. A camera that the gallery does not have is refused."""
    after: Time = None
    """Look from this time on. A time with no zone is in the server's --zone."""
    before: Time = None
    """Look up to this time."""


class Filters(Scope):
    """Where to look, and what is known of the uploaded images."""

    camera: Text = None
    """The camera that took the uploaded images. With the time, it finds more matches."""
    time: Seen = None
    """When the uploaded images were taken."""
    top: int = Field(default=24, ge=1, le=MAX_TOP)
    """How many tracks to return. Those with a verdict come on top of this number."""


class Search(Filters):
    """Images of one vehicle, stored or uploaded or both, and where to look for it."""

    crop: list[str] = Field(default=[], max_length=MAX_IMAGES)
    """IDs of stored crops of the vehicle. Their own tracks are left out of the hits."""
    upload: list[str] = Field(default=[], max_length=MAX_IMAGES)
    """The IDs that an earlier search gave to its uploaded images."""


class Export(Search):
    """A search whose hits are wanted as a table."""

    with_query: bool = False
    """Begin with a row for each stored crop of the query."""


class CropFilters(Input):
    """Which crops to list."""

    page: Page = 1
    camera: Text = None
    """List this camera alone."""


class TrackFilters(Scope):
    """Which tracks to list."""

    vehicle_class: list[str] = []
    """List only these classes, such as car or bus."""
    colour: list[str] = []
    """List only these colours."""
    page: Page = 1


class NewTrack(Input):
    """What is known of one passage of a vehicle past a camera."""

    camera: Text = None
    """The camera that saw it. A new name adds a camera."""
    time: Seen = None
    """When it was seen. A time with no zone is in the server's --zone."""
    track: Text = None
    """Your tracker's ID. Sending the same one again adds images to that track."""
    recording: Text = None
    """The video or session within which that ID is unique."""
    vehicle_class: Text = None
    """Such as car or bus."""
    colour: Text = None
    """Such as white."""


class Verdict(Input):
    """A person's word on whether a hit shows the vehicle that was searched for."""

    query: str | Annotated[list[str], Field(min_length=1, max_length=2 * MAX_IMAGES)]
    """The IDs of the search's images, or of one of them."""
    crop: str
    """The ID of a hit. The verdict covers its whole track."""
    same: bool | None
    """True confirms, false rejects, and null takes the verdict back."""


class LegVerdict(Input):
    """A person's word on whether two consecutive tracks of a journey show one vehicle."""

    first: str
    """The ID of a crop of the earlier track."""
    second: str
    """The ID of a crop of the later track."""
    same: bool | None
    """True confirms, false splits the vehicle there, and null takes the verdict back."""
    sampled: bool = False
    """Whether the leg was drawn at random, and so measures the journeys' accuracy."""
