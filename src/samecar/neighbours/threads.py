"""Moved to `samecar.threads`."""

from samecar.threads import in_threads, spans

__all__ = ["in_threads", "spans"]
