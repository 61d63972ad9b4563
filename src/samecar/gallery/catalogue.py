"""What can be looked up in a gallery without a model."""

from os import PathLike
from pathlib import Path
from typing import Any

from samecar.gallery import browsing, vehicles, verdicts
from samecar.gallery.crops import select_crops, stored_crops, track_of
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import (
    Names,
    all_of,
    as_list,
    between,
    named,
    on_cameras,
    one_of,
    page_of,
    totals,
)
from samecar.gallery.folder import GalleryFolder, ModelLike
from samecar.gallery.journeys import StoredJourneys, read_journeys
from samecar.gallery.linking import count_unlinked
from samecar.gallery.migration import migrate
from samecar.gallery.pictures import read_thumbnail
from samecar.gallery.records import CameraSummary, Crop, Leg, Time, Track, TrackPage, Verdict


class Catalogue:
    """A crop's ID also stands for its track. Pages count from 0. Unknown cameras are refused."""

    def __init__(
        self,
        folder: str | PathLike[str],
        model: "ModelLike | None" = None,
        *,
        device: str | None = None,
    ) -> None:
        self.store = GalleryFolder(folder, model, device)
        self._reading = self.store.database.reading
        migrate(self.store)

    def __len__(self) -> int:
        return int(self._scalar("SELECT total(crops) FROM totals"))

    def __contains__(self, id: str) -> bool:
        return bool(self._scalar(f"SELECT 1 FROM crops WHERE {one_of('id', [id])}"))

    @property
    def folder(self) -> Path:
        return self.store.path

    @property
    def revision(self) -> int:
        """A number that rises whenever anything in the gallery changes."""
        return self._scalar("SELECT revision FROM state")

    def crop(self, id: str) -> Crop:
        """Return what is known of a stored crop."""
        with self._reading() as db:
            return stored_crops(db, [id])[0].public()

    def thumbnail(self, id: str) -> bytes:
        """Return a JPEG of a stored crop, or of an uploaded query that has been judged."""
        with self._reading() as db:
            return read_thumbnail(db, id)

    def is_upload(self, id: str) -> bool:
        """Whether this is an uploaded query that the gallery keeps because it has been judged."""
        return bool(self._scalar(f"SELECT 1 FROM uploads WHERE {one_of('id', [id])}"))

    def missing(self, ids: Names) -> list[str]:
        """Return the IDs that are neither stored crops nor queries that were judged earlier."""
        with self._reading() as db:
            return verdicts.missing(db, as_list(ids))

    def recent(self, page: int = 0, per_page: int = 60, camera: str | None = None) -> list[Crop]:
        """Return a page of crops, newest first."""
        rest = f"ORDER BY time DESC, number DESC {page_of(page, per_page)}"
        with self._reading() as db:
            return [crop.public() for crop in select_crops(db, on_cameras(db, camera), rest)]

    def cameras(self) -> dict[str, int]:
        """Count each camera's crops, in order of name."""
        with self._reading() as db:
            return totals(db, "camera", "crops")

    def classes(self) -> dict[str, int]:
        """Count the tracks of each class of vehicle."""
        with self._reading() as db:
            return totals(db, "vehicle_class")

    def colours(self) -> dict[str, int]:
        """Count the tracks of each colour."""
        with self._reading() as db:
            return totals(db, "colour")

    def period(self) -> tuple[float, float] | None:
        """Return the times of the first and last crops, if any has one."""
        first, last = (self._scalar(f"SELECT {end}(time) FROM crops") for end in ("min", "max"))
        return None if first is None or last is None else (first, last)

    def camera_summaries(self) -> list[CameraSummary]:
        """Say how each camera is doing, in order of name."""
        with self._reading() as db:
            return browsing.camera_summaries(db)

    def tracks(
        self,
        page: int = 0,
        per_page: int = 60,
        *,
        in_cameras: Names | None = None,
        after: Time | None = None,
        before: Time | None = None,
        vehicle_class: Names | None = None,
        colour: Names | None = None,
    ) -> TrackPage:
        """Find tracks without a photo, newest first. `after` and `before` concern their starts."""
        period, rest = between(after, before, "start_time"), page_of(page, per_page)
        with self._reading() as db:
            looks = named("vehicle_class", vehicle_class), named("colour", colour)
            kinds = all_of(on_cameras(db, in_cameras), *looks)
            return browsing.find_tracks(db, kinds, period, rest)

    def track(self, id: str) -> Track:
        """Return a crop's track."""
        with self._reading() as db:
            return browsing.read_tracks(db, [track_of(db, id)])[0]

    def crops_of(self, id: str) -> list[Crop]:
        """Return all the crops of a crop's track, in order of time."""
        with self._reading() as db:
            where = f"track_number = {track_of(db, id)}"
            return [crop.public() for crop in select_crops(db, where, "ORDER BY time, number")]

    def vehicle(self, id: int) -> list[Track]:
        """Return a vehicle's tracks in order of time. An ID that was merged away still works."""
        query = f"SELECT number FROM tracks WHERE vehicle = ? ORDER BY {vehicles.IN_ORDER}"
        with self._reading() as db:
            return browsing.read_tracks(db, column(db, query, vehicles.current_id(db, id)))

    def legs(
        self,
        from_camera: str,
        to_camera: str,
        page: int = 0,
        per_page: int = 60,
        *,
        after: Time | None = None,
        before: Time | None = None,
    ) -> list[Leg]:
        """Return a page of the legs between two cameras that began in a period, newest first."""
        with self._reading() as db:
            where = browsing.from_to(db, from_camera, to_camera, after, before)
            return browsing.legs_between(db, where, page_of(page, per_page))

    def trips(
        self,
        first_camera: str,
        last_camera: str,
        page: int = 0,
        per_page: int = 60,
        *,
        after: Time | None = None,
        before: Time | None = None,
    ) -> list[Leg]:
        """Like `legs`, but return the first and last tracks of whole journeys."""
        with self._reading() as db:
            where = browsing.from_to(db, first_camera, last_camera, after, before)
            return browsing.trips_between(db, where, page_of(page, per_page))

    def doubtful_legs(self, count: int = 20) -> list[Leg]:
        """Return the least probable legs that nobody has judged."""
        with self._reading() as db:
            return browsing.legs_to_review(db, count, at_random=False)

    def random_legs(self, count: int = 20) -> list[Leg]:
        """Return the next legs of a random sample. Judge them with `sampled=True`."""
        with self._reading() as db:
            return browsing.legs_to_review(db, count, at_random=True)

    def audit(self) -> list[tuple[float, bool]]:
        """Return each judged random leg's probability when it was drawn, and if it was right."""
        query = "SELECT sampled_at, same FROM track_verdicts WHERE sampled_at + same IS NOT NULL"
        with self._reading() as db:
            return [(probability, bool(same)) for probability, same in db.execute(query)]

    def verdicts(self, ids: Names) -> dict[str, bool]:
        """For views of one vehicle, return the verdict on each crop whose track has one."""
        with self._reading() as db:
            judged = verdicts.Verdicts(db).about(verdicts.subjects_of(db, as_list(ids)))
            query = f"SELECT id, track_number FROM crops WHERE {one_of('track_number', judged)}"
            return {id: judged[track] for id, track in db.execute(query)}

    def all_verdicts(self) -> list[Verdict]:
        """Return the verdicts as they were given, oldest first."""
        query = (
            "SELECT query, crop, same FROM track_verdicts WHERE same IS NOT NULL ORDER BY number"
        )
        with self._reading() as db:
            return [Verdict(one, other, bool(same)) for one, other, same in db.execute(query)]

    def journeys(self, after: Time | None = None, before: Time | None = None) -> StoredJourneys:
        """Return the stored vehicles of a period as arrays, without linking anything."""
        with self._reading() as db:
            return read_journeys(db, between(after, before, "start_time"))

    def unlinked(self) -> int:
        """Count the tracks that are new or changed since they were last linked."""
        with self._reading() as db:
            return count_unlinked(db)

    def _scalar(self, query: str) -> Any:
        with self._reading() as db:
            return scalar(db, query)
