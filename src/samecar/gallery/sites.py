"""The site that each linked stretch of time has learnt: cameras' looks and transit times."""

import json
import threading
from collections.abc import Collection, Iterable
from functools import lru_cache
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from samecar.arrays import Ints
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import one_of

if TYPE_CHECKING:
    from samecar.association import Site
    from samecar.association.period import Period

_MOST_CACHED = 32


class SiteCache:
    """Reads one model's sites. A stored site never changes, and takes a while to set up."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._sites: dict[int, Site] = {}
        self._lock = threading.Lock()

    def read(self, db: Connection, stretches: Iterable[int | None]) -> "Site":
        """Put these stretches' sites together, without the periods that a later one covers."""
        from samecar.association import Site  # Browsing need not wait for numba.

        periods: list[Period] = []
        for site in self._each(db, stretches):
            spans = [period.span for period in periods]
            periods += (
                period
                for period in site.periods
                if not any(
                    first <= period.span[0] and period.span[1] <= last for first, last in spans
                )
            )
        return Site(sorted(periods, key=lambda period: period.span))

    def connected(self, db: Connection, camera: str | None, time: float) -> set[str]:
        """Return the cameras that vehicles travel between directly with this one, and itself."""
        ways = [way for site in self._each(db, [stretch_at(db, time)]) for way in _ways(site)]
        return {name for way in ways if camera in way for name in way}

    def _each(self, db: Connection, stretches: Iterable[int | None]) -> list["Site"]:
        """Return the stretches' own sites, the last linked first."""
        from samecar.association import Site

        where = f"model = ? AND {one_of('number', filter(None, stretches))}"
        numbers = column(db, f"SELECT number FROM stretches WHERE {where} ORDER BY 1", self._model)
        with self._lock:
            for number in numbers:
                if number not in self._sites:
                    stored = scalar(db, "SELECT site FROM stretches WHERE number = ?", number)
                    self._sites[number] = Site.from_bytes(stored)
                self._sites[number] = self._sites.pop(number)  # The last used is the last to go.
            sites = [self._sites[number] for number in reversed(numbers)]
            self._sites = dict(list(self._sites.items())[-_MOST_CACHED:])
        return sites


@lru_cache(4)
def _ways(site: "Site") -> list[tuple[str, str]]:
    return [(transit.origin, transit.destination) for transit in site.transits()]


def time_tells(db: Connection, where: str) -> bool:
    """Whether times helped to link the tracks that meet a condition."""
    from samecar.association import Site

    query = f"SELECT site FROM stretches WHERE number IN (SELECT stretch FROM tracks WHERE {where})"
    sites = (Site.from_bytes(stored) for (stored,) in db.execute(query))
    return Site([period for site in sites for period in site.periods]).time_tells


def store_site(db: Connection, model: str, digest: str, site: "Site", members: Ints) -> int:
    """Store what was learnt from these tracks, and return the stretch's number."""
    ordered = np.sort(members)
    cursor = db.execute(
        "INSERT INTO stretches (model, digest, clock_faults, lowest, highest, members, site) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            *(model, digest, json.dumps(dict(site.clock_faults()))),
            *(int(ordered[0]), int(ordered[-1]), ordered.tobytes(), site.to_bytes()),
        ],
    )
    return cursor.lastrowid or 0


def drop_unused_sites(db: Connection) -> None:
    """Delete the sites of stretches whose tracks have all been linked again."""
    db.execute(
        "DELETE FROM stretches "
        "WHERE NOT EXISTS (SELECT 1 FROM tracks WHERE stretch = stretches.number)"
    )


def forget_tracks(db: Connection, tracks: Collection[int]) -> None:
    """Delete every site that learnt from these tracks. Its own tracks then wait to be linked."""
    if not tracks:
        return
    query = "SELECT number, members FROM stretches WHERE lowest <= ? AND highest >= ?"
    wanted = np.fromiter(tracks, np.int64)
    tainted = [
        number
        for number, members in db.execute(query, [max(tracks), min(tracks)])
        if np.isin(np.frombuffer(members, np.int64), wanted).any()
    ]
    db.execute(f"UPDATE tracks SET stretch = NULL WHERE {one_of('stretch', tainted)}")
    db.execute(f"DELETE FROM stretches WHERE {one_of('number', tainted)}")


def stretch_at(db: Connection, time: float | None) -> int | None:
    """Return the stretch of the last linked track up to a time, or of the first after it."""
    linked = "SELECT stretch FROM tracks INDEXED BY tracks_by_time WHERE stretch IS NOT NULL"
    if time is None:
        return scalar(db, f"{linked} ORDER BY start_time DESC")
    earlier = scalar(db, f"{linked} AND start_time <= ? ORDER BY start_time DESC", time)
    return earlier or scalar(db, f"{linked} AND start_time > ? ORDER BY start_time", time)


def clock_faults(db: Connection, stretch: int | None) -> dict[str, float]:
    """Return the seconds by which each faulty clock was ahead at the end of a stretch."""
    found = scalar(db, "SELECT clock_faults FROM stretches WHERE number = ?", stretch)
    return json.loads(found or "{}")
