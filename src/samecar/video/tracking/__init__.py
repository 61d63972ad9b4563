"""From a camera's frames to one track for each vehicle."""

from samecar.video.tracking.tracker import Tracker

__all__ = ["Tracker"]
