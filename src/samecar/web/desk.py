"""What the page and the API both ask of a gallery."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from io import BytesIO
from typing import Annotated

from fastapi import Depends, Request, UploadFile

from samecar.data.images import ImageLike
from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.gallery.pictures import to_thumbnail
from samecar.gallery.records import UnknownCropError
from samecar.gallery.searching import Scope
from samecar.web.schemas import MAX_IMAGES, Crop, Hit, Results, Search, Verdict
from samecar.web.uploads import Uploads

CROPS_A_PAGE = 60


class Desk:
    """A gallery, the images uploaded to search it, and the time zone of its operators."""

    def __init__(self, gallery: Gallery, zone: tzinfo) -> None:
        self.gallery = gallery
        self.zone = zone
        self._uploads = Uploads()

    def recent(self, page: int, camera: str | None) -> list[Crop]:
        return [Crop.of(crop) for crop in self.gallery.recent(page - 1, CROPS_A_PAGE, camera)]

    def receive(self, files: Sequence[UploadFile]) -> list[str]:
        if len(files) > MAX_IMAGES:
            raise InputError(f"A search takes up to {MAX_IMAGES} images, not {len(files)}.")
        return [self._uploads.add(each.file, each.filename or "The image") for each in files]

    def thumbnail(self, id: str) -> bytes:
        upload = self._uploads.get(id)
        return self.gallery.thumbnail(id) if upload is None else to_thumbnail(upload)

    def search(self, search: Search) -> Results:
        if bool(search.crop) == bool(search.upload):
            raise InputError("Search by stored crops or by uploaded images: one or the other.")
        filters: Scope = {
            "in_cameras": search.in_camera or None,
            "after": self._zoned(search.after),
            "before": self._zoned(search.before),
            "top": search.top,
        }
        stored = [Crop.of(self.gallery.crop(id)) for id in search.crop]
        if stored:
            found = self.gallery.search_stored(search.crop, **filters)
        else:
            images = [self._uploaded(id) for id in search.upload]
            found = self.gallery.search(images, camera=search.camera, **filters)
        query = stored or [Crop(id=id, camera=search.camera) for id in search.upload]
        verdicts = self.gallery.verdicts(query[0].id)
        hits = [Hit.of(hit, same=verdicts.get(hit.id)) for hit in found]
        seen = [*stored, *(hit for hit in hits if hit.counts)]
        seen.sort(key=lambda crop: (crop.time is None, crop.time))
        return Results(query=query, hits=hits, timeline=seen)

    def judge(self, verdict: Verdict) -> None:
        if verdict.query == verdict.crop:
            raise InputError("A verdict is about two different images.")
        if (upload := self._uploads.get(verdict.query)) is None:
            self.gallery.judge(verdict.query, verdict.crop, verdict.same)
        else:
            self.gallery.judge_image(upload, verdict.crop, verdict.same)

    def _uploaded(self, id: str) -> ImageLike:
        try:
            # The gallery keeps a thumbnail of an upload that has a verdict.
            return self._uploads.get(id) or BytesIO(self.gallery.thumbnail(id))
        except UnknownCropError:
            raise UnknownCropError("That image is no longer held. Upload it again.") from None

    def _zoned(self, time: datetime | None) -> datetime | None:
        return time and time.replace(tzinfo=time.tzinfo or self.zone)


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


AtDesk = Annotated[Desk, Depends(_desk)]
