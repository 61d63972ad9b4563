"""A labelled ReID dataset of the town's vehicles: crops with identities, viewpoints and parts."""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from samecar.data.boxes import sides
from samecar.data.tables import write_table
from samecar.progress import with_progress
from samecar.synthetic.cameras import Camera, Style, draw_cameras
from samecar.synthetic.photograph import Photograph, photograph
from samecar.synthetic.vehicles import draw_fleet

_CROPS_PER_TRACK = 3
_COLUMNS = ("path", "vehicle", "camera", "track", "yaw", "split")
_CREDIT = "samecar's rendered town: synthetic vehicles, with exact boxes and yaws."
_CLASSES = ("window", "mirror", "light")


def render_town(
    folder: Path,
    *,
    style: Style,
    vehicles: int,
    images_per_vehicle: int,
    cameras: int,
    seed: int,
    held_out: int = 0,
) -> Path:
    """Render crops, and return their table: path, vehicle, camera, track and yaw.

    The boxes of their parts are beside it, in `boxes.json` (COCO). With `held_out`, the table
    also has a split: test for that many of the vehicles, and train for the rest.
    """
    random = np.random.default_rng([seed, zlib.crc32(style.encode())])
    town_cameras = draw_cameras(cameras, style, random)
    fleet = draw_fleet(vehicles, random)
    sightings = [
        (vehicle, *sighting)
        for vehicle in range(vehicles)
        for sighting in _journey(town_cameras, images_per_vehicle, random)
    ]
    (folder / "images").mkdir(parents=True, exist_ok=True)
    categories = [{"id": number, "name": name} for number, name in enumerate(_CLASSES)]
    coco: dict[str, list[Any]] = {"categories": categories, "images": [], "annotations": []}
    rows, tracks = [], dict[tuple[int, int], int]()
    # Shuffled, so that neither file names nor track numbers say anything of the vehicle.
    for number, row in enumerate(with_progress(random.permutation(len(sightings)), "Rendering")):
        vehicle, visit, camera, yaw = sightings[row]
        shot = photograph(fleet[vehicle], town_cameras[camera], yaw, random)
        path = f"images/{number:06}.jpg"
        shot.image.save(folder / path, quality=88)
        passage = tracks.setdefault((vehicle, visit), len(tracks) + 1)
        split = ["test" if vehicle < held_out else "train"] if held_out else []
        rows.append((path, f"v{vehicle:04}", f"c{camera + 1:03}", passage, yaw, *split))
        _annotate(coco, path, shot, yaw)
    (folder / "boxes.json").write_text(json.dumps({"info": {"description": _CREDIT}, **coco}))
    write_table(folder / "town.csv", _COLUMNS[: len(rows[0])], rows)
    return folder / "town.csv"


def _draw_yaw(camera: Camera, random: Generator) -> float:
    """The yaw of a vehicle that passes the camera, coming or going."""
    return camera.yaw + 180 * int(random.integers(2)) + random.normal(0, 6)


def _journey(
    town_cameras: list[Camera], images: int, random: Generator
) -> Iterator[tuple[int, int, float]]:
    """Yield the visit, camera and yaw of each image of a vehicle, which turns as it passes."""
    route = random.permutation(len(town_cameras))
    visits = min(images, max(2, images // _CROPS_PER_TRACK))
    for visit, frames in enumerate(np.array_split(np.arange(images), visits)):
        camera = int(route[visit % len(route)])
        yaw, turn = _draw_yaw(town_cameras[camera], random), random.normal(0, 5)
        for step in frames - frames.mean():
            yield visit, camera, round(float(yaw + turn * step), 1) % 360


def _annotate(coco: dict[str, list[Any]], path: str, shot: Photograph, yaw: float) -> None:
    image, (width, height) = len(coco["images"]), shot.image.size
    coco["images"].append(
        {"id": image, "file_name": path, "width": width, "height": height, "yaw": yaw}
    )
    for name, box in shot.parts:
        corner, size = box[:2] * (width, height), sides(box) * (width, height)
        coco["annotations"].append(
            {
                "id": len(coco["annotations"]),
                "image_id": image,
                "category_id": _CLASSES.index(name),
                "bbox": np.concatenate([corner, size]).round(1).tolist(),
            }
        )
