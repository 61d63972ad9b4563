import numpy as np
import pytest

from samecar.arrays import unit_rows
from samecar.report.cameras import rank_cameras


def test_a_small_noisy_camera_among_forty_comes_first_whatever_the_sizes():
    random = np.random.default_rng(0)
    cameras = np.repeat(range(-1, 40), [30, 9, *random.integers(20, 90, 39)])
    vehicles = random.integers(50, size=len(cameras))
    noise = np.where(cameras == 0, 1.5, 0.4)[:, None] * random.normal(size=(len(cameras), 64))
    embeddings = unit_rows(random.normal(size=(50, 64))[vehicles] + noise)
    ranking = rank_cameras(embeddings, cameras, vehicles, {n: f"c{n}" for n in range(40)})

    assert ranking.weak == ["c0"] == [ranking.cameras[0].name]
    assert len(ranking.cameras) == 40
    literal = np.mean([max(row @ embeddings[cameras > 0].T) for row in embeddings[cameras == 0]])
    assert ranking.cameras[0].similarity == pytest.approx(literal)


def test_shares_are_of_each_rows_own_clusters():
    cameras, clusters = np.array([0, 0, 0, 0, 1, 2]), np.array([0, 1, 2, 3, 0, 4])
    embeddings = np.eye(5, dtype=np.float32)[clusters]
    ranking = rank_cameras(embeddings, cameras, clusters, {0: "big", 1: "small", 2: "apart"})
    assert [camera.name for camera in ranking.cameras] == ["apart", "big", "small"]
    assert ranking.shares.tolist() == [[0, 0, 0], [0, 0, 0.25], [0, 1, 0]]
    assert ranking.unlinked == ["apart"]
