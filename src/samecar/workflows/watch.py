"""Follow a live stream, and put each vehicle in a gallery as it passes."""

import threading
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from numpy.typing import ArrayLike

from samecar.data.names import clean_name
from samecar.data.times import parse_duration
from samecar.errors import InputError, some
from samecar.gallery import Gallery, Sighting
from samecar.outputs import check_output
from samecar.progress import say
from samecar.video.detection import Detector
from samecar.video.frames import Frame
from samecar.video.live import LiveStream
from samecar.video.track import Track
from samecar.video.tracking import Tracker
from samecar.wording import plural
from samecar.workflows.crops import DETECTOR_FOLDER
from samecar.workflows.default_model import is_gallery, unadapted_model

OnVehicle = Callable[[Track, Sighting, float], None]
"""Told of each track when it is first stored, with its start in seconds since 1970."""

_LINGERING_SECONDS = 5.0
"""A vehicle that stays in view this long is stored without waiting for it to leave."""
_OUTAGE_SECONDS = 10.0
_FIRST_REPORT_SECONDS, _REPORT_SECONDS = 5.0, 60.0
_LONGEST_ERASE_INTERVAL = 3600.0


def watch(
    url: str,
    gallery: str | Path,
    *,
    camera: str,
    model: str | Path | None = None,
    keep: str | None = None,
    per_track: int = 5,
    detector: str | Path | None = None,
    region: ArrayLike | None = None,
    stream: int | None = None,
    device: str | None = None,
    stop: threading.Event | None = None,
    on_vehicle: OnVehicle | None = None,
) -> None:
    """Do what `samecar watch` does, until `stop` is set. Vehicles in view are then stored too."""
    if not (camera := clean_name(camera)) or "://" in camera:
        raise InputError("--camera needs a name, such as north.")
    source = LiveStream(url, camera, stream)
    age = None if keep is None else parse_duration(keep)
    check_output(gallery, folder=True)
    store = _open_gallery(Path(gallery), model, device)
    learnt = Path(gallery, DETECTOR_FOLDER, f"camera-{quote(camera, safe='')}")
    finder = Detector(detector, device=device, folder=learnt, live=True)
    finder.teacher  # noqa: B018  Loaded now, so that no frame is dropped while it loads.

    def new_tracker() -> Tracker:
        return Tracker(finder, camera, per_track=per_track, region=region)

    recorder = _Recorder(store, camera, source.start, new_tracker, on_vehicle)
    report = _Reporter(camera, source)
    tasks = [
        _Periodic(1.0, recorder.store_lingering),
        _Periodic(_REPORT_SECONDS, report, _FIRST_REPORT_SECONDS),
    ]
    if age is not None:
        if others := store.cameras().keys() - {camera}:
            say(f"--keep erases only what {camera} saw, and not {some(sorted(others))}.")
        interval = min(age / 20, _LONGEST_ERASE_INTERVAL)
        tasks.append(_Periodic(interval, lambda: _erase(store, camera, age), 0))
    try:
        for frame in source.frames():
            recorder.take(frame)
            for task in tasks:
                task.do_if_due()
            if stop and stop.is_set():
                break
    finally:
        recorder.finish()
        report()


class _Recorder:
    """Tracks vehicles and stores them. Each unbroken stretch of the stream is one recording."""

    def __init__(
        self,
        gallery: Gallery,
        camera: str,
        start: float,
        new_tracker: Callable[[], Tracker],
        on_vehicle: OnVehicle | None,
    ) -> None:
        self._gallery, self._camera, self._start = gallery, camera, start
        self._new_tracker, self._on_vehicle = new_tracker, on_vehicle
        self._tracker: Tracker | None = None
        self._recording, self._latest = "", 0.0
        self._stored_early: set[int | str] = set()

    def take(self, frame: Frame | None) -> None:
        now = time.time() - self._start if frame is None else frame.seconds
        if now - self._latest > _OUTAGE_SECONDS:
            self.finish()
        if frame is None:
            return
        if self._tracker is None:
            self._tracker = self._new_tracker()
            began = datetime.fromtimestamp(self._start + now, UTC)
            self._recording = f"live-{began:%Y%m%dT%H%M%S.%f}"[:-3]
        self._latest = now
        self._store_ended(self._tracker.update(frame))

    def store_lingering(self) -> None:
        for track in self._tracker.open_tracks() if self._tracker else ():
            is_lingering = self._latest - track.seconds[0] >= _LINGERING_SECONDS
            if is_lingering and track.id not in self._stored_early:
                self._store(track)
                self._stored_early.add(track.id)

    def finish(self) -> None:
        tracker, self._tracker = self._tracker, None
        if tracker:
            self._store_ended(tracker.finish())
            for note in tracker.notes():
                say(f"{self._camera}: {note}")

    def _store_ended(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            self._store(track)
            self._stored_early.discard(track.id)

    def _store(self, track: Track) -> None:
        if not track.shots:
            return
        start, end = (self._start + track.seconds[[0, -1]]).tolist()
        sighting = self._gallery.identify(
            track.images,
            camera=self._camera,
            time=[self._start + shot.seconds for shot in track.shots],
            track=track.id,
            recording=self._recording,
            vehicle_class=track.vehicle_class,
            colour=track.colour,
            direction=track.direction,
            track_start=start,
            track_end=end,
        )
        if self._on_vehicle and track.id not in self._stored_early:
            self._on_vehicle(track, sighting, start)


class _Periodic:
    """Something to do every so many seconds, between frames."""

    def __init__(self, interval: float, do: Callable[[], object], first: float | None = None):
        self._interval, self._do = interval, do
        self._due = time.monotonic() + (interval if first is None else first)

    def do_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._do()
            self._due = time.monotonic() + self._interval


class _Reporter:
    """Says how many frames were dropped since it last spoke."""

    def __init__(self, camera: str, source: LiveStream) -> None:
        self._camera, self._source = camera, source
        self._dropped = self._received = 0

    def __call__(self) -> None:
        dropped, received = self._source.dropped, self._source.received
        if dropped > self._dropped:
            say(
                f"{self._camera}: cannot keep up, and dropped {dropped - self._dropped:,} of the "
                f"last {plural(received - self._received, 'frame')}. Vehicles may be missed. The "
                "camera's smaller stream or a --region would be less work."
            )
        self._dropped, self._received = dropped, received


def _erase(gallery: Gallery, camera: str, age: float) -> None:
    if camera in gallery.cameras():  # `remove` refuses a camera that has no crops.
        gallery.remove(camera=camera, before=max(0, time.time() - age))


def _open_gallery(folder: Path, model: str | Path | None, device: str | None) -> Gallery:
    if model is not None or is_gallery(folder):
        return Gallery(folder, model, device=device)
    say("With no --model, the new gallery uses the ImageNet model. An adapted one matches better.")
    return Gallery(folder, unadapted_model(), device=device)
