"""Each vehicle's entry, exit and stay, and how many are inside."""

import numpy as np

from samecar.arrays import Doubles, Ints, Mask
from samecar.traffic.flows import Columns
from samecar.traffic.intervals import DAY, Intervals
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.pairs import Pairs, consecutive, stable_argsort
from samecar.traffic.ranges import ModelError, Tally, estimate

STAY_MINUTES = np.array([0, 5, 15, 30, 60, 120, 240, 480, np.inf])


class Stays:
    """Stays between the cameras that have the roles of entry and exit."""

    def __init__(self, linked: LinkedTracks, error: ModelError) -> None:
        self._linked, self._error = linked, error
        self._is_entry, self._is_exit = linked.has_role("entry"), linked.has_role("exit")
        gates = np.flatnonzero(self._is_entry | self._is_exit)
        steps = Pairs.gather(
            [consecutive(gates[stable_argsort(each[gates])], each) for each in linked.labellings]
        )
        # A vehicle that enters again must have left, though no camera saw it.
        self._ended = steps.take(self._is_entry[steps.first])
        self._whole = whole = self._ended.take(self._is_exit[self._ended.last])
        self._lone_exits = np.setdiff1d(np.flatnonzero(self._is_exit), whole.last[whole.is_matched])
        # An entry lapses after this long, or those whose exits were missed would pile up for ever.
        seconds = whole.seconds(linked.tracks.start)
        self._longest = max(DAY, 2 * np.quantile(np.r_[0, seconds[whole.is_matched]], 0.99))

    def tables(self, intervals: Intervals) -> dict[str, Columns]:
        """Each table about stays, by its name."""
        each = self._each()
        return {
            "stays": each,
            "inside": {name: column[each["status"] == "inside"] for name, column in each.items()},
            "occupancy": self.occupancy(intervals),
            "stay_lengths": self._lengths(),
        }

    def _each(self) -> Columns:
        """A row for each stay, and for each entry or exit that has no partner."""
        whole, ended, count = self._whole, self._ended, len(self._is_entry)
        first, last = whole.first[whole.is_matched], whole.last[whole.is_matched]
        entries = np.setdiff1d(np.flatnonzero(self._is_entry), first)
        exits, start = self._lone_exits, self._linked.tracks.start
        came_again = np.isin(entries, ended.first[ended.is_matched])
        has_lapsed = start[entries] + self._longest <= start[-1]
        has_exit, has_entry, is_over = (
            np.bincount(rows, pairs.probability, count)
            for rows, pairs in [(whole.first, whole), (whole.last, whole), (ended.first, ended)]
        )
        unpaired = 1 - np.where(came_again | has_lapsed, has_exit[entries], is_over[entries])
        status = [
            *["left"] * len(first),
            *np.where(came_again | has_lapsed, "exit not seen", "inside").tolist(),
            *["entry not seen"] * len(exits),
        ]
        return _describe(
            self._linked,
            np.r_[first, entries, np.full(len(exits), -1)],
            np.r_[last, np.full(len(entries), -1), exits],
            status,
            np.r_[whole.probability[whole.is_matched], unpaired, 1 - has_entry[exits]],
        )

    def occupancy(self, intervals: Intervals) -> Columns:
        """Entries and exits in each interval, and how many that entered are inside at its end."""
        count, of_track, ended = len(intervals.starts), intervals.of_track, self._ended
        start = self._linked.tracks.start
        lapses = np.r_[of_track, count][np.searchsorted(start, start + self._longest)]

        def in_each(interval: Ints) -> Ints:
            return np.bincount(interval, minlength=count + 1)[:count]

        def recent(rows: Ints | Mask) -> Ints:
            return (in_each(of_track[rows]) - in_each(lapses[rows])).cumsum()

        # Those inside are the recent entries less those of them that have gone, which is the
        # part that linking can get wrong.
        came = recent(self._is_entry)
        went, lapsed = (
            Tally.of(ended, each, count + 1) for each in (of_track[ended.last], lapses[ended.first])
        )
        gone = Tally(
            *((a - b).cumsum(axis=-1)[..., :count] for a, b in zip(went, lapsed, strict=True))
        )
        matched, usual, fewest, most = estimate(gone, self._error, came)
        # An exit with no entry may be a stay that linking missed, however sure the model is.
        most = np.maximum(most, np.minimum(matched + recent(self._lone_exits), came))
        return {
            "interval_start": intervals.starts,
            "entries": in_each(of_track[self._is_entry]),
            "exits": in_each(of_track[self._is_exit]),
            "inside": came - usual,
            "inside_low": came - most,
            "inside_high": came - fewest,
        }

    def _lengths(self) -> Columns:
        """How many stays fall in each band of `STAY_MINUTES`."""
        start, whole = self._linked.tracks.start, self._whole
        bands = np.digitize(whole.seconds(start), 60 * STAY_MINUTES[1:])
        most = min(self._is_entry.sum(), self._is_exit.sum())
        error = self._error._replace(overlooked=most / max(whole.probability.sum(), 1) - 1)
        counts = estimate(Tally.of(whole, bands, len(STAY_MINUTES) - 1), error, most)
        return {
            "from_minutes": STAY_MINUTES[:-1].astype(np.int64),
            "to_minutes": np.r_[STAY_MINUTES[1:-1], np.nan],
            **counts._asdict(),
        }


def first_and_last(linked: LinkedTracks) -> Columns:
    """Where no camera has a role, a vehicle's stay runs from its first sighting to its last."""
    ends = []
    for labels in linked.labellings:
        order = stable_argsort(labels)
        begins = np.flatnonzero(np.r_[True, np.diff(labels[order]) != 0])
        ends.append((order[begins], order[np.r_[begins[1:], len(order)] - 1]))
    stays = Pairs.gather(ends)
    stays = stays.take(stays.is_matched)
    is_once: Mask = stays.first == stays.last
    status = np.where(is_once, "seen once", "seen again").tolist()
    last = np.where(is_once, -1, stays.last)
    return _describe(linked, stays.first, last, status, stays.probability)


def _describe(
    linked: LinkedTracks, first: Ints, last: Ints, status: list[str], probability: Doubles
) -> Columns:
    """Make the rows of stays.csv, in order of time. A row of -1 is a track that was not seen."""
    tracks = linked.tracks
    camera, start = np.r_[tracks.camera, -1], np.r_[tracks.start, np.nan]
    names = np.arange(len(tracks)) if linked.track_names is None else linked.track_names
    names = np.append(names.astype(object), "")
    seen = np.where(first < 0, last, first)
    columns: Columns = {
        "vehicle": linked.vehicle[seen],
        "entry_camera": linked.camera_of(camera[first]),
        "entry_time": start[first],
        "exit_camera": linked.camera_of(camera[last]),
        "exit_time": start[last],
        "stay_seconds": start[last] - start[first],
        "status": np.array(status, object),
        "probability": probability.clip(0, 1),
        "class": linked.class_of(tracks.vehicle_class[seen]),
        "entry_track": names[first],
        "exit_track": names[last],
    }
    order = np.argsort(seen)
    return {name: column[order] for name, column in columns.items()}
