"""Who may send requests, and what a browser may do with the responses."""

from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samecar.web.rendering import local_path, render, wants_page
from samecar.web.tokens import Token

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # What `remove` erases must not live on in a browser's cache.
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """Judge by the text alone, since whoever owns a DNS name can point it at this machine."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Guard:
    """Middleware that refuses other sites' pages, and anyone who lacks the token, if one is set."""

    def __init__(self, app: ASGIApp, token: Token | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._token and not is_loopback(name):
            return JSONResponse({"detail": "Without a token, the Host must be localhost."}, 400)
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
        path = local_path(request)
        is_public = path == "/sign-in" or path.startswith("/static/")
        if self._token and not is_public and not self._token.admits(request):
            return _ask_for_token(request)
        return None


def _ask_for_token(request: Request) -> Response:
    if wants_page(request):
        wanted = f"{local_path(request)}?{request.url.query}" if request.method == "GET" else "/"
        response = render(request, "sign_in", 401, next=wanted.rstrip("?"))
    else:
        detail = "Send the token as a Bearer token, or as the password of any user."
        response = JSONResponse({"detail": detail}, 401)
    # Some HTTP clients send a password only once asked for Basic. A browser would open a dialog.
    is_browser = wants_page(request) or "referer" in request.headers
    challenge = "Bearer" if is_browser else 'Basic realm="samecar", charset="UTF-8"'
    response.headers["WWW-Authenticate"] = challenge
    return response
