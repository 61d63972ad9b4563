"""Traffic estimates, which can take seconds, worked out in the background and remembered."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from samecar.gallery import Gallery

if TYPE_CHECKING:
    from samecar.traffic import Traffic

_REMEMBERED = 4


class Period(NamedTuple):
    """The part of a gallery to estimate, and the length of its intervals."""

    interval: str
    after: datetime | None
    before: datetime | None


class Estimate(NamedTuple):
    """The traffic as it was at one revision of the gallery."""

    traffic: "Traffic"
    revision: int
    time: float


@dataclass
class _Entry:
    newest: Future[Estimate]
    previous: Estimate | None = None


class TrafficCache:
    """Keeps the estimates of a few periods, and renews one when it is asked for and stale."""

    def __init__(self, gallery: Gallery, site: Path | None) -> None:
        self._gallery, self._site = gallery, site
        self._worker = ThreadPoolExecutor(1, "samecar-traffic")
        self._entries: dict[Period, _Entry] = {}
        self._lock = threading.Lock()

    def get(self, period: Period, patience: float | None) -> tuple[Estimate | None, bool]:
        """Wait up to `patience` seconds. Return the best estimate so far, and whether it is new."""
        with self._lock:
            entry = self._entries.pop(period, None)
            if entry is None or (entry.newest.done() and entry.newest.exception()):
                entry = _Entry(self._worker.submit(self._estimate, period))
            elif entry.newest.done() and entry.newest.result().revision != self._gallery.revision:
                entry = _Entry(self._worker.submit(self._estimate, period), entry.newest.result())
            self._entries[period] = entry
            if len(self._entries) > _REMEMBERED:
                del self._entries[next(iter(self._entries))]
        if wait([entry.newest], patience).done:
            return entry.newest.result(), True
        return entry.previous, False

    def _estimate(self, period: Period) -> Estimate:
        from samecar.workflows.traffic import measure  # The other pages need not wait for scipy.

        revision, started = self._gallery.revision, time.time()
        traffic = measure(self._gallery, site=self._site, **period._asdict())
        return Estimate(traffic, revision, started)
