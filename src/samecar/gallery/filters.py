"""Users' filters, checked and turned into SQL that both SQLite and LanceDB take.

Users' text enters a condition only as a quoted value.
"""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

from samecar.data.names import clean_name
from samecar.data.times import parse_time
from samecar.errors import InputError, some
from samecar.gallery.records import Time

Names = str | Iterable[str]

MAX_ROWS = 10_000
_MAX_PAGE = 10**9


def as_list(names: Names) -> list[str]:
    """Take one name or several."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def as_text(value: object) -> str:
    """Make a value storable. A file's name, for one, may hold bytes that are not UTF-8."""
    return str(value).encode(errors="replace").decode().replace("\0", "?")


def as_name(value: object) -> str | None:
    """Spell a camera, track, class or colour as it is stored. An empty name is unknown."""
    return None if value is None else as_text(clean_name(str(value))) or None


def as_seconds(time: Time | None) -> float | None:
    """Read a time that may be unknown."""
    return None if time is None else parse_time(time)


def one_of(column: str, values: Iterable[object]) -> str:
    """Select the rows that have any of these whole numbers or texts."""
    listed = ", ".join(
        str(value) if isinstance(value, int) else "'" + as_text(value).replace("'", "''") + "'"
        for value in values
    )
    return f"{column} IN ({listed})" if listed else "false"


def named(column: str, names: Names | None) -> str | None:
    """Select by one name or several, however they are spelt. None selects every row."""
    return None if names is None else one_of(column, (as_name(n) or "" for n in as_list(names)))


def on_cameras(db: Connection, names: Names | None, column: str = "camera") -> str | None:
    """Select by camera. An unknown one is refused, since no results would look like an answer."""
    if names is None:
        return None
    wanted, known = [as_name(name) or "" for name in as_list(names)], totals(db, "camera")
    if unknown := sorted(set(wanted).difference(known)):
        cameras = f"Its cameras are {some(known, 20)}." if known else "It has no cameras."
        raise InputError(f"The gallery has no camera {some(map(repr, unknown))}. {cameras}")
    return one_of(column, wanted)


def check_capitals(names: Iterable[str | None], cameras: Collection[str]) -> None:
    """Where a camera may be one that the gallery lacks, still refuse a slip of the shift key."""
    by_fold = {camera.casefold(): camera for camera in cameras}
    for name in names:
        if name and name not in cameras and (meant := by_fold.get(name.casefold())):
            raise InputError(f"The gallery has no camera {name!r}. Did you mean {meant!r}?")


def between(after: Time | None, before: Time | None, column: str = "time") -> str | None:
    """Select from `after` up to but not including `before`. An unknown time is in no range."""
    start, end = as_seconds(after), as_seconds(before)
    if start is not None and end is not None and start > end:
        raise InputError(f"No time is both after {after} and before {before}.")
    return all_of(
        None if start is None else f"{column} >= {start!r}",
        None if end is None else f"{column} < {end!r}",
    )


def all_of(*conditions: str | None) -> str | None:
    """Select the rows that meet every condition given."""
    return " AND ".join(condition for condition in conditions if condition) or None


def page_of(page: int, per_page: int) -> str:
    """Return the clause that cuts one page from a result. Pages count from 0."""
    if not (0 <= page < _MAX_PAGE and 0 < per_page <= MAX_ROWS):
        raise InputError(
            f"A page's number is under {_MAX_PAGE:,}, and it holds from 1 to {MAX_ROWS:,} rows."
        )
    return f"LIMIT {per_page:d} OFFSET {page * per_page:d}"


def totals(db: Connection, column: str, counted: str = "tracks") -> dict[str, int]:
    """Count the tracks or crops of each camera, vehicle_class or colour, in order of name."""
    query = f"SELECT {column}, sum({counted}) FROM totals WHERE {column} != '' GROUP BY 1"
    return dict(db.execute(f"{query} ORDER BY 1"))
