"""The one definition of a journey that is possible."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samecar.arrays import Doubles, Ints
from samecar.association.compiling import inlined, inner
from samecar.association.constraints import Constraints
from samecar.association.journeys import legs

ENTRY, EXIT = 1, 2
_BROKEN_TRACK_SECONDS = 60.0
# More than any evidence against, so only another rule can keep a confirmed pair apart.
_CONFIRMED = 1000.0
# A look-alike just behind is far commoner than a vehicle that passes one camera twice in a minute.
_TURNING_BACK = -4.0


class Rules(NamedTuple):
    """Constraints as arrays. Tracks are in order of time, and unknown times are NaN."""

    camera: Ints
    start: Doubles
    end: Doubles
    role: Ints
    """For each track."""
    route_offsets: Ints
    """Where each pair of cameras' rows of `route_seconds` begin. Empty if there are no routes."""
    route_seconds: Doubles
    cameras: int
    confirmed: Ints
    """The latest earlier track that is known to be the same vehicle, or -1."""
    rejected_offsets: Ints
    rejected: Ints
    """For each track from its offset, the earlier ones that are known to be other vehicles."""


def make_rules(
    constraints: Constraints, camera: Ints, start: Doubles, end: Doubles, cameras: int
) -> Rules:
    """Lay out constraints whose rows are those of these tracks."""
    count = len(camera)
    role = np.zeros(cameras + 1, np.int64)
    for code, name in constraints.roles.items():
        role[code] = ENTRY if name == "entry" else EXIT
    routes = sorted(
        (one * cameras + other, *seconds)
        for (one, other), ranges in (constraints.routes or {}).items()
        for seconds in ranges
    )
    table = np.array(routes, np.float64).reshape(-1, 3)
    pairs = 0 if constraints.routes is None else cameras**2 + 1

    confirmed = np.full(count, -1)
    if len(same := np.reshape(constraints.same, (-1, 2))):
        graph = coo_array((np.ones(len(same)), tuple(same.T)), (count, count))
        known = connected_components(graph, directed=False)[1]
        earlier, later = legs(known, np.arange(float(count)))
        confirmed[later] = earlier
    different = np.sort(np.array(constraints.different, np.int64).reshape(-1, 2), axis=1)
    different = different[np.argsort(different[:, 1])]
    return Rules(
        camera,
        start,
        end,
        role[camera],
        np.searchsorted(table[:, 0], np.arange(pairs)),
        table[:, 1:].copy(),
        cameras,
        confirmed,
        np.searchsorted(different[:, 1], np.arange(count + 1)),
        different[:, 0].copy(),
    )


@inner
def is_route(rules: Rules, one: int, other: int) -> bool:
    """Whether a route leads from one track to the other in time. An unknown time fits any."""
    if rules.camera[one] < 0 or rules.camera[other] < 0:
        return False
    pair = rules.camera[one] * rules.cameras + rules.camera[other]
    gap = rules.start[other] - rules.end[one]
    for row in range(rules.route_offsets[pair], rules.route_offsets[pair + 1]):
        if not (gap < rules.route_seconds[row, 0] or gap > rules.route_seconds[row, 1]):
            return True
    return False


@inner
def _follows_routes(rules: Rules, journey: Ints, length: int) -> bool:
    """Where views overlap, a route's second camera may see the vehicle first."""
    last, place = -1, 0
    while place < length:
        track = journey[place]
        later = journey[place + 1] if place + 1 < length else -1
        fits = last < 0 or is_route(rules, last, track)
        goes_on = fits and (later < 0 or is_route(rules, track, later))
        is_swapped = not goes_on and later >= 0 and is_route(rules, later, track)
        if is_swapped and (last < 0 or is_route(rules, last, later)):
            place += 1
        elif not fits:
            return False
        last, place = track, place + 1
    return True


@inlined
def _keeps_roles(rules: Rules, journey: Ints, length: int) -> bool:
    """Whether entries and exits alternate. A gate may see one passage as two tracks."""
    last = -1
    for track in journey[:length]:
        if rules.role[track]:
            is_again = last >= 0 and rules.role[last] == rules.role[track]
            is_later = is_again and rules.start[track] - rules.end[last] > _BROKEN_TRACK_SECONDS
            if is_later and rules.confirmed[track] < 0:
                return False
            last = track
    return True


@inlined
def _turns_back(rules: Rules, one: int, other: int) -> bool:
    """Whether two whole passages are on one camera and close in time. Lone crops often are."""
    is_soon = rules.start[other] - rules.end[one] < _BROKEN_TRACK_SECONDS
    are_whole = rules.end[one] > rules.start[one] and rules.end[other] > rules.start[other]
    return is_soon and are_whole and rules.camera[one] == rules.camera[other] >= 0


@inlined
def log_prior(rules: Rules, journey: Ints, length: int) -> float:
    """Return minus infinity for an impossible journey, and else what is known for or against it."""
    if len(rules.route_offsets) and not _follows_routes(rules, journey, length):
        return -np.inf
    if not _keeps_roles(rules, journey, length):
        return -np.inf
    total = 0.0
    for place in range(1, length):
        track = journey[place]
        camera, start, confirmed = rules.camera[track], rules.start[track], rules.confirmed[track]
        total += _TURNING_BACK * _turns_back(rules, journey[place - 1], track)
        for before in range(place):
            earlier = journey[before]
            if camera >= 0 and rules.camera[earlier] == camera and start <= rules.end[earlier]:
                return -np.inf
            total += _CONFIRMED * (earlier == confirmed)
        for row in range(rules.rejected_offsets[track], rules.rejected_offsets[track + 1]):
            for before in range(place):
                if journey[before] == rules.rejected[row]:
                    return -np.inf
    return total
