"""Factors on the learning rate, as progress goes from 0 to 1."""

import math

_WARM_UP = 0.15


def constant(progress: float) -> float:
    """Keep the rate."""
    return 1.0


def one_cycle(progress: float) -> float:
    """Rise from a 25th of the rate to all of it, then fall to nothing along a cosine."""
    if progress < _WARM_UP:
        return 0.04 + 0.96 * progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def two_cuts(progress: float) -> float:
    """Cut the rate tenfold after 40% and after 80%, as Cluster Contrast does."""
    return 0.1 ** ((progress >= 0.4) + (progress >= 0.8))


def late_decay(progress: float) -> float:
    """Keep the rate for the first half, then lower it evenly to nothing, as CycleGAN does."""
    return min(1.0, 2 * (1 - progress))


def warm_up(progress: float, share: float) -> float:
    """Rise evenly from a hundredth of the rate over the first `share`, on top of any schedule."""
    return 0.01 + 0.99 * progress / share if progress < share else 1.0


SCHEDULES = {each.__name__: each for each in (constant, one_cycle, two_cuts, late_decay)}
