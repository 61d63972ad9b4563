from dataclasses import replace

import numpy as np

from samecar.clustering.metadata import Metadata


def test_centring_takes_out_what_each_direction_of_a_camera_adds():
    random = np.random.default_rng(0)
    cameras, from_behind = random.integers(2, size=(2, 4000))
    metadata = Metadata(cameras, 0 * cameras, None, off_axis=20 + 140.0 * from_behind)
    # Neither a camera's mean nor a side's holds any of this.
    glare = np.where(cameras == from_behind, 1, -1)
    features = np.float32(np.column_stack([glare, random.normal(size=(4000, 7))]))
    assert abs(metadata.centre(features)[:, 0]).max() < 0.02
    assert abs(replace(metadata, off_axis=None).centre(features)[:, 0]).mean() > 0.3
