"""The state of a running server, and the searches that the pages and the API share."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request, UploadFile
from PIL import Image

from samecar.errors import InputError
from samecar.gallery import Gallery, TrackPage
from samecar.gallery.pictures import to_thumbnail
from samecar.web.inputs import MAX_IMAGES, PER_PAGE, Scope, Search, TrackFilters, Verdict
from samecar.web.outputs import Crop, Hit, Results
from samecar.web.traffic_cache import TrafficCache
from samecar.web.uploads import Uploads

if TYPE_CHECKING:
    from samecar.video.detection import Detector


class Service:
    """A gallery, the images uploaded to search it, and the time zone of its operators."""

    def __init__(
        self, gallery: Gallery, zone: tzinfo, site: Path | None, device: str | None
    ) -> None:
        self.gallery = gallery
        self.zone = zone
        self.uploads = Uploads(gallery)
        self.traffic = TrafficCache(gallery, site, zone)
        self._device = device

    @cached_property
    def detector(self) -> "Detector":
        from samecar.video.detection import Detector  # It is in the optional video extra.

        return Detector(device=self._device)

    def zoned(self, time: datetime | None) -> datetime | None:
        """Put a time that has no zone in the server's."""
        return time and time.replace(tzinfo=time.tzinfo or self.zone)

    def scope(self, asked: Scope) -> dict[str, Any]:
        """Turn a request's filters into the gallery's keyword arguments."""
        return {
            "in_cameras": asked.in_camera or None,
            "after": self.zoned(asked.after),
            "before": self.zoned(asked.before),
        }

    def tracks(self, filters: TrackFilters) -> TrackPage:
        return self.gallery.tracks(
            filters.page - 1,
            PER_PAGE,
            vehicle_class=filters.vehicle_class or None,
            colour=filters.colour or None,
            **self.scope(filters),
        )

    def missing(self, ids: Sequence[str]) -> set[str]:
        """Return the IDs whose images are neither in the gallery nor in memory."""
        return {id for id in self.gallery.missing(ids) if not self.uploads.get(id)}

    def thumbnail(self, id: str) -> bytes:
        upload = self.uploads.get(id)
        return to_thumbnail(upload.image) if upload else self.gallery.thumbnail(id)

    def search(self, search: Search) -> Results:
        if not search.crop and not search.upload:
            raise InputError("Give the ID of a stored crop as `crop`, or of an upload as `upload`.")
        for id in self.gallery.missing(search.upload):
            self.uploads.require(id)
        stored = [Crop.of(self.gallery.crop(id)) for id in search.crop]
        kept, images = self._locate(search.upload)
        time = self.zoned(search.time)
        found = self.gallery.search_stored(
            search.crop + kept,
            images=images,
            camera=search.camera,
            time=time,
            top=search.top,
            keep_judged=True,
            **self.scope(search),
        )
        hits = [Hit.of(hit) for hit in found]
        seen = [*stored, *(hit for hit in hits if (hit.match if hit.same is None else hit.same))]
        seen.sort(key=lambda crop: (crop.time is None, crop.time))
        uploaded = [Crop(id=id, camera=search.camera, time=time) for id in search.upload]
        return Results(query=uploaded + stored, hits=hits, timeline=seen)

    def judge(self, verdict: Verdict) -> None:
        views = verdict.query
        if isinstance(views, str):
            upload = self.uploads.get(views)
            views = list(upload.sent_with) if upload and upload.sent_with else [views]
        if verdict.crop in views:
            raise InputError("A verdict is about two different images.")
        # A view that has been removed since the search does not spoil a verdict on the rest.
        gone = self.missing(views)
        ids, images = self._locate([id for id in views if id not in gone] or views)
        self.gallery.judge(ids, verdict.crop, verdict.same, images=images)
        self.uploads.sync(views)

    def _locate(self, views: Sequence[str]) -> tuple[list[str], list[Image.Image]]:
        """Separate the IDs that the gallery can look up from the images that are only in memory."""
        ids, images = [], []
        for id in views:
            if (upload := self.uploads.get(id)) and not self.gallery.is_upload(id):
                images.append(upload.image)
            else:
                ids.append(id)
        return ids, images


def read_files(uploaded: Sequence[UploadFile]) -> list[BytesIO]:
    """Return a request's images as files, each named for error messages."""
    if len(uploaded) > MAX_IMAGES:
        raise InputError(f"A request takes up to {MAX_IMAGES} images, not {len(uploaded)}.")
    files = [BytesIO(each.file.read()) for each in uploaded]
    for file, each in zip(files, uploaded, strict=True):
        file.name = each.filename or "The image"
    return files


async def _service(request: Request) -> Service:
    return request.app.state.service


Serving = Annotated[Service, Depends(_service)]
