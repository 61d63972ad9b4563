"""A sample of a long recording that keeps each vehicle's sightings together."""

import numpy as np

from samecar.arrays import Doubles, Mask

_MOST_STRETCHES = 6
_SHORTEST_SECONDS = 20 * 60
"""Several trips long, so that few journeys are cut by a stretch's ends."""
_DAY = 24 * 3600


def whole_stretches(times: Doubles, most: int) -> Mask:
    """Choose about `most` rows as unbroken stretches of time, at different times of day.

    Dense traffic gets fewer stretches rather than short ones. Rows of one instant are chosen
    together, so their order has no effect, and rows without a time are left out.
    """
    ordered = np.sort(times[np.isfinite(times)])
    if len(ordered) <= most:
        return np.isfinite(times)
    usual_span = np.median(ordered[most:] - ordered[:-most])
    count = int(np.clip(usual_span // _SHORTEST_SECONDS, 1, min(_MOST_STRETCHES, most)))
    by_time_of_day = np.argsort((ordered - ordered[0]) % _DAY, kind="stable")
    middles = np.sort(by_time_of_day[(2 * np.arange(count) + 1) * len(ordered) // (2 * count)])
    chosen, length, free = np.zeros(len(times), bool), most // count, 0
    for number, middle in enumerate(middles):
        first = np.clip(middle - length // 2, free, len(ordered) - (count - number) * length)
        chosen |= (times >= ordered[first]) & (times <= ordered[first + length - 1])
        free = first + length
    return chosen
