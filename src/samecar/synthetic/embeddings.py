"""Simulated embeddings of the town's passages, to try linking at sizes that are slow to render."""

import numpy as np
from numpy.typing import DTypeLike

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.tracks import Tracks
from samecar.errors import InputError
from samecar.synthetic.passages import Passages

_ROWS_AT_ONCE = 20_000
_WRONG_CLASS = 0.02
_CAMERA_WEIGHT = 0.4


def simulate_tracks(
    passages: Passages,
    *,
    quality: float = 0.5,
    dimensions: int = 128,
    dtype: DTypeLike = np.float32,
    seed: int = 0,
) -> Tracks:
    """Return the tracks that a tracker and a ReID model would give, one for each passage.

    An embedding is a sum of random vectors: for the colour, the model and the vehicle itself,
    each partly its own for the front, side and rear; for the camera, changing through the day;
    and for noise. At `quality` 0 only the colour and model tell.
    At 0.5 it ranks about as an adapted model does on real crops, and at 1 it is nearly perfect.
    """
    if not 0 <= quality <= 1:
        raise InputError(f"quality must be from 0 to 1, not {quality}.")
    random, cameras = np.random.default_rng([seed, 1]), len(passages.camera_names)

    def vectors(*shape: int) -> Floats:
        return random.standard_normal((*shape, dimensions), np.float32)

    yaw = random.uniform(-60, 60, cameras)[passages.camera] + 180 * ~passages.is_oncoming
    yaw = np.radians(yaw + random.normal(0, 6, len(passages)))
    front = np.cos(yaw)
    # How much of each part shows: what all sides share, the front, the side and the rear.
    shows = np.stack([np.full(len(yaw), 0.9), front.clip(0), abs(np.sin(yaw)), (-front).clip(0)], 1)
    shows = unit_rows(shows.astype(np.float32))
    noise = (1.1 - 0.7 * quality**2) * random.lognormal(0, 0.15, cameras)[passages.camera]
    noise = (noise * random.lognormal(0, 0.25, len(passages))).astype(np.float32)
    daylight = (np.sin(passages.start * np.pi / 86_400) ** 2).astype(np.float32)
    light = _CAMERA_WEIGHT * np.sqrt(np.stack([daylight, 1 - daylight], axis=1))

    colours = 0.5 * vectors(passages.colour.max(initial=0) + 1, 4)
    models = 0.45 * vectors(passages.model.max(initial=0) + 1, 4)
    models += 0.3 * vectors(passages.body.max(initial=0) + 1, 4)[_body_of_model(passages)]
    looks = vectors(cameras, 2)
    embedding = np.empty((len(passages), dimensions), dtype)
    order = np.argsort(passages.vehicle, kind="stable")
    # Whole vehicles at a time, so that each one's own vectors are drawn once and then let go.
    by_vehicle = passages.vehicle[order]
    cuts = np.searchsorted(by_vehicle, by_vehicle[_ROWS_AT_ONCE::_ROWS_AT_ONCE])
    for rows in np.split(order, cuts):
        _, firsts, vehicle = np.unique(
            passages.vehicle[rows], return_index=True, return_inverse=True
        )
        parts = 0.9 * quality**2 * vectors(len(firsts), 4)
        parts += colours[passages.colour[rows[firsts]]] + models[passages.model[rows[firsts]]]
        summed = np.einsum("np,npd->nd", shows[rows], parts[vehicle])
        summed += np.einsum("np,npd->nd", light[rows], looks[passages.camera[rows]])
        embedding[rows] = unit_rows(summed + noise[rows, None] * vectors(len(rows)))

    is_wrong = random.random(len(passages)) < _WRONG_CLASS
    return Tracks.create(
        embedding,
        passages.camera,
        passages.start,
        passages.end,
        vehicle_class=np.where(is_wrong, passages.vehicle_class != 1, passages.vehicle_class),
        direction=(180 - np.degrees(yaw)) % 360,
        camera_names=passages.camera_names,
    )


def _body_of_model(passages: Passages) -> Ints:
    body = np.zeros(passages.model.max(initial=0) + 1, np.int64)
    body[passages.model] = passages.body
    return body
