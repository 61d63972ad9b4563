"""A survey's totals, and how accurate its linking is."""

import numpy as np

from samecar.association.journeys import percent_found
from samecar.traffic.flows import Columns
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.pairs import Pairs
from samecar.traffic.ranges import Estimate, ModelError, Tally, estimate
from samecar.traffic.trips import Movements


def estimate_totals(
    movements: Movements, links: Columns, passages: int, error: ModelError, trip_error: ModelError
) -> dict[str, dict[str, int]]:
    """Estimate all legs, trips and through traffic."""
    # The links' ranges know what each camera saw, which bounds the total.
    most = min(links["count_high"].sum(), passages - 1)
    matched, count, low, high = legs = _total(movements.legs, error, most)
    # Each passage either begins a trip or ends a leg.
    trips = [passages - each for each in (matched, count, high, low)]
    through = _total(movements.through, trip_error, trips[-1])
    totals = {"legs": legs, "trips": trips, "through": through}
    return {name: dict(zip(Estimate._fields, each, strict=True)) for name, each in totals.items()}


def legs_right_and_found(
    linked: LinkedTracks, legs: Pairs, error: ModelError
) -> tuple[float, float] | tuple[None, None]:
    """The two percentages that `link` estimates, for these legs and corrected by any verdicts."""
    matched = legs.take(legs.is_matched)
    if not len(matched):
        return None, None
    right = (linked.samples[:, matched.first] == linked.samples[:, matched.last]).mean()
    found = matched.probability.sum() / max(legs.probability.sum(), 1)
    return float(100 * np.clip(right + error.mean, 0, 1)), percent_found(
        float(found), linked.time_tells
    )


def _total(pairs: Pairs, error: ModelError, most: int) -> list[int]:
    counts = estimate(Tally.of(pairs, np.zeros(len(pairs), np.int64), 1), error, most)
    return [int(each[0]) for each in counts]
