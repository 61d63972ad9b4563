import numpy as np
import pytest

import samecar
from samecar.methods.cap import CAP
from tests.quick import quick, rounds_of


@pytest.mark.parametrize(("method", "preset"), [("cap", "cpu"), ("ca-jaccard", "fitted")])
def test_a_baseline_adapts(method, preset, target_town, tmp_path):
    samecar.adapt(target_town, tmp_path, settings=quick(method), preset=preset)
    first, second = rounds_of(tmp_path)
    assert second["cluster_loss"] > 0
    # CAP's loss across cameras waits for a tenth of the run.
    assert (first["cluster_loss"] == 0) == (method == "cap")


def test_each_group_of_caps_batch_is_one_cluster_on_one_camera(make_job):
    job, random = make_job("cap"), np.random.default_rng(0)
    method = CAP(job, job.target, job.settings.training)
    method.start_round(0, random)
    rows = method.sampler.draw(12, 4, random).reshape(12, 4)
    assert not np.ptp(method.labels[rows], axis=1).any()
    assert not np.ptp(job.target.cameras[rows], axis=1).any()
