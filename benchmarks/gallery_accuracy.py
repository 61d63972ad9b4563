"""How right "no match" and `link` are on labelled crops, beside a model that was not adapted.

No match: half of the vehicles are in the gallery, then the other half, and each track's first
crop is a query. A vehicle is found if the best hit is it, on another camera, and is a match.
Link: no times or routes are given, and pairs of tracks are scored. Unless DATA has tracks, a track
is a vehicle's crops on one camera. No vehicle label reaches a threshold.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from stored import store

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.data.read import read
from samecar.gallery import Crop
from samecar.model import Model, load

CASES = ("other cameras", "the same, camera not given", "all cameras, camera not given")


def records(crops: Crops) -> list[Crop]:
    """Name each crop by its row, and keep its vehicle in the path, which nothing reads."""
    tracks = crops.vehicle if crops.track is None else crops.track_codes()
    columns = zip(crops.vehicle, crops.camera, tracks, strict=True)
    return [Crop(str(n), v, c, None, str(t)) for n, (v, c, t) in enumerate(columns)]


def no_match(
    folder: Path, model: Model, crops: list[Crop], vectors: Floats, cases: tuple[str, ...]
) -> dict[str, str]:
    """For each case, say how many strangers match and how many known vehicles are found."""
    vehicles = np.random.default_rng(0).permutation(sorted({crop.path for crop in crops}))
    outcomes = {(case, is_known): [] for case in cases for is_known in (False, True)}
    for half in (0, 1):
        known = set(vehicles[half::2])
        rows = [row for row, crop in enumerate(crops) if crop.path in known]
        gallery = store(folder / str(half), model, [crops[row] for row in rows], vectors[rows])
        for query in {crop.sighting: crop for crop in reversed(crops)}.values():
            others, is_known = set(gallery.cameras()) - {query.camera}, query.path in known
            searches = [{"camera": query.camera, "in_cameras": others}, {"in_cameras": others}, {}]
            for case, options in zip(cases, searches, strict=False):
                hits = gallery.search_vectors(vectors[int(query.id)], **options)
                best = next(h for h in hits if (h.path, h.camera) != (query.path, query.camera))
                counts = not is_known or best.path == query.path
                outcomes[case, is_known].append(best.match and counts)
    return {
        case: f"{np.mean(outcomes[case, False]):6.1%} of strangers match, "
        f"{np.mean(outcomes[case, True]):6.1%} of known vehicles found"
        for case in cases
    }


def linked(folder: Path, model: Model, crops: list[Crop], vectors: Floats) -> tuple[float, ...]:
    """Return pairwise F1, precision and recall."""
    truth = {(crop.camera, crop.track): crop.path for crop in crops}
    links = store(folder / "all", model, crops, vectors).link()
    both = [(link.vehicle, truth[link.camera, link.track]) for link in links]
    right, given, true = (
        sum(n * (n - 1) for n in Counter(keys).values())
        for keys in (both, *zip(*both, strict=True))
    )
    return 2 * right / (given + true), right / max(1, given), right / true


def main() -> None:
    """Print both measures for each model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="labelled crops with cameras")
    parser.add_argument("--pattern")
    parser.add_argument("--baseline", default="timm/resnet18.tv_in1k")
    options = parser.parse_args()
    data = read(options.data, options.pattern, need_labels=True)
    crops, scores = records(data), []
    for name, cases in ((options.model, CASES), (options.baseline, CASES[:1])):
        model = load(name)
        vectors = model.embed(data.files)
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            for case, outcome in no_match(Path(folder), model, crops, vectors, cases).items():
                print(f"  {case:31}{outcome}")
            f1, precision, recall = linked(Path(folder), model, crops, vectors)
        print(f"  link: pairwise F1 {f1:.1%}, precision {precision:.1%}, recall {recall:.1%}")
        scores.append(f1)
    print(f"link's F1 is {scores[0] / max(scores[1], 1e-9):.2f} times the baseline's")


if __name__ == "__main__":
    main()
