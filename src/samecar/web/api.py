"""The JSON API. These docstrings are shown on its page."""

from io import StringIO
from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile

from samecar.data.tables import write_table
from samecar.web.desk import AtDesk
from samecar.web.schemas import Crop, Filters, Hit, Results, Search, Summary, Verdict

router = APIRouter()


class _Jpeg(Response):
    media_type = "image/jpeg"


class _Csv(Response):
    media_type = "text/csv"


@router.post("/api/search")
def search_by_images(
    desk: AtDesk, images: list[UploadFile], filters: Annotated[Filters, Query()]
) -> Results:
    """Search by one or several images of a vehicle, sent as the form field "images"."""
    return desk.search(Search(upload=desk.receive(images), **vars(filters)))


@router.get("/api/search")
def search_by_ids(desk: AtDesk, search: Annotated[Search, Query()]) -> Results:
    """Search by stored crops, or again by images that were uploaded."""
    return desk.search(search)


@router.get("/api/search.csv", response_class=_Csv)
def search_as_csv(desk: AtDesk, search: Annotated[Search, Query()]) -> Response:
    """The same search's hits, as a table for a spreadsheet."""
    table = StringIO()
    rows = (hit.model_dump(mode="json").values() for hit in desk.search(search).hits)
    write_table(table, list(Hit.model_fields), rows)
    download = {"Content-Disposition": 'attachment; filename="matches.csv"'}
    # Without the byte order mark, Excel would misread accents.
    return _Csv(table.getvalue().encode("utf-8-sig"), headers=download)


@router.put("/api/verdicts", status_code=204)
def judge(desk: AtDesk, verdict: Verdict) -> None:
    """Confirm or reject a hit. The calibrate command learns from these."""
    desk.judge(verdict)


@router.get("/api/gallery")
def summary(desk: AtDesk) -> Summary:
    """Count the crops."""
    return Summary(crops=len(desk.gallery), cameras=desk.gallery.cameras())


@router.get("/api/crops")
def recent_crops(
    desk: AtDesk,
    page: Annotated[int, Query(ge=1, description="Pages count from 1.")] = 1,
    camera: Annotated[str | None, Query(description="List this camera alone.")] = None,
) -> list[Crop]:
    """List a page of crops, newest first."""
    return desk.recent(page, camera)


@router.get("/api/crops/{id}")
def crop(desk: AtDesk, id: str) -> Crop:
    """What is known of one stored crop."""
    return Crop.of(desk.gallery.crop(id))


@router.get("/images/{id}", response_class=_Jpeg)
def image(desk: AtDesk, id: str) -> Response:
    """The thumbnail of a stored crop or an uploaded image."""
    return _Jpeg(desk.thumbnail(id))
