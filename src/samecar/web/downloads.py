"""Responses that are files."""

from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Self

from starlette.responses import Response

from samecar.data.tables import write_table


class Jpeg(Response):
    """A picture."""

    media_type = "image/jpeg"


class Csv(Response):
    """A table that a browser saves."""

    media_type = "text/csv"

    @classmethod
    def of(cls, name: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> Self:
        table = StringIO()
        write_table(table, header, rows)
        download = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
        # Without the byte order mark, Excel would misread accents.
        return cls(table.getvalue().encode("utf-8-sig"), headers=download)
