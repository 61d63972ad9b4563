"""A rendered town: synthetic vehicles and cameras whose every label is known."""

from samecar.data.town.crops import render_town

__all__ = ["render_town"]
