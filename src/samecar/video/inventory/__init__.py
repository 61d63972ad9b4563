"""What a survey has to work on: its cameras, their videos, and when each was filmed."""

from samecar.video.inventory.cameras import Camera, find_cameras, site_file_of
from samecar.video.inventory.timeline import Clip, Span, check_timeline, date_videos

__all__ = [
    "Camera",
    "Clip",
    "Span",
    "check_timeline",
    "date_videos",
    "find_cameras",
    "site_file_of",
]
