"""Choosing one vehicle in an uploaded frame."""

from io import BytesIO
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Form, Query, Request, Response

from samecar.errors import InputError, SamecarError
from samecar.gallery import Gallery
from samecar.web.downloads import Jpeg
from samecar.web.inputs import MAX_IMAGES
from samecar.web.pages.addresses import SearchAddress
from samecar.web.rendering import redirect, render
from samecar.web.service import Serving
from samecar.web.uploads import Upload
from samecar.web.workers import Pool, quick, slow

router = APIRouter(prefix="/frames/{id}")

Asked = Annotated[SearchAddress, Query()]
Percent = Annotated[float, Form(ge=0, le=100)]

# Loading the detector takes many seconds, for which no search should wait.
_detecting = Pool("detector", 1)
_SMALLEST_FRAME = 640


def is_whole_frame(upload: Upload, gallery: Gallery) -> bool:
    """Whether an image is too large to be taken for a crop of one vehicle."""
    return max(upload.image.size) >= _SMALLEST_FRAME and upload.crop_id not in gallery


@router.get("")
@quick
def choose(request: Request, service: Serving, id: str, asked: Asked) -> Response:
    """Show a frame, on which to pick or draw a box."""
    size, query = service.uploads.require(id).image.size, asked.model_dump(exclude_defaults=True)
    return render(request, "frame", id=id, size=size, query=query)


@router.get("/image")
@quick
def image(service: Serving, id: str) -> Response:
    """The frame, larger than its thumbnail."""
    jpeg = BytesIO()
    service.uploads.require(id).image.save(jpeg, "JPEG", quality=90)
    return Jpeg(jpeg.getvalue())


@router.get("/vehicles")
@_detecting
def vehicles(service: Serving, id: str) -> list[dict[str, object]]:
    """The vehicles in a frame, with their boxes in percent of its sides."""
    frame = service.uploads.require(id).image
    try:
        found = service.detector.find(np.asarray(frame))
    except (SamecarError, OSError) as error:
        raise InputError(f"Vehicles cannot be found automatically. {error}") from error
    boxes = (100 * found.boxes.astype(float) / (frame.size * 2)).clip(0, 100).round(2).tolist()
    return [{"box": box, "name": str(name)} for box, name in zip(boxes, found.classes, strict=True)]


@router.post("")
@slow
def cut(
    request: Request,
    service: Serving,
    id: str,
    asked: Asked,
    left: Percent = 0,
    top: Percent = 0,
    right: Percent = 100,
    bottom: Percent = 100,
) -> Response:
    """Search by a box of the frame, in place of the whole."""
    (left, right), (top, bottom) = sorted((left, right)), sorted((top, bottom))
    box = [edge / 100 for edge in (left, top, right, bottom)]
    part = service.uploads.cut(service.uploads.require(id), box)
    uploads = [*(other for other in asked.upload if other not in (id, part)), part][-MAX_IMAGES:]
    query = asked.model_dump(exclude_defaults=True) | {"upload": uploads}
    return redirect(request, "/search", **query)
