"""Files on disk: atomic writes, folder locks, users' text and versioned JSON records."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from samecar.errors import InputError

Record = TypeVar("Record", bound=BaseModel)

RUN_MARKER = ".samecar"


def read_text(path: Path) -> str:
    """Read a user's text file, in UTF-8, UTF-16 or Windows-1252."""
    from ftfy import guess_bytes  # It takes a while to import.

    try:
        return guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError(f"{path} is cut off or damaged: it is not whole UTF-16 text.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file name to write to, which replaces `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _remove_abandoned(path: Path) -> None:
    """Delete the temporary files of earlier attempts at `path` whose process was killed."""
    for partial in _partials(path.parent.absolute(), int(time.monotonic())):
        if attempt := re.fullmatch(rf"\.partial-(\d{{1,9}})-{re.escape(path.name)}", partial.name):
            from psutil import pid_exists

            if not pid_exists(int(attempt[1])):
                with suppress(OSError):
                    partial.unlink()


@lru_cache(maxsize=64)
def _partials(folder: Path, second: int) -> list[Path]:
    """List a folder once a second at most, so that filling it with files stays linear."""
    return list(folder.glob(".partial-*"))


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Lock `folder` against other processes. The lock is released if this one dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another process is writing here. Wait for it.") from None
    try:
        yield
    finally:
        lock.release()


def holds_other_files(folder: Path, marker: str) -> bool:
    """Whether this is a file, or a folder that has visible files and no `marker` file."""
    has_files = any(not each.name.startswith(".") for each in folder.glob("*"))
    return folder.is_file() or (has_files and not (folder / marker).exists())


def take_over(folder: Path) -> None:
    """Mark a locked folder so that it is never read as crops, and delete half-written files."""
    (folder / RUN_MARKER).touch()
    for left_by_a_kill in folder.rglob(".partial-*"):
        left_by_a_kill.unlink()


def write_record(path: Path, record: BaseModel) -> None:
    """Save a record as JSON."""
    with replacing(path) as partial:
        partial.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_record(path: Path, kind: type[Record]) -> Record:
    """Load a record. The default of its class's `format` field is the newest that we know."""
    newest = kind.model_fields["format"].default
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] <= newest:
            return kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {describe(error)}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged: it is not JSON with a format version.") from error
    raise InputError(
        f"{path} has format {fields['format']}, and this samecar reads up to {newest}. "
        "Upgrade samecar."
    )


def describe(error: ValidationError) -> str:
    """Put pydantic's validation errors on one line."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
        for problem in error.errors()
    )


def cache_folder() -> Path:
    """Where results that can be made again are kept. It never holds users' images."""
    return Path(os.getenv("SAMECAR_CACHE") or user_cache_path("samecar"))
