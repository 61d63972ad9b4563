"""Linking the stored tracks into vehicles, a stretch of time at once, and storing the result."""

import hashlib
from importlib.metadata import version
from sqlite3 import Connection
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from samecar import association
from samecar.arrays import Ints, Mask
from samecar.association import Constraints, Journeys, keep_ids
from samecar.gallery import sites, vehicles
from samecar.gallery.arrays import TrackArrays, read_arrays
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import one_of, totals
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.routes import Route
from samecar.gallery.stretches import Sizes, Stretch, plan
from samecar.gallery.verdicts import Pairs, Verdicts
from samecar.progress import say

Role = Literal["entry", "exit"]

_UNLINKED = "stretch IS NULL"
# Their embeddings take 180 MB at 896 dimensions. Undated tracks are all compared with each other.
_MOST_TRACKS, _MOST_UNDATED = 100_000, 36_000
# A site is learnt from no fewer tracks than this, if there are that many.
_FEWEST_LEARNT, _LEARNT_A_CAMERA, _MOST_CONTEXT = 2000, 60, 8000


class LinkOptions(BaseModel):
    """What the last `link` was told. Later linking goes by the same."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    routes: list[Route] | None = None
    roles: dict[str, Role] = {}
    min_similarity: float | None = None

    @classmethod
    def read(cls, db: Connection) -> "LinkOptions":
        return cls.model_validate_json(scalar(db, "SELECT link_options FROM state"))

    def write(self, db: Connection) -> None:
        if self != self.read(db):
            db.execute("UPDATE state SET link_options = ?", [self.model_dump_json()])


def link(folder: GalleryFolder, where: str | None) -> None:
    """Link the tracks that meet a condition on their times. Unchanged stretches are skipped."""
    with folder.linking():
        with folder.database.reading() as db:
            sizes = Sizes(_MOST_TRACKS, _MOST_UNDATED, _context(db))
            stretches = plan(db, where, sizes, only_these=True)
            undated = scalar(db, "SELECT count(*) FROM tracks WHERE start_time IS NULL")
        if undated > _MOST_UNDATED and not where:
            say(f"Over {_MOST_UNDATED:,} tracks have no time, so they are linked in separate lots.")
        for stretch in stretches:
            _link_stretch(folder, stretch)


def catch_up(folder: GalleryFolder, only_if_due: bool = False) -> None:
    """Link the tracks that have not been linked, along with those near them in time.

    It is due once they are a fair share of what it would link, so each costs the same on average.
    """
    with folder.database.reading() as db:
        unlinked, context = count_unlinked(db), _context(db)
        total = scalar(db, "SELECT total(tracks) FROM totals")
    if not unlinked or (only_if_due and unlinked < min(total, context) / 4):
        return
    size = min(max(context, 8 * unlinked), _MOST_TRACKS)
    with folder.linking(wait=not only_if_due) as is_mine:
        with folder.database.reading() as db:
            sizes = Sizes(size, min(size, _MOST_CONTEXT), context)
            stretches = plan(db, _UNLINKED, sizes, only_these=False) if is_mine else []
        for stretch in stretches:
            _link_stretch(folder, stretch)


def count_unlinked(db: Connection) -> int:
    """Count the tracks that are new or changed since they were last linked."""
    return scalar(db, f"SELECT count(*) FROM tracks WHERE {_UNLINKED}")


def _context(db: Connection) -> int:
    return min(max(_FEWEST_LEARNT, _LEARNT_A_CAMERA * len(totals(db, "camera"))), _MOST_CONTEXT)


def _link_stretch(folder: GalleryFolder, stretch: Stretch) -> None:
    model, own = folder.embeddings.fingerprint, one_of("number", stretch.own.tolist())
    with folder.database.reading() as db:
        options, judged = LinkOptions.read(db), Verdicts(db).pairs(set(stretch.own.tolist()))
        near = np.concatenate(stretch)
        # However far away they are, the tracks that are tied to these must have their say.
        of_own = f"vehicle IN (SELECT vehicle FROM tracks WHERE {own})"
        tied = {*column(db, f"SELECT number FROM tracks WHERE {of_own}"), *_flat(judged[0])}
        stored = read_arrays(db, one_of("number", tied.union(near.tolist())))
        digest = _digest(stored, stretch, model, options, judged)
        done = f"SELECT DISTINCT stretch FROM tracks WHERE {own}"
        query = f"SELECT digest FROM ({done}) LEFT JOIN stretches ON number = stretch"
        if set(column(db, query)) <= {digest}:
            return
        tracks = stored.with_embeddings(db, model)
    journeys = association.link_tracks(tracks, _constraints(stored, options, judged))
    with folder.database.writing() as db:
        number = sites.store_site(db, model, digest, journeys.site, stored.number)
        _store_journeys(db, stored, np.isin(stored.number, stretch.own), journeys, number)
        sites.drop_unused_sites(db)


def _flat(pairs: Pairs) -> list[int]:
    return [track for pair in pairs for track in pair]


def _digest(stored: TrackArrays, stretch: Stretch, *settings: object) -> str:
    """Sum up all that a stretch's result depends on."""
    tracks, near = stored.tracks, np.isin(stored.number, np.concatenate(stretch))
    digest = hashlib.sha256(repr((version("samecar"), *settings)).encode())
    for array in (stored.number, tracks.start, tracks.end, tracks.crop_count, tracks.direction):
        digest.update(array[near].tobytes())
    digest.update(stretch.own.tobytes())
    digest.update(stored.vehicle[np.isin(stored.number, stretch.earlier)].tobytes())
    return digest.hexdigest()


def _constraints(
    stored: TrackArrays, options: LinkOptions, judged: tuple[Pairs, Pairs]
) -> Constraints:
    code = {name: code for code, name in enumerate(stored.tracks.camera_names)}
    row = {number: row for row, number in enumerate(stored.number.tolist())}
    routes: dict[tuple[int, int], list[tuple[float, float]]] = {}
    for origin, destination, least, most in options.routes or ():
        if origin in code and destination in code:
            routes.setdefault((code[origin], code[destination]), []).append((least, most))
    same, different = ([(row[a], row[b]) for a, b in p if a in row and b in row] for p in judged)
    return Constraints(
        routes=None if options.routes is None else routes,
        same=same,
        different=different,
        roles={code[name]: role for name, role in options.roles.items() if name in code},
        min_similarity=options.min_similarity,
    )


def _store_journeys(
    db: Connection, stored: TrackArrays, is_own: Mask, journeys: Journeys, stretch: int
) -> None:
    is_earlier = (np.arange(len(is_own)) < is_own.argmax()) & (stored.vehicle > 0)
    ids = _continued(journeys.vehicle, stored.vehicle, is_earlier)
    # The other journeys keep the IDs that they had, except those that earlier tracks still hold.
    rows = np.flatnonzero((ids < 0) & np.isin(journeys.vehicle, journeys.vehicle[is_own]))
    old = np.where(np.isin(stored.vehicle, stored.vehicle[is_earlier]), -1, stored.vehicle)
    ids[rows] = keep_ids(old[rows], journeys.vehicle[rows], vehicles.next_id(db))
    vehicles.use_ids_up_to(db, int(ids.max()))

    samples = _sample_labels(stored, ids, journeys.samples, is_earlier)
    clock_error = np.nan_to_num(stored.tracks.start - journeys.start).round(3)
    columns = (ids, journeys.probability, clock_error, stored.number, stored.vehicle)
    # A track that was moved by hand in the meantime stays where it was put.
    db.executemany(
        f"UPDATE tracks SET stretch = {stretch}, samples = ?, vehicle = ?, probability = ?, "
        "clock_error = ? WHERE number = ? AND ifnull(vehicle, -1) = ?",
        zip(map(bytes, samples[is_own]), *(each[is_own].tolist() for each in columns), strict=True),
    )
    moves = set(zip(stored.vehicle[is_own].tolist(), ids[is_own].tolist(), strict=True))
    vehicles.order_journeys(db, set(_flat(list(moves))))
    vehicles.note_merges(db, ((old, new) for old, new in sorted(moves) if 0 < old != new))


def _continued(labels: Ints, stored: Ints, is_earlier: Mask) -> Ints:
    """Give each journey the stored label of the earlier journey that it continues, or -1."""
    newest_first = np.flatnonzero(is_earlier)[::-1]
    ends = np.sort(newest_first[np.unique(stored[newest_first], return_index=True)[1]])
    inherited = np.full(labels.max() + 1, -1)
    inherited[labels[ends]] = stored[ends]
    return inherited[labels]


def _sample_labels(stored: TrackArrays, ids: Ints, samples: Ints, is_earlier: Mask) -> np.ndarray:
    """Label sampled journeys so that those of different stretches, and new tracks, fit together.

    One that begins where a vehicle does is named after it, and any other after its first track.
    """
    ids = np.where(is_earlier, stored.vehicle, ids)
    names = 2 * stored.number + 1
    firsts = np.unique(ids, return_index=True)[1]
    firsts = firsts[~is_earlier[firsts] & (ids[firsts] > 0)]
    names[firsts] = 2 * ids[firsts]
    labels = np.empty(samples.shape[::-1], np.int32)
    for place, sample in enumerate(samples):
        continued = _continued(sample, stored.samples[place % len(stored.samples)], is_earlier)
        later = np.flatnonzero(~is_earlier)[::-1]
        first = np.zeros(sample.max() + 1, np.int64)
        first[sample[later]] = later
        labels[:, place] = np.where(continued < 0, names[first[sample]], continued)
    return labels
