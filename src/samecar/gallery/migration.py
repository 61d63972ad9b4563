"""Bringing a gallery of format 1 to format 2, in place.

Format 1 kept what is known of each crop in LanceDB, and had no tracks or vehicles. Its thumbnails
and its vector table stay where they are. The rest moves in one transaction, so a kill leaves the
database as it was, and the next opening begins again.
"""

import json
import os
import time
from dataclasses import replace
from sqlite3 import Connection

from samecar.errors import InputError
from samecar.gallery import tracks, vectors
from samecar.gallery.crops import CropRow, write_crop
from samecar.gallery.database import column
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import as_name
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.manifest import FORMAT
from samecar.gallery.removing import forget_orphans
from samecar.progress import say

_ROWS_AT_ONCE = 8192


def migrate(folder: GalleryFolder) -> None:
    """Do nothing if the gallery has today's format."""
    database = folder.database
    if (found := database.format()) == FORMAT:
        return
    if not found:
        raise database.damaged("it is empty" if database.path.exists() else "it is missing")
    if not os.access(folder.path, os.W_OK):
        raise InputError(f"{folder.path} has format 1, and is read-only. Open a copy of it.")
    with folder.writing():
        if database.format() == FORMAT:
            return
        database.check()
        say(f"Upgrading {folder.path} to format {FORMAT}, which older samecars cannot open.")
        embeddings = folder.embeddings
        is_small = embeddings.table.count() < vectors.FIRST_FLUSH
        folder.update(format=FORMAT)  # First, so that an older samecar can no longer write.
        with database.creating() as db:
            _move_crops(db, embeddings, is_small)
            _move_verdicts(db)
        if is_small:
            embeddings.drop_table()
        else:
            embeddings.table.drop_columns(["facts", "added"])
    catch_up(folder)


def _move_crops(db: Connection, embeddings: Embeddings, is_small: bool) -> None:
    for batch in embeddings.table.batches(["facts", "added"], _ROWS_AT_ONCE):
        buffered = []
        for row in batch:
            facts = json.loads(row["facts"])
            names = {name: as_name(facts[name]) for name in ("camera", "recording", "track")}
            crop = CropRow(**facts | names, added=row["added"])
            write_crop(db, replace(crop, track_number=tracks.choose_track(db, crop)[0]))
            if is_small or crop.camera != facts["camera"]:
                buffered.append(crop.id)
        embeddings.put(db, embeddings.table.vectors(buffered))
    if not is_small:
        db.execute("INSERT INTO vector_tables VALUES (?)", [embeddings.fingerprint])
    tracks.summarise(db, embeddings, column(db, "SELECT number FROM tracks"))


def _move_verdicts(db: Connection) -> None:
    db.execute(
        "INSERT INTO uploads (id, added) SELECT id, ? FROM thumbnails "
        "WHERE uploaded = 1 AND id NOT IN (SELECT id FROM crops)",
        [time.time()],
    )
    db.execute(
        "INSERT INTO track_verdicts (query, crop, same) "
        "SELECT query, crop, same FROM verdicts ORDER BY rowid"
    )
    db.execute("DROP TABLE verdicts")
    forget_orphans(db)
