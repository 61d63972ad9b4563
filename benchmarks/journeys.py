"""How right the journeys are, beside linking by appearance alone.

IDF1 is the share of tracks that are right under the best pairing of found and true vehicles. A leg
is two sightings in a row of one vehicle, under ten minutes apart. Run from the repository's root:

    python -m benchmarks.journeys scenes RUN hour-truth.csv ...   path, camera, track, time, vehicle
    python -m benchmarks.journeys car-park RUN IMAGES             named {vehicle}_{camera}.jpg
    python -m benchmarks.journeys town                            simulated, light to very dense
    python -m benchmarks.journeys lists LIST ...                  VeRi-776's names, simulated looks
    python -m benchmarks.journeys scale TRACKS                    time and memory on 100 cameras
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.cluster import contingency_matrix

import samecar
from benchmarks.traffic import scenes
from samecar.arrays import Doubles, Ints, unit_rows
from samecar.association import Constraints, legs, link_tracks
from samecar.association.journeys import LONGEST_LEG_SECONDS
from samecar.data.groups import members
from samecar.data.tracks import Tracks
from samecar.synthetic import simulate_tracks, simulate_traffic

SEEDS = range(3)
FRAMES_A_SECOND, FRAMES_BETWEEN_TRACKS = 25, 250


def idf1(found: Ints, truth: Ints) -> float:
    """Pair the vehicles so that they share the most tracks, one tangle of them at a time."""
    shared = csr_array((np.ones(len(truth)), (truth, found)))
    tangle = connected_components(block_array([[None, shared], [shared.T, None]]))[1]
    total = 0
    for rows in members(tangle[truth]):
        table = contingency_matrix(truth[rows], found[rows])
        total += table[linear_sum_assignment(table, maximize=True)].sum()
    return 100 * total / len(truth)


def marks(
    found: Ints, truth: Ints, start: Doubles, longest: float = LONGEST_LEG_SECONDS
) -> list[float]:
    """Return IDF1, and the percentages of legs right and found."""
    ours, theirs = (
        np.stack([first, second])[:, start[second] - start[first] < longest]
        for first, second in (legs(found, start), legs(truth, start))
    )
    both = np.intersect1d(*(first * len(start) + second for first, second in (ours, theirs)))
    right = np.mean(truth[ours[0]] == truth[ours[1]]) if ours.size else 1
    return [
        idf1(found, truth) if len(truth) < 50_000 else np.nan,
        100 * right,
        100 * len(both) / theirs.shape[1],
    ]


def by_looks_alone(tracks: Tracks, truth: Ints) -> float:
    """The IDF1 of average linkage on cosines, at the threshold that the labels show to be best."""
    tree = linkage(tracks.embedding, "average", "cosine")
    return max(idf1(fcluster(tree, cut, "distance"), truth) for cut in np.arange(0.3, 0.95, 0.05))


def report(name: str, tracks: Tracks, truth: Ints, seeds: range = SEEDS) -> None:
    """Print the mean and the range over the sampler's seeds."""
    rows = []
    for seed in seeds:
        journeys = link_tracks(tracks, seed=seed)
        own = journeys.legs_right, journeys.legs_found
        rows.append([*marks(journeys.vehicle, truth, tracks.start), *own])
    names = ("IDF1", "legs right", "legs found", "own right", "own found")
    cells = zip(names, np.mean(rows, axis=0), np.ptp(rows, axis=0) / 2, strict=True)
    figures = ", ".join(f"{what} {mean:.1f} ± {half:.1f}" for what, mean, half in cells)
    alone = by_looks_alone(tracks, truth) if len(tracks) < 4000 else np.nan
    print(f"{name}, {len(tracks):,} tracks: {figures}; IDF1 by looks {alone:.1f}", flush=True)


def car_park(model: str, images: str) -> None:
    """Vehicles enter over eight hours, and stay for five minutes to six hours."""
    crops = samecar.read(images, "{vehicle}_{camera}.jpg", need_labels=True)
    embeddings, truth = samecar.load(model).embed(crops.files), crops.vehicle_codes()
    camera = crops.camera_codes()
    for seed in SEEDS:
        entered, share = np.random.default_rng(seed).random((2, truth.max() + 1))[:, truth]
        start = 1.75e9 + 8 * 3600 * entered + camera * 300 * 72**share
        tracks, roles = (
            Tracks.create(embeddings, camera, start),
            Constraints(roles={0: "entry", 1: "exit"}),
        )
        _, right, found = marks(link_tracks(tracks, roles).vehicle, truth, start, np.inf)
        print(f"{truth.max() + 1} vehicles: stays right {right:.1f}, found {found:.1f}")


def town() -> None:
    """The densest has ten times the tracks of VeRi-776's 19 cameras in the same eight minutes."""
    for vehicles, minutes in ((230, 60), (230, 8), (1000, 8), (2300, 8)):
        passages = simulate_traffic(
            vehicles=vehicles, cameras=19, minutes=minutes, spacing=200, seed=11
        )
        tracks = simulate_tracks(passages, seed=11)
        report(f"{vehicles} vehicles in {minutes} minutes", tracks, passages.vehicle, range(1))


def lists(files: list[str]) -> None:
    """Real journeys at their real density. Looks are drawn, with many vehicles of each kind."""
    names = sorted({name for file in files for name in Path(file).read_text().split()})
    rows = np.array([[int(part.lstrip("c")) for part in name.split("_")[:3]] for name in names])
    steps = np.diff(rows, axis=0, prepend=-1)
    vehicle, camera, frame = rows[steps[:, :2].any(1) | (steps[:, 2] > FRAMES_BETWEEN_TRACKS)].T
    random = np.random.default_rng(0)

    def drawn(codes: Ints) -> Doubles:
        return random.standard_normal((codes.max() + 1, 128))[codes]

    kind = random.zipf(1.3, vehicle.max() + 1).clip(max=200)[vehicle]
    side = (camera + vehicle) % 2
    looks = 0.4 * drawn(kind) + 0.3 * drawn(2 * kind + side) + 0.25 * drawn(vehicle)
    looks += (
        0.4 * drawn(2 * vehicle + side) + 0.3 * drawn(camera) + 0.9 * drawn(np.arange(len(side)))
    )
    tracks = Tracks.create(unit_rows(looks.astype(np.float32)), camera - 1, frame / FRAMES_A_SECOND)
    probes = np.arange(0, len(tracks), 10)
    cosines = np.where(
        camera[probes, None] == camera, -1, tracks.embedding[probes] @ tracks.embedding.T
    )
    print(f"Rank-1 by looks: {100 * np.mean(vehicle[cosines.argmax(1)] == vehicle[probes]):.1f}")
    report("VeRi-776's journeys", tracks, vehicle, range(1))


def scale(count: int) -> None:
    """Link so many tracks of 896 dimensions, at a million a day."""
    minutes = 1440 * count / 1e6
    passages = simulate_traffic(vehicles=count // 5, cameras=100, minutes=minutes, seed=3)
    passages = passages.take(np.arange(min(count, len(passages))))
    tracks = simulate_tracks(passages, dimensions=896, dtype=np.float16, seed=3)
    link_tracks(tracks.take(np.arange(200)))  # Compiles.
    began, used = time.perf_counter(), time.process_time()
    journeys = link_tracks(tracks)
    seconds, cpu = time.perf_counter() - began, time.process_time() - used
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    figures = ", ".join(
        f"{each:.1f}" for each in marks(journeys.vehicle, passages.vehicle, tracks.start)
    )
    print(f"{len(tracks):,} tracks: {seconds:.0f} s ({cpu:.0f} s of CPU), {peak:.1f} GB; {figures}")


def main() -> None:
    """Run the part that is named."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scenes", "car-park", "town", "lists", "scale"])
    parser.add_argument("inputs", nargs="*")
    options = parser.parse_args()
    match options.part, options.inputs:
        case "scenes", [model, *tables]:
            for scene in scenes(model, list(map(Path, tables))):
                report(*scene)
        case "car-park", [model, images]:
            car_park(model, images)
        case "town", []:
            town()
        case "lists", files:
            lists(files)
        case "scale", [count]:
            scale(int(count))
        case _:
            parser.error("the inputs do not fit this part")


if __name__ == "__main__":
    main()
