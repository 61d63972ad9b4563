"""Signing in and out, and the API's own page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from samecar.web import tokens
from samecar.web.rendering import redirect, render, url
from samecar.web.service import Serving
from samecar.web.workers import quick

router = APIRouter()


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    """Ask for the token, if there is one."""
    if request.app.state.token is None:
        return redirect(request, "/")
    return render(request, "sign_in", next="/")


@router.post("/sign-in")
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    """Trade the token for a cookie, and go on to the page that was asked for."""
    # Browsers read two slashes, of either kind, as the start of another site's address.
    response = redirect(request, "/" + next.lstrip("/\\"))
    if (expected := request.app.state.token) is not None:
        if not expected.matches(token.encode()):
            return render(request, "sign_in", 401, next=next, is_wrong=True)
        expected.sign_in(request, response)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    """Forget this browser's cookie."""
    response = redirect(request, "/sign-in")
    tokens.sign_out(request, response)
    return response


@router.get("/docs")
@quick
def reference(request: Request, service: Serving) -> Response:
    """Describe the API, with examples from this gallery. FastAPI's page needs the network."""
    newest = service.gallery.tracks(per_page=2).tracks
    base = f"{request.url.scheme}://{request.url.netloc}{url(request, '')}"
    return render(request, "api", openapi=request.app.openapi(), base=base, newest=newest)
