"""Traffic estimates, which can take seconds, worked out in the background and remembered."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from samecar.gallery import Gallery
from samecar.traffic import Traffic
from samecar.workflows.traffic import measure

_REMEMBERED = 4


class Period(NamedTuple):
    """The part of a gallery to estimate, and the length of its intervals."""

    interval: str
    after: float | None
    before: float | None


class Estimate(NamedTuple):
    """The traffic, and when the gallery was read for it."""

    traffic: Traffic
    time: float


class _Entry(NamedTuple):
    revision: int
    newest: Future[Estimate]
    previous: Estimate | None


class TrafficCache:
    """Keeps the estimates of a few periods, and renews one when it is asked for and stale."""

    def __init__(self, gallery: Gallery, site: Path | None, zone: tzinfo) -> None:
        self._gallery, self._site, self._zone = gallery, site, zone
        self._worker = ThreadPoolExecutor(1, "samecar-traffic")
        self._entries: dict[Period, _Entry] = {}
        self._lock = threading.Lock()

    def get(self, period: Period, patience: float | None) -> tuple[Estimate | None, bool]:
        """Wait up to `patience` seconds. Return the best estimate so far, and whether it is new."""
        with self._lock:
            entry, revision = self._entries.pop(period, None), self._gallery.revision
            if entry is None or (entry.revision != revision and entry.newest.done()):
                previous = entry.newest.result() if entry and not entry.newest.exception() else None
                entry = _Entry(revision, self._worker.submit(self._estimate, period), previous)
            self._entries[period] = entry
            if len(self._entries) > _REMEMBERED:
                del self._entries[next(iter(self._entries))]
        if wait([entry.newest], patience).done:
            return entry.newest.result(), True
        return entry.previous, False

    def _estimate(self, period: Period) -> Estimate:
        started = time.time()
        traffic = measure(self._gallery, site=self._site, zone=self._zone, **period._asdict())
        return Estimate(traffic, started)
