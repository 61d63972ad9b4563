"""The town's traffic as arrays: which vehicle passed which camera when, with no pixels."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
from numpy.random import Generator

from samecar.arrays import Doubles, Ints, Mask
from samecar.errors import InputError
from samecar.synthetic.bodies import BODY_SHARES
from samecar.synthetic.roads import Roads, draw_roads
from samecar.synthetic.signals import draw_departures, time_passages
from samecar.synthetic.vehicles import PAINT_SHARES

CLASSES = ("car", "truck", "bus")
MORNING = datetime(2026, 5, 4, 7, tzinfo=UTC).timestamp()

_CLASS_OF_BODY = np.array(
    [{"pickup": 1, "lorry": 1, "bus": 2}.get(body.kind, 0) for body in BODY_SHARES]
)
_MOST_MODELS = 300
_MOST_CAMERAS = 2000
_USUAL_STOP_SECONDS, _USUAL_STAY_SECONDS = 240, 2400


@dataclass(frozen=True, eq=False)
class Passages:
    """One row for each time that a camera saw a vehicle, in order of time."""

    vehicle: Ints
    camera: Ints
    start: Doubles
    """Seconds since 1970 UTC."""
    end: Doubles
    is_oncoming: Mask
    """Whether the camera sees its front, and not its rear."""
    after_stop: Mask
    """Whether it has stopped or parked since a camera last saw it."""
    model: Ints
    """Vehicles of one model and colour differ only in small marks."""
    body: Ints
    colour: Ints
    camera_names: tuple[str, ...]
    positions: Doubles
    """Each camera's metres east and north."""
    roles: dict[int, str]
    """The car park's "entry" and "exit" cameras."""

    def __len__(self) -> int:
        return len(self.vehicle)

    @property
    def vehicle_class(self) -> Ints:
        """Indices into `CLASSES`."""
        return _CLASS_OF_BODY[self.body]

    def take(self, rows: Ints | Mask) -> "Passages":
        """Return the given rows, in the same town."""
        names = "vehicle camera start end is_oncoming after_stop model body colour"
        return replace(self, **{name: getattr(self, name)[rows] for name in names.split()})


def simulate_traffic(
    *,
    vehicles: int,
    cameras: int,
    minutes: float = 60,
    seed: int = 0,
    spacing: float = 400,
    missed: float = 0.05,
    stops: float = 0.03,
    car_park: float = 0.0,
    start: float = MORNING,
) -> Passages:
    """Drive each vehicle once through a town whose cameras are about `spacing` metres apart.

    `missed` is the share of passages that the cameras miss, and `stops` the share of legs with a
    stop of some minutes. `car_park` is the share of vehicles that park on their way, which adds
    the cameras "entry" and "exit". Recording begins at `start` and ends `minutes` later, whoever
    is then still on the road or parked.
    """
    if min(vehicles, cameras, minutes, spacing) <= 0 or cameras > _MOST_CAMERAS:
        raise InputError(
            f"vehicles, cameras, minutes and spacing must be over 0, with at most {_MOST_CAMERAS:,}"
            " cameras."
        )
    if not all(0 <= share <= 1 for share in (missed, stops, car_park)):
        raise InputError("missed, stops and car_park are shares, from 0 to 1.")
    random = np.random.default_rng(seed)
    roads = draw_roads(cameras, spacing, random)
    names, positions, roles = [f"c{n + 1:03}" for n in range(cameras)], roads.positions, {}
    gate = int(roads.demand.sum(axis=0).argmax())
    if car_park:
        roles = {cameras: "entry", cameras + 1: "exit"}
        names += roles.values()
        positions = np.r_[positions, positions[gate] + spacing * np.array([(0.4, 0.2), (0.2, 0.4)])]
    vehicle, camera = _draw_trips(roads, random.random(vehicles) < car_park, gate, random)

    is_first = np.diff(vehicle, prepend=-1) > 0
    before = np.where(is_first, camera, np.roll(camera, 1))
    after = np.where(np.roll(is_first, -1), camera, np.roll(camera, -1))
    heading = positions[after] - positions[before] + random.normal(0, 1e-3, (len(camera), 2))
    facing = random.normal(size=positions.shape)
    is_oncoming = ((heading * facing[camera]).sum(axis=1) > 0) | (camera >= cameras)

    speed = random.uniform(8, 14, (len(names), len(names)))[before, camera]
    speed *= random.lognormal(0, 0.07, vehicles)[vehicle] * random.lognormal(0, 0.05, len(camera))
    driving = np.linalg.norm(positions[camera] - positions[before], axis=1) / speed
    congestion = random.gamma(1.5, 0.4, (len(names), len(names)))[before, camera]
    stopped = random.lognormal(np.log(_USUAL_STOP_SECONDS), 0.7, len(camera))
    stopped *= ~is_first & (random.random(len(camera)) < stops)
    leaves = camera == cameras + 1
    stopped[leaves] = 120 + random.lognormal(np.log(_USUAL_STAY_SECONDS), 1, leaves.sum())
    departures = draw_departures(vehicles, start, 60 * minutes, random)
    approach = 2 * camera + is_oncoming
    times = time_passages(
        departures, is_first, approach, driving + stopped, driving * congestion, random
    )
    in_view = random.uniform(2.6, 3.4, len(names))[camera] * random.uniform(0.96, 1.04, len(camera))

    seen = np.flatnonzero((random.random(len(camera)) >= missed) & (times < start + 60 * minutes))
    after_stop = np.zeros(len(camera), bool)
    after_stop[seen[1:]] = (np.diff((stopped > 0).cumsum()[seen]) > 0) & (
        np.diff(vehicle[seen]) == 0
    )
    model, body, colour = (each[vehicle] for each in _draw_looks(vehicles, random))
    columns = vehicle, camera, times, times + in_view, is_oncoming, after_stop, model, body, colour
    passages = Passages(*columns, tuple(names), positions, roles)
    return passages.take(seen[np.argsort(times[seen], kind="stable")])


def _draw_trips(roads: Roads, parks: Mask, gate: int, random: Generator) -> tuple[Ints, Ints]:
    """Return the vehicle and camera of each passage, by vehicle and then in the order driven."""
    cameras, parkers = len(roads.demand), np.flatnonzero(parks)
    trips = random.choice(cameras**2, len(parks), p=roads.demand.ravel())
    origin, destination = np.divmod(trips, cameras)
    there, on_way_there = roads.route(origin, np.where(parks, gate, destination), random)
    onward, on_way_on = roads.route(np.full(len(parkers), gate), destination[parkers], random)
    barriers = np.repeat([cameras, cameras + 1], len(parkers))
    vehicle = np.concatenate([there, parkers, parkers, parkers[onward]])
    order = np.argsort(vehicle, kind="stable")
    return vehicle[order], np.concatenate([on_way_there, barriers, on_way_on])[order]


def _draw_looks(vehicles: int, random: Generator) -> tuple[Ints, Ints, Ints]:
    """Each vehicle's model, body and colour. Some models are far more common than others."""
    models = min(-(-vehicles // 2), _MOST_MODELS)
    body = random.choice(len(BODY_SHARES), models, p=list(BODY_SHARES.values()))
    popularity = 1 / (np.arange(models) + 10)
    model = random.choice(models, vehicles, p=popularity / popularity.sum())
    colour = random.choice(len(PAINT_SHARES), vehicles, p=list(PAINT_SHARES.values()))
    return model, body[model], colour
