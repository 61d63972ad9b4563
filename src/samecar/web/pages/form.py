"""A page's address as people type and share it, which is more forgiving than the API."""

import re
from datetime import date, datetime, timedelta
from typing import Any, TypeVar

from dateutil import parser
from pydantic import TypeAdapter

from samecar.data.times import is_at_clock_change, parse_datetime
from samecar.web.inputs import Input, Seen
from samecar.web.pages.addresses import Address
from samecar.web.service import Service

Model = TypeVar("Model", bound=Input)

_SEEN: TypeAdapter[Any] = TypeAdapter(Seen)
_TIME_OF_DAY = re.compile(r"(\d\d?)(?:[:.h]?(\d\d))?(?:[:.](\d\d))?\s*([ap]m)?", re.IGNORECASE)
_HAS_TIME_OF_DAY = re.compile(r":|\d{6}|\d\s*[ap]m|T\d", re.IGNORECASE)


class Form:
    """An address with its times read. A time that is wrong has an error, and is not applied."""

    def __init__(self, asked: Address, service: Service) -> None:
        self.asked = asked
        self.times: dict[str, datetime] = {}
        self.errors: dict[str, str] = {}
        self._zone = service.zone
        period = service.gallery.period()
        last = datetime.fromtimestamp(period[1], self._zone) if period else datetime.now(self._zone)
        self.day = last.date()
        """The date of a time that is typed without one: the last that the gallery has."""
        self._read("time", self.day)
        self._read("after", self.day)
        after = self.times.get("after")
        self._read("before", after.date() if after else self.day)
        if after and self.times.get("before", after) < after:
            self.errors["before"] = "This is earlier than From, so it is not applied."
            del self.times["before"]

    def text(self, name: str) -> str:
        """What a time's field shows: the whole date and time, or else what was typed."""
        if (time := self.times.get(name)) is None:
            return getattr(self.asked, name)
        # In the hour that repeats when the clocks go back, only the offset says which is meant.
        shown = time if is_at_clock_change(time) else time.replace(tzinfo=None)
        return shown.isoformat(" ", "seconds" if time.second else "minutes")

    def query(self, **changes: Any) -> dict[str, Any]:
        """The parameters that apply, for a link to this page with some of them changed."""
        given = self.asked.model_dump(exclude_defaults=True, exclude={"page", *self.errors})
        return given | {name: self.text(name) for name in self.times} | changes

    def to(self, model: type[Model]) -> Model:
        """What applies, as the API would be asked for it."""
        given = self.asked.model_dump(exclude_defaults=True, exclude=set(self.errors)) | self.times
        return model.model_validate(
            {name: given[name] for name in model.model_fields.keys() & given}
        )

    def _read(self, name: str, day: date) -> None:
        if not (text := getattr(self.asked, name, "").strip()):
            return
        try:
            time = _parse(text, day, is_end=name == "before")
            local = time.replace(tzinfo=time.tzinfo or self._zone).astimezone(self._zone)
            self.times[name] = _SEEN.validate_python(local)
        except ValueError:
            self.errors[name] = f"Write a time such as 08:30, or {self.day} 08:30."


def _parse(text: str, day: date, is_end: bool) -> datetime:
    if clock := _TIME_OF_DAY.fullmatch(text):
        hour, minute, second = (part or "00" for part in clock.groups()[:3])
        midnight = datetime(day.year, day.month, day.day)
        if (hour, minute, second) == ("24", "00", "00"):
            return midnight + timedelta(days=1)
        return parser.parse(f"{hour}:{minute}:{second} {clock[4] or ''}", default=midnight)
    # "Until 14 March" takes in that day.
    return parse_datetime(text) + timedelta(days=is_end and not _HAS_TIME_OF_DAY.search(text))
