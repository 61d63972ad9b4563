from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.synthetic import simulate_traffic
from samecar.traffic import estimate_traffic
from tests.traffic.support import EIGHT, by_pair, seen, truly_linked


def test_a_worked_example():
    linked = seen("a 0 b 30 c 90", "a 10 b 50", "a 900 b 950 c 1200", "c 5", "a 20 b 2000")
    traffic = estimate_traffic(linked)
    tables = traffic.tables
    assert tables["links"].header[:8] == [
        *("from", "to", "matched", "count", "count_low", "count_high"),
        *("median_seconds", "p85_seconds"),
    ]
    assert by_pair(tables["links"]) == {("a", "b"): 3, ("b", "c"): 2}
    assert by_pair(tables["links"], "median_seconds")["a", "b"] == 40
    assert by_pair(tables["od"]) == {
        ("a", "a"): 1,
        ("a", "b"): 1,
        ("a", "c"): 2,
        ("b", "b"): 1,
        ("c", "c"): 1,
    }
    assert traffic.breaks == 1
    assert list(tables["counts"].rows()) == [("a", 4, 3), ("b", 4, 3), ("c", 3, 2)]
    assert [row[:5] for row in tables["links_by_interval"].rows()][:2] == [
        ("a", "b", "2026-05-04T08:00:00Z", 2, 2),
        ("a", "b", "2026-05-04T08:15:00Z", 1, 1),
    ]
    assert tables["stays"]["stay_seconds"].tolist() == pytest.approx(
        [90, np.nan, 40, 1980, 300], nan_ok=True
    )


@pytest.mark.parametrize("seed", range(3))
def test_true_labels_give_the_towns_true_figures(seed):
    passages = simulate_traffic(vehicles=1500, cameras=7, minutes=120, seed=seed, stops=0.1)
    tables = estimate_traffic(truly_linked(passages)).tables
    journeys, counts, driven = defaultdict(list), Counter(), defaultdict(list)
    for row, vehicle in enumerate(passages.vehicle):
        journeys[vehicle].append(row)
    for one, other in (leg for rows in journeys.values() for leg in pairwise(rows)):
        link = tuple(passages.camera_names[camera] for camera in passages.camera[[one, other]])
        seconds = passages.start[other] - passages.start[one]
        counts[link] += int(seconds < 600)
        driven[link] += [] if passages.after_stop[other] else [seconds]
    assert by_pair(tables["links"]) == +counts
    for link, _ in counts.most_common(8):
        times = [by_pair(tables["links"], f"{name}_seconds")[link] for name in ("median", "p85")]
        assert times == pytest.approx(np.percentile(driven[link], [50, 85]), rel=0.12)
    for name in ("links", "od", "through", "counts"):
        parts = [tables[name + suffix]["count"].sum() for suffix in ("_by_interval", "_by_class")]
        assert parts == [tables[name]["count"].sum()] * 2
    assert tables["od"]["count"].sum() + tables["links"]["count"].sum() == len(passages)


def test_a_stop_is_counted_but_not_timed():
    usual = [f"a {100 * n} b {100 * n + 30 + n}" for n in range(7)]
    tables = estimate_traffic(seen(*usual, "a 50 b 400", "a 60 b 500")).tables
    (link,) = tables["links"].records()
    assert (link["count"], link["timed"], link["median_seconds"]) == (9, 7, 33)
    assert link["p85_high"] == 36
    assert by_pair(tables["through"]) == {("a", "b"): 7}


def test_a_jam_is_not_taken_for_stops():
    usual = [f"a {100 * n} b {100 * n + 30}" for n in range(27)]
    jammed = [f"a {2700 + 20 * n} b {3400 + 25 * n}" for n in range(8)]
    table = estimate_traffic(seen(*usual, *jammed)).tables["links_by_interval"]
    assert table["median_seconds"].tolist() == [30, 30, 30, 717.5]


def test_a_long_road_outlasts_the_gap_but_scattered_stays_do_not():
    road = [f"a {n} b {1800 + 20 * n}" for n in range(8)]
    stays = [f"c {n} d {700 * 1.6**n}" for n in range(8)]
    assert by_pair(estimate_traffic(seen(*road, *stays)).tables["links"]) == {("a", "b"): 8}
    longer = estimate_traffic(seen(*road, *stays), max_gap=86_400)
    assert by_pair(longer.tables["links"])["c", "d"] == 8


def test_the_order_of_rows_does_not_matter_and_unplaced_tracks_are_left_out():
    linked = truly_linked(simulate_traffic(vehicles=60, cameras=4))
    rows = np.r_[np.random.default_rng(0).permutation(len(linked.vehicle)), 0, 1]
    tracks, vehicle = linked.tracks.take(rows), linked.vehicle[rows]
    tracks.start[-1], tracks.camera[-2] = np.nan, -1
    mixed = estimate_traffic(replace(linked, tracks=tracks, vehicle=vehicle, samples=vehicle[None]))
    assert mixed.left_out == 2
    for name, table in estimate_traffic(linked).tables.items():
        assert list(mixed.tables[name].rows()) == list(table.rows())


def test_no_times_is_refused():
    with pytest.raises(InputError, match="both a camera and a time"):
        estimate_traffic(seen("a nan b nan"))


def test_intervals_follow_the_local_clock_through_its_change():
    autumn = 1_792_879_200 - EIGHT  # 2026-10-25 00:00 in Berlin, a day of 25 hours.
    linked = seen(*(f"a {autumn + 3600 * hours}" for hours in (-0.5, 0.5, 2.5, 3.5, 24.5, 25.5)))

    def counts(interval):
        traffic = estimate_traffic(linked, interval=interval, zone=ZoneInfo("Europe/Berlin"))
        rows = traffic.tables["counts_by_interval"].rows()
        return [(time[8:13] + time[-6:], count) for _, time, count, _ in rows]

    assert counts(86_400) == [("24T00+02:00", 1), ("25T00+02:00", 4), ("26T00+01:00", 1)]
    assert counts(3600)[2:4] == [("25T02+02:00", 1), ("25T02+01:00", 1)]
