"""What outlives a change of model: thumbnails and people's verdicts, in SQLite."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from samecar.errors import InputError
from samecar.gallery.records import Verdict

_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS thumbnails (
    id TEXT PRIMARY KEY, uploaded INTEGER NOT NULL, jpeg BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS kinds ON thumbnails (uploaded, id);
CREATE TABLE IF NOT EXISTS verdicts (
    query TEXT NOT NULL, crop TEXT NOT NULL, same INTEGER NOT NULL, PRIMARY KEY (query, crop)
);
CREATE INDEX IF NOT EXISTS by_crop ON verdicts (crop);
"""
_PATIENCE_SECONDS = 120
# Readers wait for a deletion, so each one is short.
_DELETIONS_AT_ONCE = 1000


class Album:
    """Each call has its own connection, so any thread or process may make it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "album.sqlite"

    def create(self) -> None:
        self._path.touch()
        with self._transaction() as database:
            database.executescript(_SCHEMA)

    def add(self, thumbnails: Mapping[str, bytes]) -> None:
        with self._transaction() as database:
            database.executemany("REPLACE INTO thumbnails VALUES (?, 0, ?)", thumbnails.items())

    def thumbnail(self, id: str) -> bytes | None:
        with self._transaction() as database:
            row = database.execute("SELECT jpeg FROM thumbnails WHERE id = ?", [id]).fetchone()
        return row and row[0]

    def judge(self, query: str, crop: str, same: bool | None, upload: bytes | None = None) -> None:
        """Record a verdict in place of any on this pair. An upload is kept while it has one."""
        with self._transaction() as database:
            database.executemany(
                "DELETE FROM verdicts WHERE query = ? AND crop = ?", [(query, crop), (crop, query)]
            )
            if same is None:
                _drop_unused_uploads(database)
                return
            database.execute("INSERT INTO verdicts VALUES (?, ?, ?)", [query, crop, same])
            if upload:
                database.execute(
                    "INSERT OR IGNORE INTO thumbnails VALUES (?, 1, ?)", [query, upload]
                )

    def verdicts(self) -> list[Verdict]:
        with self._transaction() as database:
            rows = database.execute("SELECT query, crop, same FROM verdicts")
            return [Verdict(query, crop, bool(same)) for query, crop, same in rows]

    def verdicts_beside(self, id: str) -> dict[str, bool]:
        """Map each ID that was judged beside this one, as query or as hit, to the verdict."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT crop, same FROM verdicts WHERE query = :id "
                "UNION SELECT query, same FROM verdicts WHERE crop = :id",
                {"id": id},
            )
            return {other: bool(same) for other, same in rows}

    def keep_only(self, ids: Iterable[str]) -> None:
        """Erase every other crop's thumbnail and verdicts, and the uploads that then have none."""
        with self._transaction() as database:
            stored = {
                id for (id,) in database.execute("SELECT id FROM thumbnails WHERE uploaded = 0")
            }
        gone = [{"id": id} for id in stored.difference(ids)]
        for start in range(0, len(gone), _DELETIONS_AT_ONCE):
            some = gone[start : start + _DELETIONS_AT_ONCE]
            with self._transaction() as database:
                database.executemany("DELETE FROM thumbnails WHERE id = :id", some)
                database.executemany("DELETE FROM verdicts WHERE query = :id OR crop = :id", some)
                _drop_unused_uploads(database)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        address = f"{self._path.as_uri()}?mode=rw"
        try:
            with (
                closing(sqlite3.connect(address, _PATIENCE_SECONDS, uri=True)) as database,
                database,
            ):
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self._path} cannot be used: {error}.") from error


def _drop_unused_uploads(database: sqlite3.Connection) -> None:
    database.execute(
        "DELETE FROM thumbnails WHERE uploaded = 1 AND id NOT IN (SELECT query FROM verdicts)"
    )
