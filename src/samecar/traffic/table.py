"""A table of results: named columns, which can be read as arrays or as the rows of a CSV."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samecar.arrays import Ints, Mask
from samecar.data.times import format_time

_TIMES = ("interval_start", "entry_time", "exit_time")


@dataclass(frozen=True, eq=False)
class Table:
    """Times are seconds since 1970 UTC, and an unknown number is NaN."""

    columns: dict[str, NDArray[Any]]
    zone: tzinfo = UTC

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    @property
    def header(self) -> list[str]:
        return list(self.columns)

    def take(self, rows: Ints | Mask | slice) -> "Table":
        """Return the given rows, in the given order."""
        return replace(self, columns={name: each[rows] for name, each in self.columns.items()})

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary of plain values."""
        rows = zip(*(each.tolist() for each in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the rows of its CSV: times as ISO 8601, and unknown values empty."""
        return zip(*map(self._cells, self.columns), strict=True)

    def _cells(self, name: str) -> list[object]:
        column = self.columns[name]
        if name in _TIMES:
            return list(map(cache(partial(format_time, zone=self.zone)), column.tolist()))
        if column.dtype.kind == "f":
            return np.where(np.isnan(column), None, column.round(2).astype(object)).tolist()  # type: ignore[call-overload]
        return column.tolist()
