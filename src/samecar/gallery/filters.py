"""SQL conditions on the table of crops. Users' text enters them only as quoted values."""

from collections.abc import Iterable

from lancedb.util import value_to_sql

from samecar.data.times import parse_time
from samecar.errors import InputError
from samecar.gallery.records import Time

Names = str | Iterable[str]


def one_of(column: str, names: Names | None) -> str | None:
    """Select the rows that have any of these values. None selects every row."""
    if names is None:
        return None
    values = [value_to_sql(str(name)) for name in ([names] if isinstance(names, str) else names)]
    return f"{column} IN ({', '.join(values)})" if values else "false"


def seen_between(after: Time | None, before: Time | None) -> str | None:
    """Select from `after` up to but not including `before`. An unknown time is in no range."""
    start, end = (None if time is None else parse_time(time) for time in (after, before))
    if start is not None and end is not None and start > end:
        raise InputError(f"No time is both after {after} and before {before}.")
    return all_of(
        None if start is None else f"time >= {start!r}", None if end is None else f"time < {end!r}"
    )


def older_than(before: Time | None) -> str | None:
    """Select by age. A crop with no time was seen before it was added."""
    return None if before is None else f"coalesce(time, added) < {parse_time(before)!r}"


def all_of(*conditions: str | None) -> str | None:
    """Select the rows that meet every condition given."""
    return " AND ".join(condition for condition in conditions if condition) or None
