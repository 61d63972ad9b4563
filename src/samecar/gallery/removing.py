"""Deleting crops so that nothing of them stays in any file.

One small transaction takes the crops out of every answer. Their pictures and embeddings are then
erased a few at a time, which frees disk space as it goes and which any later writer finishes.
"""

import shutil
from collections.abc import Collection
from sqlite3 import Connection

from samecar.errors import InputError
from samecar.gallery import sites, tracks, vehicles
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import Names, all_of, as_list, as_seconds, on_cameras, one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.pictures import picture_of
from samecar.gallery.records import Time

_MB = 10**6
# Upper bounds on what a deletion writes to SQLite's log: for each row that goes, and that there is.
_LOG_A_DELETION, _LOG_A_ROW = 128_000, 1500
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 4, 2000
# LanceDB writes the remaining rows and their index before it deletes the old files.
_BYTES_A_DIMENSION = 5

_LEFT_OVER = {
    "thumbnails": "id NOT IN (SELECT id FROM crops) AND id NOT IN (SELECT id FROM uploads)",
    "buffer": "id NOT IN (SELECT id FROM crops)",
    "track_embeddings": "track_number NOT IN (SELECT number FROM tracks)",
}


def remove(
    folder: GalleryFolder, ids: Names | None, camera: str | None, before: Time | None
) -> int:
    """Erase the crops and uploads that meet every condition given. Return how many crops."""
    if ids is None and camera is None and before is None:
        raise InputError("Say which crops to remove: by ID, camera or age.")
    by_id = None if ids is None else one_of("id", as_list(ids))
    cutoff = as_seconds(before)
    # A crop with no time was seen before it was added.
    old_upload = None if cutoff is None else f"added < {cutoff!r}"
    old_crop = old_upload and f"(time < {cutoff!r} OR time IS NULL AND {old_upload})"
    with folder.linking(), folder.writing():
        finish_erasing(folder)
        with folder.database.reading() as db:
            where = all_of(by_id, on_cameras(db, camera), old_crop)
            crops = column(db, f"SELECT id FROM crops WHERE {where}")
            where = "false" if camera else all_of(by_id, old_upload)
            uploads = column(db, f"SELECT id FROM uploads WHERE {where}")
            if not (crops or uploads):
                return 0
            _check_room(folder, db, crops)
        folder.update(erasing=True)
        with folder.database.writing() as db:
            _delete(folder, db, crops, uploads)
        finish_erasing(folder)
    catch_up(folder)
    return len(crops)


def finish_erasing(folder: GalleryFolder) -> None:
    """Erase what was deleted. Every writer calls this first, so a kill only delays it."""
    if not folder.manifest.erasing:
        return
    database = folder.database
    for table, is_left_over in _LEFT_OVER.items():
        with database.reading() as db:
            rows = column(db, f"SELECT rowid FROM {table} WHERE {is_left_over} ORDER BY +rowid")
        while rows:
            database.empty_log()
            count = min(max(_FEWEST_AT_ONCE, _free(folder) // _LOG_A_DELETION), _MOST_AT_ONCE)
            with database.writing() as db:
                db.execute(f"DELETE FROM {table} WHERE {one_of('rowid', rows[-count:])}")
            del rows[-count:]
    folder.drop_other_models()
    folder.embeddings.erase_deleted(database)
    database.empty_log()
    folder.update(erasing=False)


def _delete(
    folder: GalleryFolder, db: Connection, crops: Collection[str], uploads: Collection[str]
) -> None:
    going = one_of("id", crops)
    numbers = column(db, f"SELECT DISTINCT track_number FROM crops WHERE {going}")
    of_tracks = one_of("number", numbers)
    changed = column(db, f"SELECT DISTINCT vehicle FROM tracks WHERE {of_tracks} AND vehicle > 0")
    # A verdict is about a track, so it passes to a crop of that track that stays.
    heirs = db.execute(
        "SELECT heir.id, gone.id FROM crops gone JOIN crops heir USING (track_number) "
        f"WHERE {one_of('gone.id', crops)} AND NOT {one_of('heir.id', crops)} "
        "AND gone.id IN (SELECT query FROM track_verdicts UNION SELECT crop FROM track_verdicts) "
        "GROUP BY gone.id"
    ).fetchall()
    for side in ("query", "crop"):
        db.executemany(f"UPDATE OR REPLACE track_verdicts SET {side} = ? WHERE {side} = ?", heirs)
    db.execute(f"DELETE FROM crops WHERE {going}")
    db.execute(f"DELETE FROM uploads WHERE {one_of('id', {*uploads, *map(picture_of, crops)})}")
    forget_orphans(db)
    tracks.summarise(db, folder.embeddings, numbers)
    sites.forget_tracks(db, numbers)
    vehicles.order_journeys(db, changed)


def forget_orphans(db: Connection) -> None:
    """Delete the verdicts on what has gone, and the uploads that then have none."""
    db.execute(
        "DELETE FROM track_verdicts WHERE crop NOT IN (SELECT id FROM crops) "
        "OR query NOT IN (SELECT id FROM crops) AND query NOT IN (SELECT id FROM uploads)"
    )
    db.execute("DELETE FROM uploads WHERE id NOT IN (SELECT query FROM track_verdicts)")


def _check_room(folder: GalleryFolder, db: Connection, crops: Collection[str]) -> None:
    """Refuse before anything has changed, unless there is room to finish."""
    total = scalar(db, "SELECT total(crops) FROM totals")
    site_bytes = scalar(db, "SELECT total(length(site) + length(members)) FROM stretches")
    needed = _MB + site_bytes + total * _LOG_A_ROW
    if folder.embeddings.has_table(db):
        pictures = f"SELECT total(length(jpeg)) FROM thumbnails WHERE {one_of('id', crops)}"
        rewritten = (total - len(crops)) * folder.embeddings.table.dimension * _BYTES_A_DIMENSION
        needed = max(needed, _MB + rewritten - scalar(db, pictures))
    if needed > (free := _free(folder)):
        raise InputError(
            f"Removing these crops needs {needed / _MB + 0.5:,.0f} MB of free disk space for a "
            f"while, and {folder.path} has {free // _MB:,} MB. Nothing has been changed."
        )


def _free(folder: GalleryFolder) -> int:
    return shutil.disk_usage(folder.path).free
