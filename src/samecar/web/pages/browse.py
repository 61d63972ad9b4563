"""The newest tracks, finding one without a photo, and the cameras."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response

from samecar.errors import InputError
from samecar.web.inputs import MAX_TOP, PER_PAGE, Id, TrackFilters
from samecar.web.pages.addresses import FindAddress
from samecar.web.pages.form import Form
from samecar.web.rendering import render
from samecar.web.service import Serving
from samecar.web.workers import quick

router = APIRouter()

Asked = Annotated[FindAddress, Query()]

_NEWEST = 24


@router.get("/")
@quick
def home(request: Request, service: Serving) -> Response:
    """Take a photo, or offer the newest tracks."""
    return render(request, "home", found=service.gallery.tracks(per_page=_NEWEST))


@router.get("/find")
@quick
def find(request: Request, service: Serving, asked: Asked) -> Response:
    """List tracks by time, cameras, class and colour."""
    gallery, form, found = service.gallery, Form(asked, service), None
    try:
        found = service.tracks(form.to(TrackFilters))
    except InputError as error:
        form.errors["filters"] = str(error)
    return render(
        request,
        "find",
        form=form,
        found=found,
        pages=-(-found.total // PER_PAGE) if found else 0,
        cameras=gallery.cameras(),
        classes=gallery.classes(),
        colours=gallery.colours(),
    )


@router.get("/cameras")
@quick
def cameras(request: Request, service: Serving) -> Response:
    """Show how each camera is doing."""
    gallery = service.gallery
    return render(request, "cameras", cameras=gallery.camera_summaries(), period=gallery.period())


@router.post("/changes")
@quick
def changes(
    service: Serving, shown: Annotated[list[Id], Body(max_length=4 * MAX_TOP)]
) -> dict[str, Any]:
    """Tell an open page whether the gallery has changed, and which of its pictures are gone."""
    return {"revision": str(service.gallery.revision), "gone": list(service.missing(shown))}
