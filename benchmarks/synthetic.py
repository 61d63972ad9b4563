"""Synthetic features for the benchmarks of pseudo-labels and scoring."""

import numpy as np
from scipy.fft import dct

from samecar.arrays import Floats, Ints, unit_rows
from samecar.threads import spans

CAMERAS, VIEWS, LOOK_ALIKES = 20, 8, 12


def vehicles(
    count: int, width: int, images_per_vehicle: int, decay: float, noise: float = 1.1
) -> tuple[Floats, Ints, Ints]:
    """Return unit rows in overlapping clusters of uneven size, their vehicles and their cameras.

    A row is the sum of a make shared with look-alikes, the vehicle, its view, its camera and noise.
    The variance along the i-th direction falls as i to the power of -`decay`. Networks' features
    have a decay of about 1; 0 is isotropic, which leaves no short cut.
    """
    random = np.random.default_rng(0)
    spectrum = np.arange(4, width + 4, dtype=np.float32) ** np.float32(-decay / 2)

    def draw(rows: int, size: float) -> Floats:
        return size * random.standard_normal((rows, width), dtype=np.float32)

    number = max(1, count // images_per_vehicle)
    shares = random.lognormal(0, 0.6, number)
    ids = random.choice(number, count, p=shares / shares.sum())
    cameras, views = random.integers(CAMERAS, size=count), random.integers(VIEWS, size=count)
    makes = draw(number // LOOK_ALIKES + 1, 0.7)
    centres = draw(number, 0.55) + makes[np.arange(number) // LOOK_ALIKES]
    by_camera, by_view = draw(CAMERAS, 0.25), draw(VIEWS, 0.45)
    features = np.empty((count, width), dtype=np.float32)
    for span in spans(count, 1000):
        rows = centres[ids[span]] + by_camera[cameras[span]] + by_view[views[span]]
        # The transform is a rotation: it spreads the strong directions over all channels.
        features[span] = unit_rows(dct((rows + draw(len(rows), noise)) * spectrum, norm="ortho"))
    return features, ids, cameras
