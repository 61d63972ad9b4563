"""Filling in the pages' templates, and the links between the pages."""

from datetime import datetime, tzinfo
from functools import partial
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from samecar.web import wording
from samecar.web.inputs import MAX_IMAGES, MAX_TOP
from samecar.web.uploads import MAX_BYTES
from samecar.wording import plural

_templates = Environment(
    loader=PackageLoader("samecar.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "duration": wording.duration,
    "plural": plural,
    "likelihood": wording.likelihood,
    "percent": wording.percent,
}
_templates.globals |= {"MAX_BYTES": MAX_BYTES, "MAX_IMAGES": MAX_IMAGES, "MAX_TOP": MAX_TOP}


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """Respond with a page. Its template can call `url(path, **query)` and `local(time)`."""
    service = request.app.state.service
    page = _templates.get_template(f"{template}.html").render(
        gallery_name=service.gallery.folder.name,
        zone=service.zone,
        has_token=request.app.state.token is not None,
        url=partial(url, request),
        local=partial(_local, service.zone),
        **values,
    )
    return HTMLResponse(page, status)


def redirect(request: Request, path: str, /, **query: Any) -> Response:
    """Send the browser to another page."""
    return RedirectResponse(url(request, path, **query), 303)


def url(request: Request, path: str, /, **query: Any) -> str:
    """Link to a path of this application. Empty parameters are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    return root_path(request) + path + (f"?{urlencode(given, doseq=True)}" if given else "")


def root_path(request: Request) -> str:
    """The path that the application is mounted under, such as "/cars", or "" at the top."""
    return request.scope.get("root_path", "").rstrip("/")


def local_path(request: Request) -> str:
    """The requested path, without `root_path`."""
    path, root = request.scope["path"], root_path(request)
    return path.removeprefix(root) if path.startswith(f"{root}/") else path


def wants_page(request: Request) -> bool:
    """Whether a browser is opening this address, rather than a program calling it."""
    return "text/html" in request.headers.get("accept", "")


def _local(zone: tzinfo, time: datetime | float) -> datetime:
    if isinstance(time, datetime):
        return time.astimezone(zone)
    return datetime.fromtimestamp(time, zone)
