"""One pass over a video that keeps the best candidate of each slot."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from samecar.errors import InputError
from samecar.progress import with_progress
from samecar.video.choosing import Candidate
from samecar.video.footage import Footage, Patch


class Winner(NamedTuple):
    """The best candidate of a slot, with its pixels and its time in the video."""

    score: float
    candidate: Candidate
    seconds: float
    patch: Patch


def best_crops(footage: Footage, candidates: list[Candidate]) -> Iterator[Winner]:
    """Yield each slot's winner as soon as it is settled, so that few are ever held."""
    wanted = {frame: list(group) for frame, group in groupby(candidates, lambda c: c.frame)}
    last = candidates[-1].frame
    leaders: dict[tuple[int, int], Winner] = {}
    number = 0
    for number, (seconds, frame) in enumerate(
        with_progress(footage.frames(), "Cropping", last), start=1
    ):
        if number not in wanted:
            continue
        patches = footage.cut(frame, [candidate.box for candidate in wanted[number]])
        for candidate, patch in zip(wanted[number], patches, strict=True):
            slot = candidate.track, candidate.slot
            score = candidate.merit * (1 + patch.sharpness())
            if slot not in leaders or score > leaders[slot].score:
                leaders[slot] = Winner(score, candidate, seconds, patch.kept())
            if candidate.is_last:
                yield leaders.pop(slot)
        if number == last:
            return
    raise InputError(
        f"{footage.path} is cut off or damaged: {number:,} of its frames can be decoded, and the "
        f"tracks need {last:,}."
    )
