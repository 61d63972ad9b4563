"""A benchmark's files on disk, held against the lists that describe them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from samecar.data.crops import Crops, Layout, Skipped
from samecar.data.readers.entries import Entry, gather
from samecar.data.readers.files import Found, is_image
from samecar.data.tables import read_lines
from samecar.errors import InputError


@dataclass(frozen=True)
class Download:
    """A benchmark in the folder `base` of `root`. Unpacking often adds a folder or two."""

    root: Path
    base: str
    """Empty, or ending in a slash."""
    found: Found

    def file(self, *names: str) -> Path | None:
        """Return the first of these files that is there."""
        return next(filter(Path.is_file, (self.root / self.base / name for name in names)), None)

    def image(self, folder: str, name: str) -> str:
        """Return the path of an image that a list names, with or without its suffix."""
        name = name.replace("\\", "/")
        return f"{self.base}{folder}/{name}{'' if is_image(name) else '.jpg'}"

    def crops(self, listed: Iterable[Entry], layout: Layout) -> Crops:
        """Keep the images that are both listed and there, and name all others."""
        entries = list(listed)
        on_disk, named = set(self.found.images), {entry.path: None for entry in entries}
        skipped = [
            *self.found.skipped,
            *(Skipped(path, "missing") for path in named if path not in on_disk),
            *(Skipped(path, "in no list") for path in self.found.images if path not in named),
        ]
        present = (entry for entry in entries if entry.path in on_disk)
        return gather(self.root, present, skipped, layout)


def read_list(path: Path, *fields: str) -> Iterator[list[str]]:
    """Yield the words of each line, which must begin with these fields."""
    for number, line in enumerate(read_lines(path), start=1):
        if not (words := line.split()):
            continue
        if len(words) < len(fields):
            raise InputError(
                f"{path}, line {number}: expected {', '.join(fields)}, and found "
                f"{line.strip()[:80]!r}."
            )
        yield words
