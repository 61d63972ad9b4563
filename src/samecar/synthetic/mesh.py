"""Smooth solids, in metres: x points forward, y to the vehicle's left and z up."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints


class Surface(IntEnum):
    """What a face or a decal is made of. Decals show only on the first two."""

    PAINT = 0
    CARGO = 1
    WINDSCREEN = 2
    REAR_WINDOW = 3
    SIDE_WINDOW = 4
    MIRROR = 5
    HEADLIGHT = 6
    TAIL_LIGHT = 7
    BULB = 8
    BRAKE_LIGHT = 9
    RUBBER = 10
    CHROME = 11
    PLATE = 12
    MARKING = 13


class Mesh(NamedTuple):
    """Quadrilaterals: N x 4 x 6 corners (position, then normal), and the surface of each."""

    corners: Doubles
    surfaces: Ints


# A quarter of a rounded rectangle, from the middle of its front to the middle of its side.
_QUARTER = np.array(
    [(1, 0), (0.99, 0.4), (0.95, 0.75), (0.9, 0.89), (0.82, 0.97), (0.6, 1), (0.05, 1)]
)
_HALF = np.concatenate([_QUARTER, _QUARTER[::-1] * (-1, 1)])
_OUTLINE = np.concatenate([_HALF, _HALF[-2:0:-1] * (1, -1)])

_FRONT, _REAR, _SIDE, _PILLAR = Surface.WINDSCREEN, Surface.REAR_WINDOW, Surface.SIDE_WINDOW, 0
_SIDE_GLAZING = [_PILLAR, _SIDE, _SIDE, _PILLAR, _SIDE, _PILLAR, _PILLAR]
_HALF_GLAZING = [_FRONT] * 3 + _SIDE_GLAZING + [_REAR] * 3
_GLAZING = _HALF_GLAZING + _HALF_GLAZING[::-1]

Level = tuple[float, float, float, float]
"""A horizontal slice: its rear x, front x, half width and z."""


def loft(
    levels: list[Level],
    surface: Surface,
    *,
    roundness: float = 1.0,
    droop: float = 0.0,
    left: float = 0.0,
    glazed: slice = slice(0),
) -> Mesh:
    """Stretch a skin over the levels and close its top, whose front sinks by `droop`."""
    last = levels[-1]
    rear, front, half_width, z = np.array([*levels, (*last[:2], 0, last[3] + 0.02)]).T[..., None]
    along, across = _OUTLINE.T
    along = np.sign(along) * np.where(
        abs(along) > 0.7, 1 - (1 - abs(along)) * roundness, abs(along)
    )
    x = (front + rear) / 2 + along * (front - rear) / 2
    height = (z - z.min()) / np.ptp(z)
    z = z - droop * height * (x / front.max()).clip(0) ** 3 if droop else z + 0 * x
    surfaces = np.full((len(levels), len(_OUTLINE)), surface)
    surfaces[glazed] = _GLAZING
    return _skin(np.stack([x, left + across * half_width, z], axis=-1), surfaces)


def block(
    rear: float,
    front: float,
    half_width: float,
    low: float,
    high: float,
    surface: Surface,
    left: float = 0.0,
) -> Mesh:
    """A box with soft edges."""
    edge = min(0.05, (high - low) / 3, half_width / 2)
    sides = [(rear, front, half_width, z) for z in (low, high - edge)]
    top = (rear + edge, front - edge, half_width - edge, high)
    return loft([*sides, top], surface, roundness=0.15, left=left)


def wheel(x: float, y: float, radius: float, spokes: int) -> Mesh:
    """A tyre and its hub, whose outer face is at `y`."""
    turn = np.linspace(0, 2 * np.pi, 15, endpoint=False)
    profile = np.array([(1, 0.25), (1, 0.04), (0.85, 0), (0.66, 0), (0.56, 0), (0, 0)])
    reach, depth = profile.T[..., None]
    across = y - np.sign(y) * depth + 0 * turn
    grid = [x + radius * reach * np.cos(turn), across, radius * (1 + reach * np.sin(turn))]
    surfaces = np.full((len(reach) - 1, len(turn)), Surface.RUBBER)
    surfaces[3:] = Surface.CHROME
    surfaces[4, :: len(turn) // spokes] = Surface.RUBBER
    return _skin(np.stack(grid, axis=-1), surfaces)


def join(meshes: list[Mesh]) -> Mesh:
    """Make one mesh of several."""
    return Mesh(*map(np.concatenate, zip(*meshes, strict=True)))


def _skin(rings: Doubles, surfaces: Ints) -> Mesh:
    around = np.roll(rings, -1, axis=1) - np.roll(rings, 1, axis=1)
    normals = np.cross(around, np.gradient(rings, axis=0))
    # The last ring has no width, so all of it faces the way that the cap does on average.
    normals[-1] = normals[-2].mean(axis=0)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-9
    here = np.concatenate([rings, normals], axis=-1)
    beside = np.roll(here, -1, axis=1)
    corners = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=2)
    return Mesh(corners.reshape(-1, 4, 6), surfaces.ravel().astype(np.int64))
