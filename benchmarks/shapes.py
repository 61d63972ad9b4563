"""`adapt` on data of awkward shapes: true scores before and after, and the verdict.

python -m benchmarks.shapes UNLABELLED LABELLED [--set KEY=VALUE]...

UNLABELLED and LABELLED are real crops of other vehicles, on the same cameras.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import samecar
from samecar.data.crops import Crops
from samecar.data.tables import write_table
from samecar.errors import TrainingError
from samecar.progress import console
from samecar.settings import from_user
from samecar.synthetic import render_town

RANDOM = np.random.default_rng(0)
Case = tuple[str, Crops, Crops]


def rendered(folder: Path) -> Iterator[Case]:
    """Yield towns with few and many images a vehicle."""

    def town(name: str, vehicles: int, each: int, cameras: int) -> tuple[Crops, Crops]:
        sizes = {"vehicles": vehicles, "images_per_vehicle": each, "cameras": cameras}
        crops = samecar.read(
            render_town(folder / name, style="target", seed=0, held_out=vehicles // 3, **sizes)
        )
        test = RANDOM.permutation(np.flatnonzero(crops.split == "test"))[:500]
        return crops.take(crops.split == "train"), crops.take(test)

    yield "town, 2 images a vehicle", *town("2", 450, 2, 2)
    yield "town, 200 images a vehicle", *town("200", 15, 200, 6)
    train, test = town("15", 120, 15, 20)
    yield "town, 15 images a vehicle, 20 cameras", train, test
    home = dict(zip(train.vehicle, train.camera, strict=True))
    stays = [
        home[v] == c or v.endswith("0") for v, c in zip(train.vehicle, train.camera, strict=True)
    ]
    yield "town, 9 vehicles in 10 on one camera", train.take(np.array(stays)), test


def real(train: Crops, test: Crops, folder: Path) -> Iterator[Case]:
    """Yield the real crops, cut down or spoilt."""
    busiest = [camera for camera, _ in Counter(train.camera).most_common()]
    yield "real, no cameras known", replace(train, camera=None), test
    for count in (1, 2):
        yield (
            f"real, {count} of the cameras",
            train.take(np.isin(train.camera, busiest[:count])),
            test,
        )

    def grey_on_one_camera(crops: Crops) -> Crops:
        paths = np.array([str(file.absolute()) for file in crops.files], object)
        for row in np.flatnonzero(crops.camera == busiest[0]):
            Image.open(paths[row]).convert("L").save(
                grey := folder / f"grey-{len(crops)}-{row}.png"
            )
            paths[row] = str(grey)
        return replace(crops, paths=paths)

    yield "real, one camera in monochrome", grey_on_one_camera(train), grey_on_one_camera(test)

    parked = train.take(np.r_[np.arange(len(train)), np.zeros(2000, int)])
    paths, still = parked.paths.copy(), np.asarray(Image.open(train.files[0]).convert("RGB"))
    for row in range(len(train), len(parked)):
        paths[row] = str(folder / f"parked-{row}.jpg")
        frame = (still + RANDOM.normal(0, 3, still.shape)).clip(0, 255)
        Image.fromarray(frame.astype(np.uint8)).save(paths[row])
    yield "real, and 2,000 frames of a parked vehicle", replace(parked, paths=paths), test


def as_table(crops: Crops, path: Path) -> Path:
    """Write the paths, and whichever of vehicle and camera are known."""
    known = {k: column for k in ("vehicle", "camera") if (column := getattr(crops, k)) is not None}
    files = [str(file.absolute()) for file in crops.files]
    write_table(path, ["path", *known], zip(files, *known.values(), strict=True))
    return path


def main() -> None:
    """Print a row a shape."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unlabelled", type=Path)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--only", default="", help="Run the shapes with this in their names.")
    given = parser.parse_args()
    sets = samecar.read(given.unlabelled), samecar.read(given.labelled, need_labels=True)
    console.quiet = True
    with TemporaryDirectory() as name:
        folder = Path(name)
        for shape, train, test in (*rendered(folder), *real(*sets, folder)):
            if given.only not in shape:
                continue
            run, truth = folder / shape, as_table(test, folder / "test.csv")
            try:
                crops = as_table(train, folder / "train.csv")
                model = samecar.adapt(crops, run, settings=from_user(None, given.set))
            except TrainingError as error:
                print(f"| {shape} | {len(train):,} | | | {error} |", flush=True)
                continue
            before, after = (samecar.evaluate(each, truth).mAP for each in (run / "start", model))
            verdict = model.card.made["verdict"]
            print(
                f"| {shape} | {len(train):,} | {before:.1f} | {after:.1f} | {verdict} |", flush=True
            )


if __name__ == "__main__":
    main()
