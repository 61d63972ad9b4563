"""The town's traffic as a folder of crops, with cameras, tracks and times."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from samecar.data.tables import write_table
from samecar.data.times import format_time
from samecar.progress import with_progress
from samecar.synthetic.bodies import draw_body
from samecar.synthetic.cameras import Style, draw_cameras
from samecar.synthetic.passages import CLASSES, Passages
from samecar.synthetic.photograph import photograph
from samecar.synthetic.vehicles import Model, Vehicle, draw_model, draw_vehicle

_COLUMNS = ("path", "camera", "track", "time", "class")


def render_traffic(
    folder: Path,
    passages: Passages,
    *,
    style: Style = "target",
    crops_per_track: int = 3,
    seed: int = 0,
) -> Path:
    """Render each passage, and return the table `crops.csv`: path, camera, track, time and class.

    `truth.csv`, beside it, is the same with each crop's vehicle.
    """
    random = np.random.default_rng([seed, 2])
    cameras = draw_cameras(len(passages.camera_names), style, random)
    fleet, classes = fleet_of(passages, random), passages.vehicle_class
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for row in with_progress(range(len(passages)), "Rendering"):
        vehicle, camera = passages.vehicle[row], passages.camera[row]
        yaw = cameras[camera].yaw + 180 * (not passages.is_oncoming[row]) + random.normal(0, 6)
        turn = random.normal(0, 3)
        times = np.linspace(passages.start[row], passages.end[row], crops_per_track)
        for step, time in enumerate(times):
            path = f"images/{row + 1:06}-{step}.jpg"
            crop = photograph(fleet[vehicle], cameras[camera], yaw + turn * step, random).image
            crop.save(folder / path, quality=88)
            place = path, passages.camera_names[camera], row + 1, format_time(time)
            rows.append((*place, CLASSES[classes[row]], f"v{vehicle:04}"))
    write_table(folder / "truth.csv", (*_COLUMNS, "vehicle"), rows)
    write_table(folder / "crops.csv", _COLUMNS, (row[:-1] for row in rows))
    return folder / "crops.csv"


def fleet_of(passages: Passages, random: Generator) -> dict[int, Vehicle]:
    """Build each vehicle that passes, in its model and colour."""
    models: dict[int, Model] = {}
    fleet = {}
    for row in np.unique(passages.vehicle, return_index=True)[1]:
        if (model := passages.model[row]) not in models:
            models[model] = draw_model(draw_body(random, passages.body[row]), random)
        fleet[passages.vehicle[row]] = draw_vehicle(models[model], random, passages.colour[row])
    return fleet
