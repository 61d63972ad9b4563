"""A software renderer: z-buffer rasterisation, decals and shading."""

import numba
import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.synthetic.mesh import Surface

_LAST_PAINTED = int(Surface.CARGO)


@numba.njit(cache=True, fastmath=True)
def rasterise(
    screen: Doubles, corners: Doubles, surfaces: Ints, width: int, height: int
) -> tuple[Ints, Floats]:
    """Return each pixel's surface (-1 for none), and its position and normal.

    `screen` holds each corner's column, row and inverse depth.
    """
    nearest = np.zeros((height, width))
    seen = np.full((height, width), -1)
    points = np.zeros((height, width, 6), np.float32)
    for face in range(len(screen)):
        for second in (1, 2):
            a, b, c = screen[face, 0], screen[face, second], screen[face, second + 1]
            area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
            if abs(area) < 1e-6:
                continue
            left, right = int(min(a[0], b[0], c[0])), int(max(a[0], b[0], c[0])) + 1
            top, bottom = int(min(a[1], b[1], c[1])), int(max(a[1], b[1], c[1])) + 1
            for row in range(max(top, 0), min(bottom, height)):
                for column in range(max(left, 0), min(right, width)):
                    x, y = column + 0.5 - a[0], row + 0.5 - a[1]
                    v = (x * (c[1] - a[1]) - y * (c[0] - a[0])) / area
                    w = (y * (b[0] - a[0]) - x * (b[1] - a[1])) / area
                    u, v, w = (1 - v - w) * a[2], v * b[2], w * c[2]
                    if min(u, v, w) < -1e-9 or u + v + w <= nearest[row, column]:
                        continue
                    nearest[row, column], seen[row, column] = u + v + w, surfaces[face]
                    for k in range(6):
                        mixed = u * corners[face, 0, k] + v * corners[face, second, k]
                        mixed += w * corners[face, second + 1, k]
                        points[row, column, k] = mixed / (u + v + w)
    return seen, points


@numba.njit(cache=True, fastmath=True)
def apply_decals(seen: Ints, points: Floats, decals: Doubles) -> None:
    """Change the surface of each painted pixel that lies inside a decal."""
    for row, column in np.ndindex(seen.shape):
        if 0 <= seen[row, column] <= _LAST_PAINTED:
            x, y, z = points[row, column, 0], abs(points[row, column, 1]), points[row, column, 2]
            for k in range(len(decals)):
                along, across = x - decals[k, 0], y - decals[k, 1]
                if abs(along) < decals[k, 3] and abs(across) < decals[k, 4]:
                    up = (z - decals[k, 2] - decals[k, 6] * across) / decals[k, 5]
                    if (along / decals[k, 3]) ** 4 + (across / decals[k, 4]) ** 4 + up**4 < 1:
                        seen[row, column] = decals[k, 7]


@numba.njit(cache=True, fastmath=True)
def shade(
    canvas: Floats, seen: Ints, points: Floats, materials: Doubles, glow: Doubles,
    eye: Doubles, sun: Doubles, ambient: float, sky: Floats,
) -> None:  # fmt: skip
    """Paint the vehicle over `canvas`. `sky` is what gloss reflects, seen from below."""
    for row, column in np.ndindex(seen.shape):
        surface = seen[row, column]
        if surface < 0:
            continue
        x, y, z, nx, ny, nz = points[row, column]
        vx, vy, vz = eye[0] - x, eye[1] - y, eye[2] - z
        distance = np.sqrt(vx * vx + vy * vy + vz * vz)
        length = np.sqrt(nx * nx + ny * ny + nz * nz) + 1e-9
        facing = (nx * vx + ny * vy + nz * vz) / (length * distance)
        scale = (1 if facing > 0 else -1) / length
        nx, ny, nz, facing = nx * scale, ny * scale, nz * scale, abs(facing)
        light = ambient * (0.75 + 0.25 * nz) + max(0.0, nx * sun[0] + ny * sun[1] + nz * sun[2])
        light *= min(1.0, 0.5 + 0.7 * z)
        # The mirrored ray, shifted by where it starts so that flat glass shows a pattern too.
        rx, ry = 2 * facing * nx - vx / distance + x / 9, 2 * facing * ny - vy / distance + y / 5
        rise = min(1.0, max(0.1, 0.3 + 2.5 * (2 * facing * nz - vz / distance)))
        above = sky[
            int((rx + 2) * len(sky) / 4) % len(sky), int((ry + 2) * len(sky) / 4) % len(sky)
        ]
        mirrored = materials[surface, 3] * (0.2 + 0.7 * (1 - facing) ** 3) * above * rise
        for k in range(3):
            own = materials[surface, k] * light * (1 - 0.5 * mirrored)
            canvas[row, column, k] = own + mirrored + glow[surface, k]
