"""Kept until workflows/demo.py imports from `reporting`."""

from samecar.workflows.reporting import START_IN_RUN

__all__ = ["START_IN_RUN"]
