"""CSV files, read as people and spreadsheets save them and written so that text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

from samecar.data.names import clean_name, plain
from samecar.errors import InputError, some
from samecar.storage import read_text, replacing
from samecar.wording import plural

MAX_BYTES = 2 * 10**9
MAX_ROWS = 20_000_000
DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_END = "\x03"
_NUMBER = re.compile(r"-\d+(\.\d+)?")

Aliases = Mapping[str, Sequence[str]]
"""Other headings for each column, with the preferred first."""


@dataclass(frozen=True)
class Table:
    """The cells of a file, as text."""

    path: Path
    columns: dict[str, list[str]]
    """The wanted columns, by our names. An optional one that the file lacks is absent."""
    extra: dict[str, list[str]]
    """All other columns that have a heading, by that heading."""
    lines: list[int]

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        """Name a row for a message."""
        return f"{self.path}, line {self.lines[row]}"

    def rows(self) -> Iterator[dict[str, str]]:
        for cells in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, cells, strict=True))


class _Header(NamedTuple):
    line: int
    delimiter: str
    headings: list[str]
    indices: dict[str, int]
    """Where each wanted column is."""


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Aliases | None = None,
) -> Table:
    """Read a CSV by its header, passing over any title and blank rows.

    Case, spaces and punctuation in a heading do not count: `Camera ID` is `camera_id`.
    """
    path = Path(path)
    lines = read_lines(path)
    spellings = {name: (name, *(aliases or {}).get(name, ())) for name in (*required, *optional)}
    header = _find_header(path, lines, required, spellings)
    numbers, rows = [], []
    for line, cells in _body(path, lines, header):
        numbers.append(line)
        rows.append(cells)

    def column(index: int) -> list[str]:
        return [_as_typed(cells[index]) for cells in rows]

    extra: dict[str, list[str]] = {}
    for index, heading in enumerate(header.headings):
        if heading and index not in header.indices.values():
            extra[f"{heading} {index + 1}" if heading in extra else heading] = column(index)
    return Table(path, {name: column(at) for name, at in header.indices.items()}, extra, numbers)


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
        return io.StringIO(read_text(path), newline="").readlines()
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
    path: Path, lines: list[str], required: Sequence[str], spellings: Aliases
) -> _Header:
    """Take the line and the delimiter that name most of the wanted columns."""
    candidates = []
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], start=1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
            headings = [_heading(cell) for cell in cells]
            indices = _find_columns(headings, spellings)
            if indices.keys() >= set(required):
                candidates.append(_Header(number, delimiter, headings, indices))
    if not candidates:
        first = next((line.strip() for line in lines if line.strip()), "")
        found = f"It begins {first[:80]!r}." if first else "It is empty."
        raise InputError(f"{path} needs a header row with: {', '.join(required)}. {found}")

    def fit(header: _Header) -> tuple[int, int]:
        return len(header.indices), len(header.headings)

    header = max(candidates, key=fit)
    keys = [plain(heading) for heading in header.headings]
    if twice := [name for name, index in header.indices.items() if keys.count(keys[index]) > 1]:
        raise InputError(f"{path}, line {header.line}: there are two columns named {some(twice)}.")
    return header


def _find_columns(headings: list[str], spellings: Aliases) -> dict[str, int]:
    keys = {plain(heading): index for index, heading in enumerate(headings)}
    found = {
        name: [keys[key] for key in map(plain, names) if key in keys]
        for name, names in spellings.items()
    }
    return {name: indices[0] for name, indices in found.items() if indices}


def _body(path: Path, lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of data with its line number, padded to the header's width."""
    width, headings = len(header.headings), [each.lower() for each in header.headings]
    first = min(header.indices.values())
    for line, cells in _rows(path, lines, header.line, header.delimiter):
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{path}, line {line} has {plural(len(cells), 'cell')}, and the header {width}. "
                f"Put quotes round a value that contains {header.delimiter!r}."
            )
        cells += [""] * (width - len(cells))
        # Joining two files repeats the header.
        if cells[first] and _heading(cells[first]).lower() in headings:
            again = [_heading(cell).lower() for cell in cells[:width]]
            if all(again[index] == headings[index] for index in header.indices.values()):
                continue
            if sorted(again) == sorted(headings):
                raise InputError(f"{path}, line {line} repeats the header in another order.")
        yield line, cells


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


def _heading(cell: str) -> str:
    return clean_name(cell).strip('#" ')


def _needs_guard(text: str) -> bool:
    """Whether a spreadsheet would run this text, or reading would trim it."""
    bare = text.lstrip("'")
    is_formula = bare.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(bare)
    return is_formula or bare != bare.strip()


def _as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell.strip()
