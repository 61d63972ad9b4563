"""A survey of the rendered town, which needs no data and whose truth is known."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from samecar.data.boxes import iou
from samecar.data.readers.recordings import RECORD_NAME, Recording
from samecar.data.tables import read_table
from samecar.data.times import parse_time
from samecar.errors import InputError
from samecar.gallery import Crop
from samecar.outputs import check_output
from samecar.progress import say
from samecar.storage import RUN_MARKER, holds_other_files, read_record
from samecar.synthetic import simulate_traffic
from samecar.synthetic.film import film_traffic
from samecar.workflows.survey import Surveyed, survey

_TRAFFIC = {"vehicles": 110, "cameras": 4, "minutes": 4, "spacing": 120, "missed": 0, "stops": 0}
_FILE_SECONDS = 150
_LEAST_IOU = 0.5


class Passage(NamedTuple):
    """A vehicle's true passage past a camera."""

    start: float
    camera: str
    vehicle: str


@dataclass(frozen=True)
class Comparison:
    """A survey's answers beside the truth."""

    surveyed: Surveyed
    passages: dict[str, tuple[int, int]]
    """By camera: the true count, and the one found."""
    vehicles: tuple[int, int]
    legs: dict[tuple[str, str], list[float]]
    """By pair of cameras: the true travel times."""
    idf1: float
    """From 0 to 100, over passages. A missed or false track counts against it."""


def demo(out: Path, minutes: float | None = None, seed: int = 0, **options: Any) -> Comparison:
    """Film the town in `out`, survey the videos, and compare. `options` are those of `survey`."""
    check_output(out, folder=True)
    town = out / f"town-{seed}"
    if holds_other_files(town, RUN_MARKER):
        raise InputError(f"{town} has other files in it. Choose another --out.")
    say("The videos are synthetic: a rendered town. They say little about real footage.\n")
    if not (town / "site.toml").exists():
        town.mkdir(parents=True, exist_ok=True)
        (town / RUN_MARKER).touch()
        passages = simulate_traffic(seed=seed, **_TRAFFIC)
        film_traffic(town, passages, file_seconds=_FILE_SECONDS, seed=seed)
    surveyed = survey(town / "site.toml", town / "survey", minutes=minutes, **options)
    assert surveyed, "Under torchrun, run `samecar survey` on the town's videos."
    return compare(surveyed, town / "truth")


def compare(surveyed: Surveyed, truth: Path) -> Comparison:
    """Mark a survey of a filmed town by the folder `truth` that was written with the videos."""
    rows = read_table(truth / "journeys.csv", ["vehicle", "camera", "track", "time"]).rows()
    true = {
        int(r["track"]): Passage(parse_time(r["time"]), r["camera"], r["vehicle"]) for r in rows
    }
    journeys, legs = defaultdict(list), defaultdict(list)
    for passage in sorted(true.values()):
        journeys[passage.vehicle].append(passage)
    for one, other in (leg for journey in journeys.values() for leg in pairwise(journey)):
        legs[one.camera, other.camera].append(other.start - one.start)

    found = surveyed.gallery.journeys()
    covers = [surveyed.gallery.crop(id) for id in found.crop_ids]
    # A passage that was found twice counts once, and its other track is a false one.
    vehicle_of = dict(
        zip((_passage_in(crop, truth) for crop in covers), found.vehicle, strict=True)
    )
    shared = [(true[key].vehicle, vehicle) for key, vehicle in vehicle_of.items() if key in true]
    counts = Counter(each.camera for each in true.values()), Counter(c.camera for c in covers)
    return Comparison(
        surveyed,
        {camera: (counts[0][camera], counts[1][camera]) for camera in sorted(counts[0])},
        (len(journeys), len(set(found.vehicle.tolist()))),
        dict(legs),
        200 * _best_agreement(shared) / (len(true) + len(covers)),
    )


def _passage_in(crop: Crop, truth: Path) -> int | None:
    """The true passage whose box a crop has."""
    path = Path(crop.path or "")
    recording = read_record(path.with_name(RECORD_NAME), Recording)
    sighting = recording.crops[path.name]
    lines = (truth / recording.camera / recording.video).with_suffix(".txt").read_text().split()
    rows = [line.split(",")[1:6] for line in lines if line.startswith(f"{sighting.frame},")]
    ids, near, sides = np.split(np.array(rows, float).reshape(-1, 5), [1, 3], axis=1)
    overlaps = iou(np.array([sighting.box]), np.hstack([near, near + sides]))[0]
    return int(ids[overlaps.argmax(), 0]) if overlaps.max(initial=0) >= _LEAST_IOU else None


def _best_agreement(pairs: list[tuple[str, int]]) -> int:
    """How many passages are right when true and found vehicles are paired one to one at best."""
    if not pairs:
        return 0
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*pairs, strict=True))
    table = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
    np.add.at(table, (rows, columns), 1)
    return int(table[linear_sum_assignment(table, maximize=True)].sum())
