"""The import path of `render_town` that users' programs know. It lives in `samecar.synthetic`."""

from samecar.synthetic import render_town

__all__ = ["render_town"]
