"""The parts of the server, put together."""

from datetime import UTC, tzinfo
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.gallery.records import UnknownCropError
from samecar.web import api, pages
from samecar.web.desk import Desk
from samecar.web.guard import Guard
from samecar.web.uploads import MAX_BYTES


def create_app(gallery: Gallery, *, token: str | None = None, zone: tzinfo = UTC) -> FastAPI:
    """Make the ASGI application. With no token, it answers only to loopback names."""
    app = FastAPI(
        title="samecar",
        summary="Search a gallery of vehicle crops.",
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
    app.state.desk = Desk(gallery, zone)
    app.add_middleware(Guard, token=token)
    app.include_router(api.router)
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
            message = "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())
        case HTTPException():
            status = error.status_code
            detail = message = error.detail
        case _:
            status = 404 if isinstance(error, UnknownCropError) else 400
            detail = message = str(error)
    if "text/html" in request.headers.get("accept", ""):
        return pages.render("error", request.app.state.desk, status, message=message)
    return JSONResponse({"detail": detail}, status, getattr(error, "headers", None))
