"""A rendered town: synthetic vehicles and cameras whose every label is known."""

from samecar.synthetic.crops import render_town

__all__ = ["render_town"]
