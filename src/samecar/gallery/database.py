"""The SQLite file that holds everything but the model and the vector index."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from samecar.errors import InputError

_PATIENCE_SECONDS = 600
_PAGE_BYTES = 8192
_MOST_BYTES_CHECKED = 256 * 2**20


class Database:
    """Each transaction has its own connection, so any thread or process may begin one.

    With the write-ahead log, a reader sees one moment's state and waits for nobody.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "album.sqlite"

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._connect() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Make all of the block's changes or none."""
        with self._connect() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            if db.total_changes:
                db.execute("UPDATE state SET revision = revision + 1")

    @contextmanager
    def creating(self) -> Iterator[Connection]:
        """Make the tables, in one transaction with whatever the block puts in them."""
        self.path.touch()
        with self._connect() as db, db:
            db.executescript(
                f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = FULL;"
                "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
                + Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            )
            yield db

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Let several transactions share the wait for the disk that the last to close pays."""
        with self._connect() as db:
            scalar(db, "PRAGMA user_version")
            yield

    def format(self) -> int:
        """Return the format version, or 0 if there are no tables."""
        if not self.path.exists():
            return 0
        with self.reading() as db:
            has_tables = scalar(db, "SELECT 1 FROM sqlite_master")
            return scalar(db, "PRAGMA user_version") or has_tables or 0

    def check(self) -> None:
        """Refuse a damaged file. A large one is only checked for having been cut off."""
        size = self.path.stat().st_size
        with self.reading() as db:
            found = "ok" if size > _MOST_BYTES_CHECKED else scalar(db, "PRAGMA quick_check(1)")
        if size % _PAGE_BYTES or found != "ok":
            raise self.damaged("it is cut off" if found == "ok" else found.splitlines()[-1])

    def empty_log(self) -> None:
        """Wait for readers, then cut the log, which holds deleted data and takes up space."""
        with self._connect() as db:
            if scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
                raise InputError(f"Another program is holding {self.path} open. Close it.")

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path} is damaged: {cause}. Restore the gallery from a backup, or index the "
            "crops into a new one."
        )

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        # Even a reader makes the log's files, unless it is told that nothing can write.
        is_fixed = not (os.access(self.path.parent, os.W_OK) or Path(f"{self.path}-wal").exists())
        address = f"{self.path.as_uri()}?{'immutable=1' if is_fixed else 'mode=rw'}"
        try:
            db = sqlite3.connect(address, _PATIENCE_SECONDS, isolation_level=None, uri=True)
            with closing(db):
                db.executescript(
                    "PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL;"
                    "PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY"
                )
                yield db
        except sqlite3.OperationalError as error:
            raise InputError(f"{self.path} cannot be used: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(error) from error


def scalar(db: Connection, query: str, *parameters: object) -> Any:
    """Return the first cell of a query's result, or None if it has no rows."""
    row = db.execute(query, parameters).fetchone()
    return row and row[0]


def column(db: Connection, query: str, *parameters: object) -> list[Any]:
    """Return the first cell of each row."""
    return [row[0] for row in db.execute(query, parameters)]
