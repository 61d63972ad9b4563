"""Which boxes of a track are worth a look, judged before any frame is decoded."""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.video.tracks import Tracks

SMALLEST_SIDE = 8
_LOOKS_A_CROP = 3
_MOST_NEIGHBOURS = 500


class Candidate(NamedTuple):
    """A box that competes with the others of its slot for one crop."""

    frame: int
    track: int
    slot: int
    box: tuple[int, int, int, int]
    merit: float
    is_last: bool
    """Whether its slot is settled once this one has been seen."""


def choose_candidates(tracks: Tracks, size: tuple[int, int], per_track: int) -> list[Candidate]:
    """Cut the better part of each track into slots of time, and offer a few boxes for each."""
    boxes = tracks.corners.round().clip(0, size * 2).astype(np.int64)
    merit = _merit(tracks, boxes, size)
    usable = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] >= SMALLEST_SIDE).all(axis=1))
    by_track = usable[np.argsort(tracks.ids[usable], kind="stable")]
    starts = np.flatnonzero(np.diff(tracks.ids[by_track])) + 1

    candidates = []
    for rows in np.split(by_track, starts) if len(usable) else ():
        good = rows[merit[rows] >= merit[rows].max() / 2]
        for slot, span in enumerate(_parts(good, per_track)):
            looks = [part[merit[part].argmax()] for part in _parts(span, _LOOKS_A_CROP)]
            candidates += [
                Candidate(
                    int(tracks.frames[row]),
                    int(tracks.ids[row]),
                    slot,
                    tuple(boxes[row].tolist()),
                    float(merit[row]),
                    is_last=row == looks[-1],
                )
                for row in looks
            ]
    return sorted(candidates)


def _parts(rows: Ints, most: int) -> list[Ints]:
    return np.array_split(rows, min(most, len(rows)))


def _merit(tracks: Tracks, boxes: Ints, size: tuple[int, int]) -> Doubles:
    """Favour boxes that are large, whole and in the clear."""
    area = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    # Most trackers clip their boxes, so touching the edge is the only sign of a vehicle cut by it.
    at_edge = ((boxes[:, :2] <= 0) | (boxes[:, 2:] >= size)).any(axis=1)
    clear = 1 - _hidden_area(tracks.frames, boxes) / np.maximum(area, 1)
    return np.sqrt(area) * np.where(at_edge, 0.4, 1) * np.maximum(clear, 0.1) ** 2


def _hidden_area(frames: Ints, boxes: Ints) -> Ints:
    """How much of each box the nearer ones cover. Nearer is lower in the picture."""
    hidden = np.zeros(len(boxes), dtype=np.int64)
    left, top, right, bottom = boxes.T.copy()
    one = np.arange(len(boxes))
    for gap in range(1, _MOST_NEIGHBOURS):
        one = one[one + gap < len(boxes)]
        one = one[frames[one] == frames[one + gap]]
        if not len(one):
            break
        other = one + gap
        across = np.minimum(right[one], right[other]) - np.maximum(left[one], left[other])
        down = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
        behind = np.where(bottom[one] < bottom[other], one, other)
        np.add.at(hidden, behind, across.clip(0) * down.clip(0))
    return hidden
