"""How near the traffic tables come to the truth, on the 20 busiest links and trips.

A true leg is two sightings in a row of one vehicle, under ten minutes apart, and a true trip is a
run of such legs. The baseline counts the linked legs as they are. Run from the repository's root,
on the simulated town or on tables of crops with path, camera, track, time and vehicle:

    python -m benchmarks.traffic --seeds 3
    python -m benchmarks.traffic --model RUN hour-truth.csv rush-truth.csv
    python -m benchmarks.traffic --speed
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import samecar
from samecar.arrays import Ints
from samecar.association import Constraints, Journeys, legs, link_tracks
from samecar.data.read import read
from samecar.data.tracks import Tracks
from samecar.synthetic import simulate_tracks, simulate_traffic
from samecar.traffic import LinkedTracks, Table, estimate_traffic

LONGEST_LEG, BUSIEST = 600, 20
TOWNS = {
    "town, light": {"vehicles": 200, "cameras": 19, "minutes": 60},
    "town, dense": {"vehicles": 1000, "cameras": 19, "minutes": 8, "spacing": 200},
    "town, morning": {"vehicles": 700, "cameras": 9, "minutes": 240},
}

Seconds = dict[tuple[str, str], list[float]]


def true_times(tracks: Tracks, vehicle: Ints) -> tuple[Seconds, Seconds]:
    """The seconds of each leg and of each trip, by first and last camera."""
    names, start = np.array(tracks.camera_names)[tracks.camera].tolist(), tracks.start
    by_link, runs = defaultdict(list), defaultdict(list)
    for row in np.argsort(start, kind="stable"):
        own = runs[vehicle[row]]
        if own and (gap := start[row] - start[own[-1][-1]]) < LONGEST_LEG:
            by_link[names[own[-1][-1]], names[row]].append(gap)
            own[-1].append(row)
        else:
            own.append([row])
    by_ends = defaultdict(list)
    for run in (run for own in runs.values() for run in own):
        by_ends[names[run[0]], names[run[-1]]].append(start[run[-1]] - start[run[0]])
    return by_link, by_ends


def mark(table: Table, truth: Seconds) -> dict[str, float]:
    """Errors and widths are percentages of the true count. The rest are out of `BUSIEST`."""
    busiest = sorted(truth, key=lambda pair: (-len(truth[pair]), pair))[:BUSIEST]
    found = {(row["from"], row["to"]): row for row in table.records()}
    matched, count, low, high, median = (
        np.array([found.get(pair, {}).get(column, 0) for pair in busiest])
        for column in ("matched", "count", "count_low", "count_high", "median_seconds")
    )
    true = np.array([len(truth[pair]) for pair in busiest])
    true_median = np.array([np.median(truth[pair]) for pair in busiest])
    return {
        "error of matched": 100 * abs(matched - true).sum() / true.sum(),
        "error of count": 100 * abs(count - true).sum() / true.sum(),
        "bias": 100 * (count - true).sum() / true.sum(),
        "ranges hold": ((low <= true) & (true <= high)).sum(),
        "half width": 50 * (high - low).sum() / true.sum(),
        "medians": (abs(median - true_median) <= np.maximum(0.15 * true_median, 1)).sum(),
    }


def judge(journeys: Journeys, vehicle: Ints, count: int) -> list[tuple[float, bool]]:
    """Judge random linked legs by the truth, as a person would by eye."""
    first, second = legs(journeys.vehicle, journeys.start)
    drawn = np.random.default_rng(0).permutation(len(first))[:count]
    is_right = vehicle[first[drawn]] == vehicle[second[drawn]]
    return list(zip(journeys.probability[second[drawn]], is_right, strict=True))


def report(name: str, tracks: Tracks, journeys: Journeys, vehicle: Ints, judged: int) -> None:
    """Print a line for the links, and another for the trips."""
    audit = judge(journeys, vehicle, judged)
    linked = LinkedTracks(
        tracks, journeys.vehicle, journeys.samples, audit=audit, time_tells=journeys.site.time_tells
    )
    tables = estimate_traffic(linked).tables
    for table, truth in zip(("links", "od"), true_times(tracks, vehicle), strict=True):
        marks = (f"{what} {value:.3g}" for what, value in mark(tables[table], truth).items())
        print(f"{name:24} {table:5}", ", ".join(marks), flush=True)


def towns(seeds: range) -> Iterator[tuple[str, Tracks, Ints]]:
    """Yield each simulated town and its true vehicles."""
    for name, options in TOWNS.items():
        for seed in seeds:
            passages = simulate_traffic(**options, seed=seed)  # type: ignore[arg-type]
            tracks = simulate_tracks(passages, seed=seed)
            yield f"{name} {seed}", tracks, passages.vehicle


def scenes(model: str, tables: list[Path]) -> Iterator[tuple[str, Tracks, Ints]]:
    """Yield the tracks of each table of real crops, and their true vehicles."""
    embedder = samecar.load(model)
    for table in tables:
        crops = read(table, need_labels=True)
        embeddings = embedder.embed(crops.files)
        tracks, rows = Tracks.of_crops(
            embeddings, crops.track_codes(), crops.camera_codes(), crops.time
        )
        vehicle = np.zeros(len(tracks), np.int64)
        vehicle[rows] = crops.vehicle_codes()
        yield table.stem, tracks, vehicle


def car_park(seed: int) -> None:
    """Set a day's stays, and the vehicles inside each hour, beside the truth."""
    passages = simulate_traffic(vehicles=500, cameras=1, minutes=600, car_park=1, seed=seed)
    passages = passages.take(np.isin(passages.camera, list(passages.roles)))
    tracks, true = simulate_tracks(passages, quality=0.7, seed=seed), passages.vehicle
    journeys = link_tracks(tracks, Constraints(roles=passages.roles))
    roles = {role: role for role in passages.roles.values()}
    found, truth = (
        estimate_traffic(LinkedTracks(tracks, vehicle, samples, roles=roles), interval=3600).tables
        for vehicle, samples in [(journeys.vehicle, journeys.samples), (true, true[None])]
    )
    for table, name in [("stay_lengths", "count"), ("occupancy", "inside")]:
        ours, theirs = found[table], truth[table][name]
        holds = (ours[f"{name}_low"] <= theirs) & (theirs <= ours[f"{name}_high"])
        error = 100 * abs(ours[name] - theirs).sum() / theirs.sum()
        print(f"car park {seed}, {table}: error {error:.3g}, {holds.sum()} of {len(holds)} hold")


def speed() -> None:
    """Time the tables and the page, with samples that each move a tenth of the tracks."""
    from samecar.report.traffic import render_body

    for vehicles in (16_000, 160_000):
        passages = simulate_traffic(vehicles=vehicles, cameras=100, minutes=1440)
        tracks = simulate_tracks(passages, dimensions=1)
        samples, random = np.tile(passages.vehicle, (20, 1)), np.random.default_rng(0)
        doubtful = np.flatnonzero(random.random(len(tracks)) < 0.3)
        for sample in samples:
            moved = doubtful[random.random(len(doubtful)) < 1 / 3]
            sample[moved] = sample[(moved + random.integers(-3, 4, len(moved))) % len(sample)]
        began = time.process_time()
        traffic = estimate_traffic(LinkedTracks(tracks, passages.vehicle, samples))
        estimated = time.process_time()
        render_body(traffic)
        first = time.process_time()
        render_body(traffic)
        print(
            f"{len(tracks):,} tracks: tables {estimated - began:.1f} s, "
            f"page {1000 * (time.process_time() - first):.0f} ms"
        )


def main() -> None:
    """Run what the arguments ask for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="*")
    parser.add_argument("--model")
    parser.add_argument("--seeds", type=int, default=1, help="how many of each town")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--judged", type=int, default=100, help="legs judged in the second run")
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    if args.speed:
        return speed()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    cases = scenes(args.model, args.tables) if args.tables else towns(seeds)
    for name, tracks, vehicle in cases:
        journeys = link_tracks(tracks)
        report(name, tracks, journeys, vehicle, 0)
        report(f"{name}, judged", tracks, journeys, vehicle, args.judged)
    for seed in () if args.tables else seeds:
        car_park(seed)
    return None


if __name__ == "__main__":
    main()
