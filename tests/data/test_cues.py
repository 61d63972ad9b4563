from dataclasses import replace

import numpy as np
from sklearn.metrics import homogeneity_score

from samecar.data.cues import Cues
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.subset import Subset
from samecar.synthetic import render_town


def test_backgrounds_stand_in_for_unknown_cameras(tmp_path):
    town = render_town(
        tmp_path, style="target", vehicles=40, images_per_vehicle=6, cameras=2, seed=0
    )
    known = decode(read(town), 48, tmp_path / "cache")
    unknown = replace(known, crops=replace(known.crops, camera=None))
    guessed = Cues.of(Subset.whole(unknown)).cameras
    assert homogeneity_score(known.crops.camera, guessed) > 0.7


def test_centring_takes_out_what_each_lane_of_a_camera_adds():
    random = np.random.default_rng(0)
    cameras, from_behind = random.integers(2, size=(2, 4000))
    cues = Cues(None, 0 * cameras, cameras, 20 + 140.0 * from_behind)
    # Neither a camera's mean nor a side's holds any of this.
    glare = np.where(cameras == from_behind, 1, -1)
    features = np.float32(np.column_stack([glare, random.normal(size=(4000, 7))]))
    assert abs(cues.centre(features)[:, 0]).max() < 0.02
    assert abs(replace(cues, turns=None).centre(features)[:, 0]).mean() > 0.3
