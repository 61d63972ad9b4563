from dataclasses import replace

from sklearn.metrics import homogeneity_score

from samecar.data.decoding import decode
from samecar.data.descriptors import describe
from samecar.data.read import read
from samecar.synthetic import render_town


def test_backgrounds_stand_in_for_unknown_cameras(tmp_path):
    town = render_town(
        tmp_path, style="target", vehicles=40, images_per_vehicle=6, cameras=2, seed=0
    )
    known = decode(read(town), 48, tmp_path / "cache")
    unknown = replace(known, crops=replace(known.crops, camera=None))
    guessed = describe(unknown).cameras
    assert homogeneity_score(known.crops.camera, guessed) > 0.7
