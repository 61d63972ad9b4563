"""The report's numbers and warnings, in words."""

import math
from datetime import datetime

from samecar.errors import some
from samecar.traffic import Traffic
from samecar.wording import plural

_LEAST_RELIABLE_SHARE, _MOST_RELIABLE_EXCESS = 80, 1.25
_UNITS = [(2 * 86_400, 86_400, "days"), (7200, 3600, "h"), (180, 60, "min"), (0, 1, "s")]


def duration(seconds: float) -> str:
    """Such as "42 s" or "3.5 min"."""
    if math.isnan(seconds):
        return "none"
    size, unit = _unit(seconds)
    return f"{_short(seconds / size)}\N{NO-BREAK SPACE}{unit}"


def between(seconds: float, low: float, high: float) -> str:
    """A duration's range, in the unit that the duration itself is written in."""
    if math.isnan(seconds):
        return ""
    size, _ = _unit(seconds)
    return f"({_short(low / size)}\N{EN DASH}{_short(high / size)})"


def clock(time: float, traffic: Traffic) -> str:
    """The local time, with its date where the period has several."""
    days = {datetime.fromtimestamp(each, traffic.zone).date() for each in traffic.period}
    return f"{datetime.fromtimestamp(time, traffic.zone):{'%d %b ' * (len(days) > 1)}%H:%M}"


def period(traffic: Traffic) -> str:
    """Such as "Monday 4 May 2026, 07:00 to 09:00 (UTC)"."""
    first, last = (datetime.fromtimestamp(time, traffic.zone) for time in traffic.period)
    days = [f"{each:%A} {each.day} {each:%B %Y}, " for each in (first, last)]
    return (
        f"{days[0]}{first:%H:%M} to {days[1] * (days[1] != days[0])}{last:%H:%M} ({traffic.zone})"
    )


def summary(traffic: Traffic) -> str:
    """The totals, in a sentence."""
    counts = traffic.tables["counts"]
    passages, cameras = plural(counts["count"].sum(), "passage"), plural(len(counts), "camera")
    legs, trips = (
        plural(each["count"], noun) + " (95% range {count_low:,} to {count_high:,})".format(**each)
        for noun, each in [("leg", traffic.totals["legs"]), ("trip", traffic.totals["trips"])]
    )
    return f"{passages} at {cameras}: {legs} and {trips}."


def warnings(traffic: Traffic) -> list[str]:
    """What a reader must know before trusting the figures."""
    found = [
        f"The clock of {camera} seems to be {duration(abs(ahead))} "
        f"{'ahead' if ahead > 0 else 'behind'}. Its times are corrected here, but only roughly, "
        "so do not rely on travel times to or from it. Set the clock."
        for camera, ahead in traffic.clock_faults.items()
    ]
    legs = traffic.totals["legs"]
    if traffic.legs_right is None or traffic.legs_found is None:
        found.append("No vehicle was linked from one camera to another, so there are only counts.")
    elif min(traffic.legs_right, traffic.legs_found) < _LEAST_RELIABLE_SHARE:
        found.append(
            f"Linking is weak here: about {traffic.legs_right:.0f}% of the linked legs are right, "
            f"and {traffic.legs_found:.0f}% of the true legs were found. Quote the ranges, "
            "not the estimates. A model adapted to these cameras, or larger crops, should help."
        )
    elif legs["count_high"] > _MOST_RELIABLE_EXCESS * legs["count"] + 5:
        found.append(
            "Linking may have missed many legs, so flows may be too low and trips too short. "
            "Quote the ranges, not the estimates."
        )
    counts = traffic.tables["counts"]
    if traffic.legs_right is not None and len(alone := counts["camera"][counts["matched"] == 0]):
        found.append(
            f"No leg was linked to or from {some(alone)}. Check the clock and the picture, "
            "unless no traffic is shared with the other cameras."
        )
    stays = traffic.tables["stays"]["status"]
    if (unpaired := (stays == "entry not seen").sum()) > (stays == "left").sum() / 4:
        found.append(
            f"{plural(unpaired, 'exit has', 'exits have')} no entry. Such vehicles came before the "
            "survey or by another way, or else linking missed them, and then fewer are inside "
            "than estimated."
        )
    if traffic.left_out:
        found.append(f"Tracks left out for having no camera or no time: {traffic.left_out:,}.")
    return found


def _unit(seconds: float) -> tuple[int, str]:
    return next((size, unit) for least, size, unit in _UNITS if seconds >= least)


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 1):g}"
