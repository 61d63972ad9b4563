"""Listening: on loopback, or anywhere with a token."""

import socket
from datetime import UTC, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import uvicorn
from PIL import Image

from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.progress import say
from samecar.web.app import create_app
from samecar.web.guard import is_loopback

SHORTEST_TOKEN = 16
_ADVICE = "Set SAMECAR_TOKEN to a secret, such as the output of  openssl rand -hex 16"


def serve(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    zone: str | None = None,
) -> None:
    """Serve a gallery until interrupted. Port 0 takes any free one."""
    if token and len(token) < SHORTEST_TOKEN:
        raise InputError(f"A token needs {SHORTEST_TOKEN} characters or more. {_ADVICE}")
    if not token and not is_loopback(host):
        raise InputError(f"Other machines can reach {host!r}, so it needs a token. {_ADVICE}")
    shown_in = _zone_named(zone)
    gallery = Gallery(folder)
    with listen(host, port) as listener:
        gallery.model.warm_up()
        gallery.model.embed([Image.new("RGB", (8, 8))] * 8)  # So that the first search is as quick.
        address = f"[{host}]" if ":" in host else host
        say(f"Serving {folder} at http://{address}:{listener.getsockname()[1]}  (Ctrl-C stops it)")
        if token:
            say("The browser asks for a name and a password. Give any name, and the token.")
        app = create_app(gallery, token=token, zone=shown_in)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def listen(host: str, port: int) -> socket.socket:
    """Take a port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"{error.strerror}. Choose another --port or --host.") from error
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _zone_named(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"--zone {name}: give a time zone's name, such as Europe/Oslo.") from None
