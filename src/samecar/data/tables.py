"""CSV files, read as people and spreadsheets save them and written so that text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from samecar.errors import InputError, some
from samecar.storage import replacing

MAX_BYTES = 2 * 10**9
MAX_ROWS = 20_000_000
DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_END = "\x03"
_NUMBER = re.compile(r"-\d+(\.\d+)?")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, as text. An optional column that it lacks is absent."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        """Name a row for a message."""
        return f"{self.path}, line {self.lines[row]}"

    def rows(self) -> Iterator[dict[str, str]]:
        for cells in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, cells, strict=True))


def read_table(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the named columns, given in lower case. Titles, blank rows and other columns go."""
    path = Path(path)
    lines = read_lines(path)
    start, delimiter, header = _find_header(path, lines, required)
    places = {name: header.index(name) for name in (*required, *optional) if name in header}
    if twice := [name for name in places if header.count(name) > 1]:
        raise InputError(f"{path}, line {start}: there are two columns named {some(twice)}.")

    table = Table(path, {name: [] for name in places}, [])
    for line, cells in _rows(path, lines, start, delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line} has {len(cells)} cells, and the header {len(header)}. "
                f"Put quotes round a value that contains {delimiter!r}."
            )
        cells += [""] * (len(header) - len(cells))
        # Joining two files repeats the header.
        if all(_column_name(cells[places[name]]) == name for name in places):
            continue
        table.lines.append(line)
        for name, place in places.items():
            table.columns[name].append(_as_typed(cells[place]))
    return table


def write_table(
    target: str | Path | IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write a CSV in which no spreadsheet finds a formula. A file appears only once it is whole."""
    if isinstance(target, str | Path):
        with (
            replacing(Path(target)) as partial,
            partial.open("w", encoding="utf-8", newline="") as file,
        ):
            write_table(file, header, rows)
        return
    writer = csv.writer(target)
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell for cell in row
        )


def read_lines(path: Path) -> list[str]:
    """Read a text file that is within our limits. Each line keeps its ending."""
    try:
        _check_limits(path)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return file.readlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _check_limits(path: Path) -> None:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES / 1e9:g} GB for a table.")
    if size > MAX_ROWS:
        with path.open("rb") as file:
            rows = sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))
        if rows > MAX_ROWS:
            raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows for a table.")


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Return the number of the first line that names the columns, its delimiter and the names."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], start=1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
            header = [_column_name(cell) for cell in cells]
            if set(required) <= set(header):
                return number, delimiter, header
    first = next((line.strip() for line in lines if line.strip()), "")
    found = f"It begins {first[:80]!r}." if first else "It is empty."
    raise InputError(f"{path} needs a header row with: {', '.join(required)}. {found}")


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and cells of each row that is not blank."""
    # An unclosed quotation mark would take in the rest of the file, and this last line with it.
    body = chain(islice(lines, start, None), [_END])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("one is never closed")
            if "".join(cells).strip():
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: check its quotation marks ({error}).") from None


def _column_name(cell: str) -> str:
    return cell.strip().strip('\ufeff#" ').lower().replace(" ", "_")


def _needs_guard(text: str) -> bool:
    """Whether a spreadsheet would run this text, or reading would trim it."""
    bare = text.lstrip("'")
    is_formula = bare.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(bare)
    return is_formula or bare != bare.strip()


def _as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell.strip()
