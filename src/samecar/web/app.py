"""The ASGI application, put together from its parts."""

import json
from datetime import UTC, tzinfo
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from samecar.errors import InputError
from samecar.gallery import Gallery, NotFoundError, UnknownCropError
from samecar.web import api, pages
from samecar.web.guard import Guard
from samecar.web.rendering import render, wants_page
from samecar.web.service import Service
from samecar.web.tokens import Token
from samecar.web.uploads import MAX_BYTES


def create_app(
    gallery: Gallery,
    *,
    token: str | None = None,
    zone: tzinfo = UTC,
    site: str | PathLike[str] | None = None,
    device: str | None = None,
) -> FastAPI:
    """Make the ASGI application, which may be mounted under any path.

    With no `token`, it answers only to loopback names. Pages show times in `zone`. `site` is a
    site.toml for the Traffic page, and `device` runs the detector that finds vehicles in a frame.
    """
    app = FastAPI(
        title="samecar",
        summary="Search a gallery of vehicle crops, and follow vehicles across cameras.",
        version=version("samecar"),
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_BYTES,
        # Otherwise, environment variables meant for another service could export users' requests.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(
            (InputError, RequestValidationError, HTTPException), _explain
        ),
    )
    app.state.token = None if token is None else Token(token)
    app.state.service = Service(gallery, zone, None if site is None else Path(site), device)
    app.add_middleware(Guard, token=app.state.token)
    # Guard checks the token. This only declares it in openapi.json.
    bearer = HTTPBearer(scheme_name="token", description="The server's token.", auto_error=False)
    app.include_router(api.router, dependencies=[Security(bearer)] if token else [])
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(packages=[("samecar.web", "static")]))
    return app


async def _explain(request: Request, error: Exception) -> Response:
    """Give one message: as a page to a browser that asked for one, and otherwise as JSON."""
    detail: object
    match error:
        case RequestValidationError():
            # Not the whole of each complaint, which repeats the input, however large.
            status = 422
            detail = [{key: e[key] for key in ("loc", "msg", "type")} for e in error.errors()]
            message = "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors() if e["loc"])
        case HTTPException():
            status = error.status_code
            detail = message = error.detail
        case _:
            status = 404 if isinstance(error, NotFoundError) else 400
            detail = message = str(error)
    if wants_page(request):
        is_gone = isinstance(error, UnknownCropError)
        return render(request, "error", status, message=message, is_gone=is_gone)
    # In ASCII, since the complaint may quote text that is not valid Unicode.
    headers = getattr(error, "headers", None)
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
