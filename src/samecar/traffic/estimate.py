"""All the traffic tables of one period."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np

from samecar.errors import InputError
from samecar.traffic.flows import Breakdown, Columns, count_flows, count_passages
from samecar.traffic.intervals import DAY, Intervals
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.ranges import ModelError
from samecar.traffic.stays import Stays, first_and_last
from samecar.traffic.table import Table
from samecar.traffic.totals import estimate_totals, legs_right_and_found
from samecar.traffic.trips import find_movements

TABLE_NAMES = (
    *(
        name + breakdown
        for name in ("links", "od", "through", "counts")
        for breakdown in ("", "_by_interval", "_by_class")
    ),
    *("counts_by_interval_and_class", "stays", "inside", "occupancy", "stay_lengths"),
)
"""The last three are made only where cameras have roles."""

MAX_COUNT_ROWS = 20_000_000

_CHART_STEPS = np.array([15, 30, 60, 120, 300, 600, 900, 1800, 3600])
_FEWEST_AND_MOST_STEPS = 8, 24


@dataclass(frozen=True, eq=False)
class Traffic:
    """What `samecar traffic` writes, before it is written."""

    tables: dict[str, Table]
    """By the name of its CSV file, such as "links"."""
    totals: dict[str, dict[str, int]]
    """For "legs", "trips" and "through": matched, count, count_low and count_high."""
    profiles: dict[str, Table]
    """The tables "links", "counts" and "occupancy" in steps of `step` seconds, for charts.
    Where there are several days, the first two lay them over one another."""
    step: float
    period: tuple[float, float]
    """The first and last passage, in seconds since 1970 UTC."""
    interval: float
    max_gap: float
    zone: tzinfo
    legs_right: float | None
    """The share of linked legs that are right, from 0 to 100, as estimated."""
    legs_found: float | None
    judged: tuple[int, int]
    """How many random legs a person judged, and how many of them were right."""
    breaks: int
    """Linked legs that took so long that a new trip began."""
    left_out: int
    """Tracks with no camera or no time."""
    roles: Mapping[str, str]
    clock_faults: Mapping[str, float]
    positions: Mapping[str, tuple[float, float]]
    """Latitude and longitude by camera name, where known."""

    @property
    def has_several_days(self) -> bool:
        return self.period[1] - self.period[0] > DAY


def estimate_traffic(
    linked: LinkedTracks,
    *,
    interval: float = 900,
    max_gap: float = 600,
    zone: tzinfo = UTC,
    positions: Mapping[str, tuple[float, float]] | None = None,
) -> Traffic:
    """Estimate counts, travel times and stays, over the whole period and by interval and class.

    Args:
        linked: The tracks and their vehicles.
        interval: The length of an interval, in seconds.
        max_gap: A vehicle unseen for this many seconds is on a new trip, unless that is the usual
            time between the two cameras.
        zone: The clock that intervals follow, and that times are written in.
        positions: Cameras' latitudes and longitudes, for the report's diagram.
    """
    all_tracks, linked = len(linked.tracks), linked.placed()
    if not len(linked.tracks):
        raise InputError(
            "Traffic needs crops that have both a camera and a time, and there are none here."
        )
    start = linked.tracks.start
    intervals = Intervals.of(start, interval, zone)
    classes, of_track = np.unique(linked.tracks.vehicle_class, return_inverse=True)
    if len(intervals.starts) * len(linked.tracks.camera_names) * len(classes) > MAX_COUNT_ROWS:
        raise InputError(
            f"That makes over {MAX_COUNT_ROWS:,} rows of counts. Choose a longer interval."
        )
    by_class = Breakdown("class", of_track, linked.class_of(classes))
    by_interval = _by(intervals)

    legs, is_timed, trips, through, breaks = movements = find_movements(linked, max_gap)
    error = ModelError.of(linked, legs)
    trip_error = error.for_trips(legs.is_matched.sum() / trips.is_matched.sum())
    flows = {
        "links": (legs, is_timed, error),
        "od": (trips, trips.first != trips.last, trip_error),
        "through": (through, np.ones(len(through), bool), trip_error),
    }
    tables: dict[str, Columns] = {}
    for suffix, by in {"": [], "_by_interval": [by_interval], "_by_class": [by_class]}.items():
        tables |= {name + suffix: count_flows(linked, *flow, *by) for name, flow in flows.items()}
        tables["counts" + suffix] = count_passages(linked, legs, *by)
    tables["counts_by_interval_and_class"] = count_passages(linked, legs, by_interval, by_class)

    span = start[-1] - start[0]
    step = _chart_step(span, tables["links"])
    steps = _by((Intervals.of_day if span > DAY else Intervals.of)(start, step, zone))
    profiles = {
        "links": count_flows(linked, *flows["links"], steps),
        "counts": count_passages(linked, legs, steps),
    }
    if {"entry", "exit"} <= set(linked.roles.values()):
        stays = Stays(linked, error)
        tables |= stays.tables(intervals)
        profiles["occupancy"] = stays.occupancy(Intervals.of(start, step, zone))
    else:
        tables["stays"] = first_and_last(linked)

    legs_right, legs_found = legs_right_and_found(linked, legs, error)
    return Traffic(
        tables={name: Table(tables[name], zone) for name in TABLE_NAMES if name in tables},
        totals=estimate_totals(movements, tables["links"], len(start), error, trip_error),
        profiles={name: Table(columns, zone) for name, columns in profiles.items()},
        step=step,
        period=(float(start[0]), float(start[-1])),
        interval=interval,
        max_gap=max_gap,
        zone=zone,
        legs_right=legs_right,
        legs_found=legs_found,
        judged=(len(linked.audit), sum(is_right for _, is_right in linked.audit)),
        breaks=breaks,
        left_out=all_tracks - len(start),
        roles=linked.roles,
        clock_faults=linked.clock_faults,
        positions=positions or {},
    )


def _by(intervals: Intervals) -> Breakdown:
    return Breakdown("interval_start", intervals.of_track, intervals.starts)


def _chart_step(span: float, links: Columns) -> float:
    """A round number of seconds in which the busiest link has some legs."""
    step_count = np.clip(links["count"].max(initial=0) / 4, *_FEWEST_AND_MOST_STEPS)
    return float(_CHART_STEPS[np.searchsorted(_CHART_STEPS[:-1], span / step_count)])
