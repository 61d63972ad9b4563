"""How much labelling and training a job is worth, and how long it will take."""

from collections.abc import Mapping, Sequence

import numpy as np

from samecar.video.detection.camera import MOST_EXAMPLES
from samecar.video.detection.tiling import TEACHER_PIXELS
from samecar.video.files import Video

SHORT_SECONDS = 45
"""For less video than this, the teacher alone is done sooner than a student could be trained."""
FEWEST_EXAMPLES, MOST_PICTURES = 24, 1000

# Seconds on two cores of the machine in docs/benchmarks.md.
_START, _TEACHER_FRAME, _STEP, _STUDENT_FRAME, _DECODED_PIXEL = 6.0, 0.2, 0.04, 0.008, 1.2e-9
_DETECTIONS_A_SECOND = 7


def example_count(seconds: float, cameras: int) -> int:
    """Return how many frames to label of a camera that has this much video."""
    return max(
        FEWEST_EXAMPLES, round(min(3 * seconds**0.5, MOST_EXAMPLES, MOST_PICTURES / cameras))
    )


def step_count(examples: int) -> int:
    """Return how long to train on this many new examples."""
    return int(np.clip(6 * examples, 400, 3000))


def duration(videos: Sequence[Video]) -> float:
    """Sum the videos' lengths in seconds."""
    return sum(video.duration for video in videos)


def estimate_seconds(cameras: Mapping[str, Sequence[Video]]) -> float:
    """Guess how long two cores take to track these videos, from nothing, in moderate traffic."""
    total = sum(map(duration, cameras.values()))
    seconds, examples = _START, 0
    for videos in filter(None, cameras.values()):
        pixels, length = float(np.prod(videos[0].size)), duration(videos)
        teacher = _TEACHER_FRAME * min(1, pixels / TEACHER_PIXELS)
        seconds += length * videos[0].rate * pixels * _DECODED_PIXEL
        if total < SHORT_SECONDS:
            seconds += length * _DETECTIONS_A_SECOND * teacher
        else:
            examples += (count := example_count(length, len(cameras)))
            seconds += count * teacher + length * _DETECTIONS_A_SECOND * _STUDENT_FRAME
    return seconds + (step_count(examples) * _STEP if examples else 0)
