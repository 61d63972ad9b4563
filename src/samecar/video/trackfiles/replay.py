"""One pass over a video that gathers the best shots of the tracks in a file."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from samecar.arrays import Ints
from samecar.data.tracks import MAX_GAP_SECONDS
from samecar.errors import InputError
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.shots import BestShots, box_quality
from samecar.video.track import Track
from samecar.video.trackfiles.alignment import AlignmentCheck
from samecar.video.trackfiles.boxes import TrackedBoxes

# Recordings often end in a broken frame, which takes with it those still in the decoder.
_MOST_FRAMES_CUT_OFF = 20


def replay(
    boxes: TrackedBoxes, video: Video, frames: Iterable[Frame], per_track: int
) -> Iterator[Track]:
    """Yield each track once its last frame has passed, so that few are ever held."""
    check = AlignmentCheck(boxes, video)
    passages = _Passages(boxes, MAX_GAP_SECONDS * video.rate, per_track)
    number, last = 0, int(boxes.frames[-1])
    for frame in frames:
        number = frame.number
        check.see(frame)
        yield from passages.advance(frame)
        if number >= max(last, check.last_frame):
            return
    if last - number > _MOST_FRAMES_CUT_OFF:
        raise InputError(
            f"{video.path} is cut off or damaged: {number:,} of its frames can be decoded, and the "
            f"tracks need {last:,}."
        )
    check.conclude()
    yield from passages.close(len(boxes.frames))


class _Passages:
    """The tracks of a file. An id that returns after `max_gap` frames is another vehicle's."""

    def __init__(self, boxes: TrackedBoxes, max_gap: float, per_track: int) -> None:
        self._boxes, self._per_track = boxes, per_track
        order = np.argsort(boxes.tracks, kind="stable")
        is_new = (np.diff(boxes.tracks[order]) != 0) | (np.diff(boxes.frames[order]) > max_gap)
        self._rows = np.split(order, np.flatnonzero(is_new) + 1)
        self._passage = np.empty_like(order)
        self._passage[order] = np.append(0, is_new.cumsum())
        self._seconds = np.full(len(order), np.nan)
        self._shots: dict[int, BestShots] = {}
        self._uses: Counter[str] = Counter()
        self._done = 0

    def advance(self, frame: Frame) -> Iterator[Track]:
        start, end = self._boxes.frames.searchsorted([frame.number, frame.number + 1]).tolist()
        if start < end:
            self._seconds[start:end] = frame.seconds
            corners = self._boxes.corners[start:end]
            passages, qualities = self._passage[start:end], box_quality(corners, frame.size)
            for passage, box, quality in zip(passages.tolist(), corners, qualities, strict=True):
                if passage not in self._shots:
                    self._shots[passage] = BestShots(self._per_track)
                self._shots[passage].offer(frame, box, quality)
        yield from self.close(end)

    def close(self, end: int) -> Iterator[Track]:
        """Yield the tracks that have no box from row `end` on."""
        for row, passage in enumerate(self._passage[self._done : end].tolist(), self._done):
            if self._rows[passage][-1] == row and passage in self._shots:
                yield self._track(self._rows[passage], self._shots.pop(passage))
        self._done = end

    def _track(self, rows: Ints, shots: BestShots) -> Track:
        rows = rows[np.isfinite(self._seconds[rows])]  # Those of damaged frames go.
        boxes = self._boxes
        name, kind = (column[boxes.tracks[rows[0]]] for column in (boxes.names, boxes.classes))
        self._uses[name] += 1
        return Track(
            name if self._uses[name] == 1 else f"{name}.{self._uses[name]}",
            boxes.frames[rows],
            self._seconds[rows],
            boxes.corners[rows],
            np.ones(len(rows)),
            shots.best(),
            kind,
        )
