"""Tracks that another program has found, read from its files."""

from samecar.video.trackfiles.boxes import TrackedBoxes
from samecar.video.trackfiles.options import TrackOptions
from samecar.video.trackfiles.reading import read_tracks
from samecar.video.trackfiles.replay import replay

__all__ = ["TrackOptions", "TrackedBoxes", "read_tracks", "replay"]
