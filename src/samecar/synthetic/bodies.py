"""The shapes of vehicles."""

from typing import NamedTuple

from numpy.random import Generator

from samecar.synthetic.mesh import Mesh, Surface, block, join, loft, wheel


class Body(NamedTuple):
    """Sizes in metres. The last four are the cabin's corners, from -1 (tail) to 1 (nose)."""

    kind: str
    half_length: float
    half_width: float
    waist: float
    roof: float
    droop: float
    wheel: float
    cabin_rear: float
    roof_rear: float
    roof_front: float
    cabin_front: float

    @property
    def nose(self) -> float:
        """The height of the bonnet's front edge."""
        return self.waist - self.droop

    @property
    def axles(self) -> tuple[float, float]:
        return -0.58 * self.half_length, 0.62 * self.half_length


BODY_SHARES = {
    Body("sedan", 2.3, 0.89, 1.0, 1.45, 0.24, 0.33, -0.78, -0.4, 0.1, 0.52): 0.4,
    Body("hatchback", 2.0, 0.86, 1.0, 1.5, 0.24, 0.31, -0.98, -0.76, 0.15, 0.58): 0.15,
    Body("suv", 2.3, 0.93, 1.15, 1.72, 0.16, 0.37, -0.98, -0.83, 0.18, 0.5): 0.2,
    Body("van", 2.1, 0.84, 1.15, 1.9, 0.2, 0.3, -0.99, -0.93, 0.5, 0.82): 0.08,
    Body("pickup", 2.6, 0.9, 1.12, 1.72, 0.1, 0.38, -0.34, -0.28, 0.25, 0.5): 0.05,
    Body("lorry", 3.0, 1.0, 1.35, 2.2, 0.03, 0.42, 0.45, 0.46, 0.88, 0.99): 0.09,
    Body("bus", 5.0, 1.25, 1.45, 3.0, 0.0, 0.48, -0.997, -0.99, 0.97, 0.997): 0.03,
}


def draw_body(random: Generator, kind: int | None = None) -> Body:
    """Vary one of `BODY_SHARES` as makers do: that at the index `kind`, or any."""
    if kind is None:
        kind = random.choice(len(BODY_SHARES), p=list(BODY_SHARES.values()))
    usual = list(BODY_SHARES)[kind]
    *sizes, cabin_rear, roof_rear, roof_front, cabin_front = usual[1:]
    sizes = [size * random.uniform(0.95, 1.05) for size in sizes]
    roof_rear += (roof_rear - cabin_rear) * random.uniform(-0.25, 0.25)
    roof_front += (cabin_front - roof_front) * random.uniform(-0.2, 0.2)
    return Body._make([usual.kind, *sizes, cabin_rear, roof_rear, roof_front, cabin_front])


def build(body: Body, random: Generator) -> Mesh:
    """Make the body's solids."""
    is_car = body.kind not in ("lorry", "bus")
    roundness = random.uniform(0.6, 1.4) if is_car else 0.2
    spokes = int(random.choice([1, 3, 5, 7]))
    solids = [_hull(body, roundness), _cabin(body, roundness), *_load(body, random)]
    mirror_x = body.cabin_front * body.half_length - (0.55 if is_car else 0.1)
    low, high = (-0.02, 0.13) if is_car else (0.3, 0.65)
    for side in (-1, 1):
        y = side * (body.half_width + 0.01)
        solids += [wheel(x, y, body.wheel, spokes) for x in body.axles]
        heights = body.waist + low, body.waist + high
        solids.append(
            block(mirror_x - 0.12, mirror_x, 0.11, *heights, Surface.MIRROR, y + side * 0.07)
        )
    return join(solids)


def _hull(body: Body, roundness: float) -> Mesh:
    front, width, waist = body.half_length, body.half_width, body.waist
    rear = body.cabin_rear * front if body.kind == "lorry" else -front
    insets = [(0.1, 0.22), (0, 0.42), (0.03, waist - 0.22), (0.1, waist - 0.06), (0.3, waist)]
    levels = [
        (rear + inset * roundness, front - inset * roundness, width - 0.7 * inset * roundness, z)
        for inset, z in insets
    ]
    return loft(levels, Surface.PAINT, roundness=roundness, droop=body.droop)


def _cabin(body: Body, roundness: float) -> Mesh:
    base = body.waist - 0.12
    levels = []
    # How far each level has leant in, and how far it has risen.
    for lean, rise in [(0, 0), (0.1, 0.2), (0.5, 0.6), (0.9, 0.88), (1.05, 0.96), (1.3, 1)]:
        rear = body.cabin_rear + lean * (body.roof_rear - body.cabin_rear)
        front = body.cabin_front + lean * (body.roof_front - body.cabin_front)
        width = body.half_width - 0.04 - 0.22 * lean * min(roundness, 1)
        z = base + rise * (body.roof - base)
        levels.append((rear * body.half_length, front * body.half_length, width, z))
    return loft(levels, Surface.PAINT, roundness=roundness, glazed=slice(1, 3))


def _load(body: Body, random: Generator) -> list[Mesh]:
    """What it carries: a box or a flat bed, or rails on the roof."""
    length, width = body.half_length, body.half_width
    if body.kind == "lorry":
        front, top = body.cabin_rear * length - 0.1, random.choice([1.6, 2.1, 2.8, 3.0])
        return [
            block(-length, front, width + 0.05, 0.95, top, Surface.CARGO),
            block(-length + 0.02, front, width - 0.15, 0.5, 0.95, Surface.CARGO),
        ]
    if body.kind == "pickup":
        bed = -length + 0.15, body.cabin_rear * length, width - 0.14
        return [block(*bed, body.waist - 0.1, body.waist + 0.03, Surface.RUBBER)]
    if body.kind != "sedan" and random.random() < 0.5:
        ends = body.roof_rear * length + 0.2, body.roof_front * length - 0.3
        heights = body.roof - 0.05, body.roof + 0.05
        return [block(*ends, 0.03, *heights, Surface.RUBBER, y * (width - 0.33)) for y in (-1, 1)]
    return []
