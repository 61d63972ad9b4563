"""A gallery's web pages, and its JSON API."""

from samecar.errors import needs_extra

with needs_extra("web"):
    from samecar.web.app import create_app
    from samecar.web.server import serve

__all__ = ["create_app", "serve"]
