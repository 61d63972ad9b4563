"""Score the part detector against VeRi's keypoints, or time it beside `embed`.

    python benchmarks/viewpoints.py accuracy IMAGES KEYPOINTS [--detector DIR]
    python benchmarks/viewpoints.py speed IMAGES [--count N]

KEYPOINTS is the file of Wang et al. (ICCV 2017). Each line has an image's path, 20 pairs of x and
y (-1 where hidden) and one of eight orientations. Images are matched by file name.
"""

import argparse
import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from samecar.data.boxes import centres
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.tables import write_table
from samecar.methods.auto import AutoSettings
from samecar.model import Model
from samecar.networks.architecture import Architecture
from samecar.viewpoint.angles import NO_ANGLE, views
from samecar.viewpoint.labels import label_viewpoints
from samecar.workflows.embed import embed
from samecar.workflows.viewpoints import viewpoints

# The yaw of each of the file's orientations, and the places of its points, counted from 0.
YAWS = np.array([0, 180, 90, 45, 135, 270, 315, 225])
HEADLIGHTS, MIRRORS, REAR_LAMPS = [6, 7], [10, 11], [16, 17]
FRONT_OF_ROOF, REAR_OF_ROOF = [12, 13], [14, 15]
# The 20 points of a typical saloon, in metres: forward, left and up.
SALOON = np.array([
    (1.35, 0.88, 0.3), (-1.35, 0.88, 0.3), (1.35, -0.88, 0.3), (-1.35, -0.88, 0.3),  # wheels
    (2.1, -0.65, 0.35), (2.1, 0.65, 0.35), (2.0, -0.65, 0.7), (2.0, 0.65, 0.7),  # front lamps
    (2.2, 0, 0.68), (2.25, 0, 0.45), (0.6, 0.98, 1.05), (0.6, -0.98, 1.05),  # badge, plate, mirrors
    (0.25, -0.55, 1.42), (0.25, 0.55, 1.42), (-1.25, 0.52, 1.42), (-1.25, -0.52, 1.42),  # roof
    (-2.1, 0.65, 0.88), (-2.1, -0.65, 0.88), (-2.2, 0, 0.95), (-2.22, 0, 0.72),  # rear
])  # fmt: skip


def accuracy(images, keypoints, detector):
    """Print each measure for all the images, and for the darkest."""
    lines = {Path(words[0]).name: words[1:] for words in map(str.split, keypoints.open())}
    crops = read(images)
    crops = crops.take(np.array([Path(path).name in lines for path in crops.paths]))
    with TemporaryDirectory() as folder:
        decoded = decode(crops, Architecture().size, Path(folder))
        found = label_viewpoints(decoded, detector=detector)
        is_dark = (light := decoded.pixels.mean((1, 2, 3))) < np.quantile(light, 0.25)
    truth = np.array([lines[Path(path).name] for path in decoded.crops.paths], float)
    points = np.where(truth[:, :40] < 0, np.nan, truth[:, :40]).reshape(-1, 20, 2)
    measures = measure(found, points, decoded.shapes, YAWS[truth[:, 40].astype(int)])
    print(f"{'':58}{'all':>7}{'of':>6}{'darkest quarter':>17}")
    for name, (is_right, counts) in measures.items():
        every, dark = is_right[counts].mean(), is_right[counts & is_dark].mean()
        print(f"{name:58}{every:7.1%}{counts.sum():6}{dark:17.1%}")


def measure(found, points, shapes, yaws):
    """Return, for each measure, which images are right and which count."""
    fitted, points = fit_yaws(points), points / shapes[:, None]
    is_front, is_side = np.cos(np.radians(yaws)) > 0, yaws % 180 == 90
    facing = is_front[:, None, None]
    lights = np.where(facing, points[:, HEADLIGHTS], points[:, REAR_LAMPS])
    roof = np.where(facing, points[:, FRONT_OF_ROOF], points[:, REAR_OF_ROOF])
    mirrors, middles = points[:, MIRRORS], centres(found.boxes)
    has_five = ~is_side & np.isfinite(np.hstack([roof, mirrors, lights])).all((1, 2))
    has_angle, every = found.angle != NO_ANGLE, np.ones(len(yaws), bool)
    both, errors = has_five & has_angle, abs((found.yaw - fitted + 180) % 360 - 180)
    says_front = np.cos(np.radians(found.yaw)) > 0
    return {
        "yaw: front or rear, side views left out": (says_front == is_front, ~is_side),
        "yaw: the nearest of eight orientations": (nearest(found.yaw) == yaws, every),
        "  the same for a yaw fitted to the true keypoints": (nearest(fitted) == yaws, every),
        "yaw: within 15 degrees of that fitted yaw": (errors < 15, every),
        "view: the labelled orientation": (views(found.yaw) == yaws / 45, every),
        "five keypoint parts: an angle is found": (has_angle, has_five),
        "  it is on the right side of 90 degrees": ((found.angle < 90) == is_front, both),
        "  both mirrors are within a tenth of the crop": (are_near(middles[:, 1:3], mirrors), both),
        "  both lights are within a tenth of the crop": (are_near(middles[:, 3:], lights), both),
        "fewer keypoint parts: no angle is found": (~has_angle, ~has_five),
    }


def fit_yaws(points):
    """Return the yaw at which SALOON, seen from afar at any pitch, roll and size, fits best."""
    yaw, pitch = np.radians(np.mgrid[0:360, 0:51:5].reshape(2, -1, 1))
    forward, left, up = SALOON.T
    towards = forward * np.cos(yaw) + left * np.sin(yaw)
    across = left * np.cos(yaw) - forward * np.sin(yaw)
    # As complex numbers, the best roll and size are one least-squares factor.
    poses = across + 1j * (towards * np.sin(pitch) - up * np.cos(pitch))
    best = []
    for seen in points @ (1, 1j):
        shown = poses[:, np.isfinite(seen)]
        shown = shown - shown.mean(1, keepdims=True)
        fits = shown.conj() @ seen[np.isfinite(seen)] / np.linalg.norm(shown, axis=1)
        best.append(np.where(abs(np.angle(fits)) < 0.5, abs(fits), 0).argmax())
    return np.degrees(yaw[best, 0])


def nearest(yaws):
    """Round to a multiple of 45 degrees."""
    return 45 * np.round(yaws / 45) % 360


def are_near(pairs, true_pairs):
    """Tell whether each pair of points matches the true pair, in either order."""
    either_way = np.stack([pairs, pairs[:, ::-1]])
    return (np.linalg.norm(either_way - true_pairs, axis=-1) < 0.1).all(2).any(0)


def speed(images, count, repeats=3):
    """Time both commands' whole work, from files to file, with nothing cached."""
    with TemporaryDirectory() as name:
        folder, files = Path(name), read(images).files[:count]
        write_table(listing := folder / "list.csv", ["path"], [[f.resolve()] for f in files])
        Model.create(AutoSettings().network).save(folder / "model")
        commands = {
            "embed": lambda: embed(str(folder / "model"), listing, folder / "out.npz"),
            "viewpoints": lambda: viewpoints(listing, folder / "out.csv"),
        }
        seconds = {name: [] for name in commands}
        for repeat in range(1 + repeats):  # The first warms up.
            os.environ["SAMECAR_CACHE"] = str(folder / f"cache-{repeat}")
            for name, command in commands.items():
                began = time.perf_counter()
                command()
                seconds[name].append(time.perf_counter() - began)
    each = {name: 1000 * median(times[1:]) / len(files) for name, times in seconds.items()}
    print(f"{len(files)} images, median of {repeats}")
    print(f"embed, default model (baseline): {each['embed']:.1f} ms an image")
    ratio = each["viewpoints"] / each["embed"]
    print(f"viewpoints: {each['viewpoints']:.1f} ms an image, {ratio:.2f} of the baseline")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    tasks = parser.add_subparsers(required=True)
    for task in (accuracy, speed):
        options = tasks.add_parser(task.__name__)
        options.set_defaults(task=task)
        options.add_argument("images", type=Path)
    tasks.choices["accuracy"].add_argument("keypoints", type=Path)
    tasks.choices["accuracy"].add_argument("--detector", type=Path)
    tasks.choices["speed"].add_argument("--count", type=int, default=400)
    arguments = vars(parser.parse_args())
    arguments.pop("task")(**arguments)
