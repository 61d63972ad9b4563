"""How right a search is on labelled crops, with the query's camera and time and without.

A third of the vehicles are left out of the gallery, as strangers. So is one track of each other
vehicle, and each of the three thirds takes its turn. A query is the first crop of a track that was
left out. No vehicle label reaches the gallery.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from stored import store

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.data.read import read
from samecar.gallery import Hit
from samecar.gallery.crops import CropRow
from samecar.model import Model, load

CASES = {"camera and time": ("camera", "time"), "camera": ("camera",), "photo alone": ()}
STRANGERS_TRACKS = 2

Answer = tuple[bool, list[Hit], list[bool]]
"""Whether the vehicle is in the gallery, its hits, and which of them are right."""


def ask(
    folder: Path, model: Model, data: Crops, vectors: Floats, turn: int
) -> dict[str, list[Answer]]:
    """Build one turn's gallery, and put its queries in each way."""
    vehicles, tracks = data.vehicle_codes(), data.track_codes()
    tracks = np.arange(len(data)) if tracks is None else tracks
    times = [None] * len(data) if data.time is None else data.time.tolist()
    crops = [
        CropRow(f"{n:016}", None, data.camera[n], None, str(tracks[n]), times[n])
        for n in range(len(data))
    ]
    random, asked = np.random.default_rng(turn), []
    for vehicle in np.unique(vehicles):
        own = random.permutation(np.unique(tracks[vehicles == vehicle]))
        asked += list(own[: STRANGERS_TRACKS if vehicle % 3 == turn else 1])
    rows = np.flatnonzero((vehicles % 3 != turn) & ~np.isin(tracks, asked))
    gallery = store(folder, model, [([crops[row] for row in rows], vectors[rows])])
    gallery.relink()
    answers = defaultdict(list)
    for query in (int(np.argmax(tracks == track)) for track in asked):
        for case, facts in CASES.items():
            given = {name: getattr(crops[query], name) for name in facts}
            others = set(gallery.cameras()) - {crops[query].camera}
            hits = gallery.search_vectors(vectors[query], **given, in_cameras=others)
            is_there = any(
                (vehicles[rows] == vehicles[query]) & (data.camera[rows] != data.camera[query])
            )
            answers[case].append(
                (is_there, hits, [vehicles[int(h.id)] == vehicles[query] for h in hits])
            )
    return answers


def scores(answers: list[Answer]) -> dict[str, float]:
    """Return percentages."""
    known, strangers = ([a for a in answers if a[0] == is_there] for is_there in (True, False))
    chance = np.array([hit.probability for _, hits, _ in answers for hit in hits])
    right = np.array([each for *_, rights in answers for each in rights])
    bins = np.minimum((10 * chance).astype(int), 9)
    return {
        "first hit right": np.mean([rights[0] for *_, rights in known]),
        "known get a true match": np.mean(
            [
                any(h.match and r for h, r in zip(hits, rights, strict=True))
                for _, hits, rights in known
            ]
        ),
        "matches right": right[chance >= 0.5].mean(),
        "strangers match": np.mean([hits[0].match for _, hits, _ in strangers]),
        "calibration error": np.abs(np.bincount(bins, chance - right)).sum() / len(chance),
    }


def main() -> None:
    """Print a line for each way of asking."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="labelled crops with cameras")
    parser.add_argument("--pattern")
    options = parser.parse_args()
    data, model = read(options.data, options.pattern, need_labels=True), load(options.model)
    vectors = model.embed(data.files)
    with tempfile.TemporaryDirectory() as folder:
        turns = [ask(Path(folder, str(turn)), model, data, vectors, turn) for turn in range(3)]
    for case in CASES:
        answers = [answer for turn in turns for answer in turn[case]]
        figures = ", ".join(f"{name} {value:.1%}" for name, value in scores(answers).items())
        print(f"{case}, {len(answers)} queries: {figures}")


if __name__ == "__main__":
    main()
