"""Running the application: on loopback, or on any address with a token."""

import logging
import socket
from asyncio import CancelledError
from datetime import UTC, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import uvicorn
from PIL import Image

from samecar.data.site_file import read_site
from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.progress import say
from samecar.web.app import create_app
from samecar.web.guard import is_loopback
from samecar.web.tokens import ADVICE

SHORTEST_TOKEN = 16
_SHUTDOWN_SECONDS = 3


def serve(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    zone: str | None = None,
    site: str | Path | None = None,
    device: str | None = None,
) -> None:
    """Serve a gallery until interrupted. Port 0 takes any free one."""
    if token is not None and len(token.strip()) < SHORTEST_TOKEN:
        raise InputError(
            f"A token needs {SHORTEST_TOKEN} characters or more, and this one has "
            f"{len(token.strip()) or 'none'}. {ADVICE}"
        )
    if token is None and not is_loopback(host):
        raise InputError(f"Other machines can reach {host!r}, so it needs a token. {ADVICE}")
    shown_in = _zone_named(zone)
    if site is not None:
        read_site(site, find_videos=False)  # A mistake in it is better heard now than on a page.
    gallery = Gallery(folder, device=device)
    app = create_app(gallery, token=token, zone=shown_in, site=site, device=device)
    with listen(host, port) as listener:
        _warm_up(gallery)
        address = f"[{host}]" if ":" in host else host
        say(f"Serving {folder} at http://{address}:{listener.getsockname()[1]}  (Ctrl-C stops it)")
        # Without a limit, a client that stalls in mid-upload would keep the server from stopping.
        config = uvicorn.Config(
            app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
        )
        logging.getLogger("uvicorn.error").addFilter(_is_not_cancellation)
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket, or say why the port cannot be had."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"{error.strerror}. Choose another --port or --host.") from error
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(gallery: Gallery) -> None:
    """Load the model, the index and the site now, so that the first user need not wait."""
    newest = [track.id for track in gallery.tracks(per_page=1).tracks]
    gallery.search_stored(newest, images=Image.new("RGB", (8, 8)))


def _zone_named(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"--zone {name}: give a time zone's name, such as Europe/Oslo.") from None


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    """Stopping says how many requests it cut short. Their tracebacks would add nothing."""
    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))
