"""Crops' embeddings by one model: the newest in SQLite, and the rest in LanceDB.

A new embedding goes into a buffer in SQLite, in the same transaction as its crop, and moves to
LanceDB in a large batch. So adding one crop is quick and atomic, and leaves no small files. A small
gallery never leaves the buffer, and is spared the second that importing LanceDB takes.
"""

import shutil
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from samecar.arrays import Floats, Texts
from samecar.data.crops import texts
from samecar.gallery.database import Database, column, scalar
from samecar.gallery.filters import one_of

if TYPE_CHECKING:
    from samecar.gallery.table import VectorTable

FIRST_FLUSH, LATER_FLUSHES = 16_384, 1024
"""How many rows the buffer holds before they move."""

_ROWS_A_BLOCK = 512


class VectorStore:
    """Callers that write hold the gallery's lock. `where` is a condition from `filters`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fingerprint = folder.name.removeprefix("model-")
        self._mine = one_of("model", [self.fingerprint])
        self._blocks: dict[tuple[int, int, int], tuple[Texts, Floats]] = {}

    @cached_property
    def table(self) -> "VectorTable":
        from samecar.gallery.table import VectorTable

        return VectorTable(self.folder)

    def has_table(self, db: Connection) -> bool:
        return bool(scalar(db, f"SELECT 1 FROM vector_tables WHERE {self._mine}"))

    def put(self, db: Connection, vectors: Mapping[str, Floats]) -> None:
        """Store embeddings by crop ID. Store one again when its crop's camera or time changes."""
        rows = ((self.fingerprint, id, vector.tobytes()) for id, vector in vectors.items())
        db.executemany("REPLACE INTO buffer (model, id, vector) VALUES (?, ?, ?)", rows)

    def get(self, db: Connection, ids: Collection[str]) -> dict[str, Floats]:
        """Return the embeddings of those of these crops that have one."""
        rows = db.execute(
            f"SELECT id, vector FROM buffer WHERE {self._mine} AND {one_of('id', ids)}"
        )
        found = {id: np.frombuffer(vector, np.float32) for id, vector in rows}
        if (rest := [id for id in ids if id not in found]) and self.has_table(db):
            found |= self.table.vectors(rest)
        return found

    def nearest(
        self, db: Connection, vector: Floats, count: int, where: str | None
    ) -> dict[str, float]:
        """Return up to `count` crops that meet `where`, nearest first, with their rough cosines."""
        found = self._nearest_in_buffer(db, vector, count, where)
        if self.has_table(db):
            from samecar.gallery import indexing

            found = indexing.nearest(self.table, vector, count, where) | found
        return dict(sorted(found.items(), key=lambda item: -item[1])[:count])

    def flush(self, database: Database, more_coming: bool = False, rebuild: bool = False) -> None:
        """Move the buffer to LanceDB if it is full, and keep the index up to date."""
        with database.reading() as db:
            has_table = self.has_table(db)
            waiting = scalar(db, f"SELECT count(*) FROM buffer WHERE {self._mine}")
        is_full = waiting >= (LATER_FLUSHES if has_table else FIRST_FLUSH)
        if not (is_full or (has_table and rebuild)):
            return
        from samecar.gallery import indexing

        if waiting:
            self.move_buffer(database)
        if rebuild:
            indexing.rebuild(self.table)
        else:
            indexing.refresh(self.table, more_coming)

    def erase_deleted(self, database: Database) -> None:
        """Leave nothing in LanceDB's files of crops that the database no longer has."""
        with database.reading() as db:
            if not self.has_table(db):
                return self.drop_table()
            gone = set(self.table.ids()).difference(column(db, "SELECT id FROM crops"))
        self.table.delete(list(gone))
        return self.flush(database, rebuild=True)

    def drop_table(self) -> None:
        """Delete a table that the database does not know of, such as one that a kill left."""
        vars(self).pop("table", None)
        if (files := self.folder / "crops.lance").exists():
            shutil.rmtree(files)

    def move_buffer(self, database: Database) -> None:
        """Move the buffer, which must not be empty, to LanceDB."""
        from samecar.gallery.table import VectorTable

        query = (
            f"SELECT id, camera, time, vector FROM buffer JOIN crops USING (id) WHERE {self._mine}"
        )
        with database.reading() as db:
            ids, cameras, times, blobs = zip(*db.execute(query), strict=True)
            has_table = self.has_table(db)
        vectors = stacked(blobs, np.float32)
        if not has_table:
            self.drop_table()
            VectorTable.create(self.folder, vectors.shape[1])
        # Until the buffer is emptied the rows are in both places, which does no harm.
        self.table.put(ids, cameras, times, vectors)
        with database.writing() as db:
            db.execute("REPLACE INTO vector_tables VALUES (?)", [self.fingerprint])
            db.execute(f"DELETE FROM buffer WHERE {self._mine}")

    def _nearest_in_buffer(
        self, db: Connection, vector: Floats, count: int, where: str | None
    ) -> dict[str, float]:
        if not (blocks := self._read_buffer(db)):
            return {}
        ids = np.concatenate([ids for ids, _ in blocks])
        cosines = np.concatenate([vectors @ vector for _, vectors in blocks])
        if where:
            query = "SELECT id FROM buffer CROSS JOIN crops USING (id)"
            passing = set(column(db, f"{query} WHERE {self._mine} AND {where}"))
            passes = np.array([id in passing for id in ids])
            ids, cosines = ids[passes], cosines[passes]
        best = np.argsort(-cosines, kind="stable")[:count]
        return dict(zip(ids[best], cosines[best].tolist(), strict=True))

    def _read_buffer(self, db: Connection) -> list[tuple[Texts, Floats]]:
        """Return the buffer in blocks, reading only those that have changed since the last call."""
        keys = db.execute(
            f"SELECT min(number), max(number), count(*) FROM buffer WHERE {self._mine} "
            f"GROUP BY number / {_ROWS_A_BLOCK}"
        )
        query = f"SELECT id, vector FROM buffer WHERE number BETWEEN ? AND ? AND +{self._mine}"
        known, blocks = self._blocks, {}
        for key in keys.fetchall():
            if key in known:
                blocks[key] = known[key]
            else:
                ids, blobs = zip(*db.execute(query, key[:2]), strict=True)
                blocks[key] = texts(ids), stacked(blobs, np.float32)
        self._blocks = blocks
        return list(blocks.values())


def stacked(blobs: Iterable[bytes], dtype: DTypeLike) -> np.ndarray:
    """Read stored vectors as the rows of one array."""
    rows = list(blobs)
    flat = np.frombuffer(bytearray().join(rows), dtype)
    return flat.reshape(len(rows), len(flat) // max(1, len(rows)))
