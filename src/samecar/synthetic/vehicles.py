"""The town's vehicles. Many share a model and a colour, and differ only in small marks."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from samecar.arrays import Doubles
from samecar.synthetic.bodies import Body, build, draw_body
from samecar.synthetic.mesh import Mesh, Surface

PAINT_SHARES = {
    (0.88, 0.88, 0.87): 0.22,
    (0.05, 0.05, 0.06): 0.2,
    (0.58, 0.59, 0.61): 0.12,
    (0.26, 0.27, 0.29): 0.1,
    (0.58, 0.08, 0.08): 0.1,
    (0.1, 0.2, 0.52): 0.08,
    (0.58, 0.5, 0.38): 0.05,
    (0.85, 0.66, 0.1): 0.05,
    (0.12, 0.4, 0.28): 0.04,
    (0.75, 0.34, 0.1): 0.04,
}
_PLATES = [(0.1, 0.25, 0.65), (0.85, 0.85, 0.85), (0.8, 0.65, 0.1), (0.03, 0.03, 0.03)]

Decal = tuple[float, float, float, float, float, float, float, Surface]
"""A rounded box that recolours the paint inside it, on both sides of the vehicle: its centre,
its half sizes, how steeply it rises outwards, and its surface. Later ones cover earlier ones."""


class Model(NamedTuple):
    """What the vehicles of one make and model have in common."""

    body: Body
    mesh: Mesh
    fittings: list[Decal]


class Vehicle(NamedTuple):
    """All that the renderer needs. A material is a colour and a gloss, one for each surface."""

    mesh: Mesh
    decals: Doubles
    materials: Doubles


def draw_fleet(count: int, random: Generator, *, per_model: int = 3) -> list[Vehicle]:
    """Make `count` vehicles, about `per_model` of which share each body."""
    bodies = [draw_body(random) for _ in range(-(-count // per_model))]
    models = [draw_model(body, random) for body in bodies]
    return [draw_vehicle(models[number % len(models)], random) for number in range(count)]


def draw_model(body: Body, random: Generator) -> Model:
    """Give a body its mesh, lights and grille."""
    return Model(body, build(body, random), _fittings(body, random))


def draw_vehicle(model: Model, random: Generator, colour: int | None = None) -> Vehicle:
    """Make one vehicle of a model. `colour` is an index into `PAINT_SHARES`, or None for any."""
    decals = np.array(_markings(model.body, random) + model.fittings)
    return Vehicle(model.mesh, decals, _materials(random, colour))


def _fittings(body: Body, random: Generator) -> list[Decal]:
    """Lights, grille, plates, seams and wheel arches: what a model's vehicles have in common."""
    between, dark, chrome = random.uniform, Surface.RUBBER, Surface.CHROME
    end, side = body.half_length, body.half_width
    head, tail = min(body.nose - 0.08, 0.85), min(body.waist - between(0.14, 0.24), 0.95)
    if body.kind == "lorry":
        tail = 0.7
    lamp, grille, tall = between(0.14, 0.24), between(0.28, 0.44), between(0.06, 0.15)
    is_upright = body.kind != "sedan" and random.random() < 0.5
    rear_lamp = (
        (0.12, between(0.12, 0.2)) if is_upright else (between(0.17, 0.3), between(0.06, 0.1))
    )
    decals: list[Decal] = [
        (x, side, body.wheel, body.wheel + 0.06, 0.3, body.wheel + 0.07, 0, dark)
        for x in body.axles
    ]
    decals += [(x * end, side, 0.7, 0.008, 0.15, 0.4, 0, dark) for x in (-0.35, 0, 0.42)]
    decals += [
        (0, 0, 0.2, end + 1, side + 1, between(0.04, 0.16), 0, dark),
        (end, 0, 0.38, 0.4, between(0.35, 0.7), between(0.04, 0.09), 0, dark),
        (end, side - 0.2, 0.4, 0.45, 0.1, 0.05, 0, dark),
        (end, 0, head - 0.05, 0.25, grille + 0.02, tall + between(-0.02, 0.03), 0.1, chrome),
        (end, 0, head - 0.05, 0.25, grille, tall, 0.1, dark),
        *[
            (end, 0, head - 0.05 + z, 0.25, grille, 0.012, 0.1, chrome)
            for z in between(-tall, tall, 2)
        ],
        (end, 0, head - 0.03, 0.25, 0.05, 0.05, 0, chrome),
        (
            end,
            side - 0.2,
            head,
            between(0.3, 0.6),
            lamp,
            between(0.06, 0.1),
            between(0, 0.3),
            Surface.HEADLIGHT,
        ),
        (end, side - 0.26, head, 0.4, 0.07, 0.05, 0, Surface.BULB),
        (end, 0, 0.45, 0.2, 0.23, 0.07, 0, Surface.PLATE),
        (-end, 0, 0.56, 0.5, side, 0.012, 0, dark),
        (-end, 0, tail + 0.03, 0.25, between(0.05, 0.5), 0.02, 0, chrome),
        (
            -end,
            side - 0.17,
            tail,
            between(0.3, 0.55),
            *rear_lamp,
            between(0, 0.2),
            Surface.TAIL_LIGHT,
        ),
        (-end, side - 0.22, tail, 0.35, 0.07, 0.035, 0, Surface.BRAKE_LIGHT),
        (-end, 0, tail - between(0.08, 0.3), 0.2, 0.23, 0.07, 0, Surface.PLATE),
    ]
    if body.kind == "lorry":
        decals += [(-end, y, 2.1, 0.1, 0.02, 1.1, 0, dark) for y in (0, between(0.2, 0.6))]
        decals += [(x * end, side, 2.1, 0.02, 0.2, 1.1, 0, dark) for x in np.arange(-0.9, 0.4, 0.2)]
    return decals


def _markings(body: Body, random: Generator) -> list[Decal]:
    """What tells a vehicle from its look-alikes."""
    end, side, mark = body.half_length, body.half_width, Surface.MARKING
    sunroof = body.roof_front * end - 0.6
    chances: dict[Decal, float] = {
        (sunroof, 0, body.roof, 0.22, 0.38, 0.1, 0, Surface.SIDE_WINDOW): 0.35,
        (0, 0, body.roof, 2 * end, 2 * side, 0.08, 0, mark): 0.12,
        (0, random.uniform(0, 0.3), 2, 2 * end, 0.09, 1.4, 0, mark): 0.12,
        (0, 0, random.uniform(0.4, 0.8), 2 * end, 2 * side, 0.06, 0, mark): 0.25,
        (random.uniform(-0.8, 0.6), side, 0.7, 0.3, 0.2, 0.13, 0, mark): 0.25,
    }
    return [decal for decal, chance in chances.items() if random.random() < chance]


def _materials(random: Generator, colour: int | None) -> Doubles:
    paint, cargo, marking = random.choice(list(PAINT_SHARES), 3, p=list(PAINT_SHARES.values()))
    paint = paint if colour is None else np.array(list(PAINT_SHARES)[colour])
    paint = paint * random.uniform(0.88, 1.12) + random.normal(0, 0.012, 3)
    glass = np.array([0.75, 0.95, 1]) * random.uniform(0.03, 0.2)
    materials = {
        Surface.PAINT: (*paint, random.uniform(0.4, 0.9)),
        Surface.CARGO: (*(0.6 * cargo + 0.2), 0.1),
        Surface.WINDSCREEN: (*glass, 1.2),
        Surface.REAR_WINDOW: (*glass * random.uniform(0.4, 1), 1.2),
        Surface.SIDE_WINDOW: (*glass * 0.5, 0.7),
        Surface.MIRROR: (*paint * random.choice([1, 1, 0.1]), 0.6),
        Surface.HEADLIGHT: (*np.array([0.95, 0.97, 1]) * random.uniform(0.3, 0.8), 1),
        Surface.TAIL_LIGHT: (random.uniform(0.25, 0.6), 0.07, 0.08, 0.5),
        Surface.BULB: (*np.array([1, 1, 0.95]) * random.uniform(0.15, 1), 1),
        Surface.BRAKE_LIGHT: (0.7, *[random.uniform(0.1, 0.55)] * 2, 0.5),
        Surface.RUBBER: (0.05, 0.05, 0.055, 0.05),
        Surface.CHROME: (*[random.uniform(0.35, 0.85)] * 3, 0.8),
        Surface.PLATE: (*random.choice(_PLATES), 0.1),
        Surface.MARKING: (*marking, 0.4),
    }
    return np.array([materials[surface] for surface in Surface]).clip(0)
