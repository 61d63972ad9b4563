"""The server's one secret: how a request shows it, and how a browser stays signed in."""

import base64
import hmac
import time
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response

from samecar.errors import InputError
from samecar.web.rendering import root_path

ADVICE = "Set SAMECAR_TOKEN to a secret, such as the output of  openssl rand -hex 16"
_SESSION_SECONDS = 7 * 24 * 3600


class Token:
    """A program sends the secret with each request. A browser trades it for a signed cookie."""

    def __init__(self, secret: str) -> None:
        # An empty token is usually an unset shell variable, whose owner expects protection.
        if not secret.strip():
            raise InputError(f"The token is empty, so it would protect nothing. {ADVICE}")
        self._secret = secret.strip().encode()

    def matches(self, offered: bytes) -> bool:
        return hmac.compare_digest(offered.strip(), self._secret)

    def admits(self, request: Request) -> bool:
        expiry, _, signature = request.cookies.get(_cookie_name(request), "").partition(".")
        if hmac.compare_digest(signature.encode(), self._signature(expiry).encode()):
            return time.time() < int(expiry)
        return self.matches(_credentials(request))

    def sign_in(self, request: Request, response: Response) -> None:
        expiry = str(round(time.time()) + _SESSION_SECONDS)
        response.set_cookie(
            _cookie_name(request),
            f"{expiry}.{self._signature(expiry)}",
            max_age=_SESSION_SECONDS,
            path=root_path(request) or "/",
            secure=request.url.scheme == "https",
            httponly=True,
        )

    def _signature(self, expiry: str) -> str:
        return hmac.new(self._secret, f"session until {expiry}".encode(), "sha256").hexdigest()


def sign_out(request: Request, response: Response) -> None:
    """Have the browser forget its cookie."""
    response.delete_cookie(_cookie_name(request), path=root_path(request) or "/")


def _cookie_name(request: Request) -> str:
    # Browsers share cookies between the ports of a host, so two servers need two names.
    return f"samecar{request.url.port or ''}"


def _credentials(request: Request) -> bytes:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if scheme.lower() == "bearer" else b""
