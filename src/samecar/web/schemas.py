"""What the API takes and gives. These docstrings are shown on its page."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self
from urllib.parse import urlencode

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MAX_IMAGES = 16
MAX_TOP = 1000

# A form sends its empty fields too.
Blank = BeforeValidator(lambda value: value or None)


class Schema(BaseModel):
    """A misspelt filter is an error, since ignoring it would give the wrong results."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Filters(Schema):
    """Where and when to look."""

    camera: Annotated[str | None, Blank] = None
    """The camera that took the uploaded images, if known. Matches there must be more alike."""
    in_camera: list[str] = []
    """Look only in these cameras."""
    after: Annotated[datetime | None, Blank] = None
    """Look from this time on. Without a zone, it is in the server's --zone."""
    before: Annotated[datetime | None, Blank] = None
    """Look up to this time."""
    top: int = Field(default=24, ge=1, le=MAX_TOP)
    """How many tracks to return."""


class Search(Filters):
    """Images of one vehicle, either stored or uploaded, and where to look for it."""

    crop: list[str] = Field(default=[], max_length=MAX_IMAGES)
    """IDs of stored crops of the vehicle. Their own tracks are left out of the results."""
    upload: list[str] = Field(default=[], max_length=MAX_IMAGES)
    """Or the IDs that a recent search gave to its uploaded images."""

    def link(self, path: str = "/search", **changes: Any) -> str:
        """Return the address of this search, with some fields changed."""
        fields = self.model_copy(update=changes).model_dump(exclude_defaults=True)
        return f"{path}?{urlencode(fields, doseq=True)}"


class Crop(Schema):
    """An image of a vehicle. What is not known of it is null."""

    id: str
    """Its picture is at /images/{id}."""
    path: str | None = None
    camera: str | None = None
    recording: str | None = None
    track: str | None = None
    time: datetime | None = None
    """In UTC."""

    @classmethod
    def of(cls, record: object, **more: Any) -> Self:
        """Convert one of a gallery's records."""
        fields = {key: value for key, value in vars(record).items() if key in cls.model_fields}
        fields |= more
        if (seconds := fields["time"]) is not None:
            fields["time"] = datetime.fromtimestamp(round(seconds, 3), UTC)
        return cls(**fields)


class Hit(Crop):
    """The crop of one track that is most like the query."""

    similarity: float
    """The cosine of the two embeddings."""
    match: bool
    """Whether it is more alike than another vehicle is likely to be."""
    same: bool | None
    """A person's verdict, if there is one."""

    @property
    def counts(self) -> bool:
        """Whether to take it for the vehicle. A person's word outweighs the model's."""
        return self.match if self.same is None else self.same


class Results(Schema):
    """The answer to a search."""

    query: list[Crop]
    """The images searched by. Verdicts are recorded against the first."""
    hits: list[Hit]
    """Best first."""
    timeline: list[Crop]
    """The stored query, and the hits that are confirmed, or match and are not rejected, by time."""


class Verdict(Schema):
    """A person's word on whether two images show one vehicle."""

    query: str
    """The ID of a search's first image."""
    crop: str
    """The ID of a hit."""
    same: bool | None
    """True confirms, false rejects, and null takes the verdict back."""


class Summary(Schema):
    """What a gallery holds."""

    crops: int
    cameras: dict[str, int]
    """Each camera's number of crops."""
