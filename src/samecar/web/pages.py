"""The pages that an operator sees. Every search has an address, so Back and bookmarks work."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

from samecar.web.desk import CROPS_A_PAGE, AtDesk, Desk
from samecar.web.schemas import MAX_IMAGES, MAX_TOP, Search
from samecar.web.uploads import MAX_BYTES

router = APIRouter(include_in_schema=False)


def span(length: timedelta) -> str:
    """Say how long something took, in its two largest units."""
    minutes, seconds = divmod(round(length.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (seconds, "s")]
    first = next((place for place, (count, _) in enumerate(parts) if count), 3)
    return " ".join(f"{count} {unit}" for count, unit in parts[first : first + 2] if count) or "0 s"


_templates = Environment(loader=PackageLoader("samecar.web"), autoescape=True, trim_blocks=True)
_templates.filters |= {"span": span, "many": lambda n, noun: f"{n:,} {noun}{'s' * (n != 1)}"}
_templates.globals |= {"MAX_BYTES": MAX_BYTES, "MAX_IMAGES": MAX_IMAGES, "MAX_TOP": MAX_TOP}


def render(template: str, desk: Desk, status: int = 200, **values: Any) -> Response:
    """Fill in a page."""
    page = _templates.get_template(f"{template}.html")
    return HTMLResponse(
        page.render(name=desk.gallery.folder.name, zone=desk.zone, **values), status
    )


@router.get("/")
def home(desk: AtDesk, page: Annotated[int, Query(ge=1)] = 1, camera: str = "") -> Response:
    """Take an image, or offer the newest crops."""
    cameras = desk.gallery.cameras()
    total = cameras.get(camera, 0) if camera else len(desk.gallery)
    recent = desk.recent(page, camera or None)
    tracks = {(crop.camera, crop.recording, crop.track or crop.id): crop for crop in recent}
    return render(
        "home",
        desk,
        crops=tracks.values(),
        cameras=cameras,
        camera=camera,
        total=total,
        page=page,
        pages=-(-total // CROPS_A_PAGE),
    )


@router.post("/search")
def upload(desk: AtDesk, images: list[UploadFile]) -> Response:
    """Go to the search by these images."""
    return RedirectResponse(Search(upload=desk.receive(images)).link(), 303)


@router.get("/search")
def results(desk: AtDesk, search: Annotated[Search, Query()]) -> Response:
    """Show the matches and the timeline."""
    found = desk.search(search)
    return render("search", desk, search=search, found=found, cameras=desk.gallery.cameras())


@router.get("/docs")
def reference(desk: AtDesk, request: Request) -> Response:
    """Show the OpenAPI description. FastAPI's own page for it loads from another site."""
    return render("api", desk, openapi=request.app.openapi())
