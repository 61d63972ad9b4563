"""Tracks written in MOTChallenge's text format."""

from collections.abc import Iterator

import numpy as np

from samecar.data.boxes import sides
from samecar.video.track import Track


def mot_lines(track: Track) -> Iterator[str]:
    """Yield a line for every frame of a track. Those that the tracker skipped are interpolated."""
    frames = np.arange(track.frames[0], track.frames[-1] + 1)
    known = (*track.boxes[:, :2].T, *sides(track.boxes).T, track.scores)
    rows = np.column_stack([np.interp(frames, track.frames, column) for column in known])
    for frame, (left, top, width, height, score) in zip(frames, rows, strict=True):
        box = f"{left:.1f},{top:.1f},{width:.1f},{height:.1f}"
        yield f"{frame},{track.id},{box},{max(score, 0.01):.2f},-1,-1,-1\n"
