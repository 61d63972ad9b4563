"""The parameters of each page's address. Times are text here, for `Form` to read."""

from pydantic import ConfigDict, Field

from samecar.web.inputs import MAX_IMAGES, MAX_TOP, Input, Page


class Address(Input):
    """Unknown parameters, such as those that mail programs add to a shared link, are ignored."""

    model_config = ConfigDict(extra="ignore")

    after: str = ""
    before: str = ""


class SearchAddress(Address):
    """As the API's `Search`."""

    crop: list[str] = Field(default=[], max_length=MAX_IMAGES)
    upload: list[str] = Field(default=[], max_length=MAX_IMAGES)
    camera: str = ""
    time: str = ""
    in_camera: list[str] = []
    top: int = Field(default=24, ge=1, le=MAX_TOP)


class FindAddress(Address):
    """As the API's `TrackFilters`."""

    in_camera: list[str] = []
    vehicle_class: list[str] = []
    colour: list[str] = []
    page: Page = 1


class TrafficAddress(Address):
    """A period, and the length of its intervals."""

    interval: str = "15min"


class PairsAddress(Address):
    """The legs or trips from one camera to another."""

    origin: str
    destination: str
    page: Page = 1
