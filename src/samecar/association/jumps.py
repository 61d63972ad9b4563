"""Moves that change two journeys at once, and are accepted or not (Metropolis-Hastings)."""

import numpy as np

from samecar.arrays import Ints
from samecar.association.chain import Chain, merge, read, write
from samecar.association.compiling import inlined, inner
from samecar.association.likelihood import Scene, log_likelihood
from samecar.association.normalisation import STEPS

_LEANING = 0.7 / STEPS


@inner
def exchange(
    scene: Scene, chain: Chain, one: int, other: int, with_tails: bool, buffers: Ints, dice: float
) -> None:
    """Try two tracks of one lane in each other's journeys, alone or with all that follows them."""
    ours, theirs, new_ours, new_theirs = buffers[0], buffers[1], buffers[2], buffers[3]
    ours, theirs = (
        ours[: read(chain, chain.first[one], ours)],
        theirs[: read(chain, chain.first[other], theirs)],
    )
    in_ours = _replace(ours, one, theirs, other, with_tails, new_ours)
    in_theirs = _replace(theirs, other, ours, one, with_tails, new_theirs)
    before = chain.score[one] + chain.score[other]
    _try(scene, chain, new_ours[:in_ours], new_theirs[:in_theirs], before + np.log(dice))


@inner
def split_or_merge(
    scene: Scene, chain: Chain, one: int, other: int, buffers: Ints, dealing: float, dice: float
) -> None:
    """Try to merge two tracks' journeys or, if they share one, to part them.

    A split deals each other track to one of the two, more likely to the one that it looks like.
    """
    ours, theirs, both = buffers[0], buffers[1], buffers[2]
    is_split = chain.first[one] == chain.first[other]
    in_ours = read(chain, chain.first[one], ours)
    length = merge(
        ours, in_ours, theirs, 0 if is_split else read(chain, chain.first[other], theirs), both
    )
    in_ours, in_theirs, chance = 0, 0, 1.0
    for track in both[:length]:
        leaning = scene.appearance.scores[track, one] - np.int64(
            scene.appearance.scores[track, other]
        )
        share = 1 / (1 + np.exp(-_LEANING * leaning))
        if track in (one, other):
            share = 1.0 if track == one else 0.0
        # What is left of one random number after each choice is as good as another.
        if dealing < share if is_split else chain.first[track] == chain.first[one]:
            ours[in_ours], in_ours = track, in_ours + 1
            chance, dealing = chance * share, dealing / share
        else:
            theirs[in_theirs], in_theirs = track, in_theirs + 1
            chance, dealing = chance * (1 - share), (dealing - share) / (1 - share)
    if is_split:
        _try(
            scene,
            chain,
            ours[:in_ours],
            theirs[:in_theirs],
            chain.score[one] + np.log(dice * chance),
        )
    else:
        before = chain.score[one] + chain.score[other]
        _try(scene, chain, both[:length], both[:0], before + np.log(dice / chance))


@inlined
def _replace(
    journey: Ints, leaving: int, donor: Ints, coming: int, with_tails: bool, out: Ints
) -> int:
    """Write the journey with the donor's track, or tail, in place of its own. Return its length."""
    length = 0
    for track in journey:
        if track < leaving or (track > leaving and not with_tails):
            out[length], length = track, length + 1
    for track in donor:
        if track == coming or (track > coming and with_tails):
            place, length = length, length + 1
            while place and out[place - 1] > track:
                out[place], place = out[place - 1], place - 1
            out[place] = track
    return length


@inlined
def _try(scene: Scene, chain: Chain, one: Ints, other: Ints, needed: float) -> None:
    scores = log_likelihood(scene, one, len(one)), log_likelihood(scene, other, len(other))
    if scores[0] + scores[1] > needed:
        write(chain, one, len(one), scores[0])
        write(chain, other, len(other), scores[1])
