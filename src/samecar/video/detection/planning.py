"""How long detection takes."""

from collections.abc import Mapping, Sequence

from samecar.video.files import Video


def estimate_seconds(cameras: Mapping[str, Sequence[Video]]) -> float:
    """Guess the time that these videos take on two cores."""
    return sum(video.duration for videos in cameras.values() for video in videos)
