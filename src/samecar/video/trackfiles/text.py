"""Track files with a box a line: MOTChallenge's format, its relatives, and any with a header."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.data.names import plain
from samecar.data.tables import read_lines
from samecar.errors import InputError
from samecar.video.trackfiles import columns
from samecar.video.trackfiles.columns import FORMATS, TEXT_COLUMNS, Rows

_NUMBER = re.compile(r'"?[-+]?\d+([.,]\d*)?(e[-+]?\d+)?"?', re.IGNORECASE)
_LARGEST = 2**53
_MOST_CLASSES = 1000


def read_text(path: Path, format_name: str | None) -> Rows:
    """Follow the header if there is one, else the named format, else the look of the rows."""
    named = columns.indices_by_format(format_name)
    body = _Body.of(path)
    indices = columns.indices_by_header(body.header)
    is_spelt_out = "," in (format_name or "")
    if body.header and not is_spelt_out and not (named and columns.lacks(indices)):
        columns.require(path, body.header, indices)
        return Rows(body.read(indices), columns.first_frame_by_header(body.header))
    name = format_name if named else _recognise(body)
    indices = named or columns.indices_by_format(name) or {}
    first_frame = 0 if name == "kitti" else None
    rows = Rows(body.read(indices), first_frame, is_box_form_known=bool(named) or name != "mot")
    if "confidence" in indices and not is_spelt_out:
        _find_class_column(body, rows, is_named=bool(named))
    return rows


@dataclass(frozen=True)
class _Body:
    """The lines that hold boxes."""

    path: Path
    header: list[str]
    lines: list[str]
    numbers: list[int]
    delimiter: str | None

    @classmethod
    def of(cls, path: Path) -> "_Body":
        lines = {n: line for n, line in enumerate(read_lines(path), 1) if line.strip(' ,;"\t\r\n')}
        first = next((n for n, line in lines.items() if _is_a_row(line)), None)
        if first is None:
            raise InputError(f"{path} has no boxes. Each line must begin: {FORMATS['mot']}.")
        above = next((lines[n] for n in range(first - 1, 0, -1) if n in lines), "")
        delimiter = _delimiter(lines[first])
        header = above.lstrip("#").split(_delimiter(above))
        is_named = not columns.lacks(columns.indices_by_header(header))
        is_as_wide = _delimiter(above) == delimiter and above[:1] != "#" and delimiter is not None
        is_header = is_named or (is_as_wide and sum(map(bool, map(plain, header))) >= 6)
        # Joining two files repeats the header.
        kept = [n for n, line in lines.items() if n >= first and line != above and line[0] != "#"]
        # A spreadsheet that parts cells with something else may write decimal commas.
        comma = "," if delimiter == "," else "."
        body = [lines[n].replace(",", comma) for n in kept]
        return cls(path, header if is_header else [], body, kept, delimiter)

    @property
    def first_row(self) -> list[str]:
        return [cell.strip(' "') for cell in self.lines[0].strip(" ,;\t\r\n").split(self.delimiter)]

    def column(self, index: int, kind: type = float) -> np.ndarray | None:
        """One column, or None if some line has no such cell."""
        cells = self._load(self.lines, [index], kind)
        return None if cells is None else cells[:, 0]

    def read(self, indices: dict[str, int]) -> dict[str, np.ndarray]:
        found = {}
        for name in (*TEXT_COLUMNS, "confidence"):
            if name in indices:
                found[name] = self.column(indices[name], object if name in TEXT_COLUMNS else float)
        needed = {name: index for name, index in indices.items() if name not in found}
        needed = {"frame": needed.pop("frame"), **needed}
        numbers = self._numbers(self.lines, list(needed.values()))
        texts = [name for name in TEXT_COLUMNS if name in indices]
        if numbers is None or any(found[name] is None for name in texts):
            raise self._bad_line(needed, {name: indices[name] for name in texts})
        optional = {name: cells for name, cells in found.items() if cells is not None}
        return dict(zip(needed, numbers.T, strict=True)) | optional

    def _bad_line(self, needed: dict[str, int], texts: dict[str, int]) -> InputError:
        number, line = next(
            (number, line)
            for number, line in zip(self.numbers, self.lines, strict=True)
            if self._numbers([line], list(needed.values())) is None
            or self._load([line], list(texts.values()), object) is None
        )
        return InputError(
            f"{self.path}, line {number}: expected numbers for {', '.join(needed)}, and a cell "
            f"for {', '.join(texts)}. Found {line.strip()[:80]!r}. If the columns are others, name "
            "them with --format."
        )

    def _numbers(self, lines: list[str], indices: list[int]) -> np.ndarray | None:
        """The first of these columns is the frame."""
        rows = self._load(lines, indices, float)
        if rows is None or not (np.abs(rows) < _LARGEST).all():
            return None
        return rows if ((rows[:, 0] >= 0) & (rows[:, 0] % 1 == 0)).all() else None

    def _load(self, lines: list[str], indices: list[int], kind: type) -> np.ndarray | None:
        try:
            return np.loadtxt(
                lines, kind, None, self.delimiter, usecols=indices, quotechar='"', ndmin=2
            )
        except ValueError:
            return None


def _recognise(body: _Body) -> str:
    """Name the format of a file that has no header."""
    row = body.first_row
    if not _NUMBER.fullmatch(row[0]) and len(row) >= 16:
        raise InputError(
            f"{body.path} has KITTI lines with no frame numbers. Give --tracks the folder that "
            "DeepStream wrote, with its file for each frame."
        )
    if len(row) >= 10 and not _NUMBER.fullmatch(row[2]):
        return "kitti"
    if len(row) == 9 and (heights := body.column(6)) is not None and (heights > 1).all():
        # Read as MOT, the camera would be the frame, and a track would be there many times.
        keys = [tuple(line.split(body.delimiter)[:3]) for line in body.lines]
        is_repeated = len({key[:2] for key in keys}) < len(set(keys))
        if is_repeated or (row[7] == row[8] == "-1" and np.median(heights) > 10):
            return "aicity"
    return "mot"


def _find_class_column(body: _Body, rows: Rows, is_named: bool) -> None:
    """Many trackers add a class to MOT's columns, in the seventh place or the eighth."""
    row, seventh = body.first_row, rows.columns.get("confidence")
    for index in (6, 7):
        if len(row) > index and row[index][:1].isalpha() and row[index].lower() != "nan":
            rows.columns |= body.read({"frame": 0, "class": index})
            return
    if seventh is None:
        return
    values = set(np.unique(seventh).tolist())
    is_flag = values <= {0, 1}
    may_be_class = _are_classes(seventh) and len(values) > 1 and min(values) < 10
    if may_be_class and not is_named and not (is_flag and len(row) >= 9):
        raise InputError(
            f"{body.path}: its seventh column has whole numbers, which may be confidences or "
            "classes. Say which: --format mot, or --format frame,id,left,top,width,height,class."
        )
    is_padding = len(row) >= 10 and row[7] == row[8] == row[9]
    if not is_padding and (eighth := body.column(7)) is not None and _are_classes(eighth):
        rows.columns["class"] = eighth.astype(int).astype(str)
        rows.is_ground_truth = is_flag and len(row) == 9


def _are_classes(numbers: np.ndarray) -> bool:
    return bool(((numbers % 1 == 0) & (numbers >= 0) & (numbers < _MOST_CLASSES)).all())


def _delimiter(line: str) -> str | None:
    return next((mark for mark in ";\t|," if line.strip().count(mark) >= 3), None)


def _is_a_row(line: str) -> bool:
    cells = line.split(_delimiter(line))
    return line[0] != "#" and sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) >= 4
