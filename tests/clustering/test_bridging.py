import numpy as np

from samecar.arrays import unit_rows
from samecar.clustering.bridging import bridge


def scene(vehicles, seed=0):
    """Three images of each vehicle's front and three of its rear, each side a cluster."""
    random = np.random.default_rng(seed)
    labels = np.arange(6 * vehicles) // 3
    looks = random.normal(size=(vehicles, 32))[labels // 2]
    noisy = unit_rows(np.float32(looks + 0.3 * random.normal(size=looks.shape)))
    return noisy, labels, labels % 2 == 1


def test_each_front_is_joined_to_its_own_rear():
    features, labels, from_behind = scene(20)
    assert (bridge(features, labels, from_behind) == labels // 2).all()


def test_a_front_with_no_rear_stays_alone_and_so_do_unclustered_images():
    features, labels, from_behind = scene(20)
    labels[-3:] = -1
    expected = np.where(labels < 0, -1, labels // 2)
    assert (bridge(features, labels, from_behind) == expected).all()


def test_a_cluster_with_both_sides_takes_no_third():
    features, labels, from_behind = scene(20)
    from_behind[0] = True
    bridged = bridge(features, labels, from_behind)
    assert bridged[0] != bridged[3]
    assert bridged.max() == 20


def test_video_from_one_side_is_left_as_it_is_despite_a_few_wrong_yaws():
    features, labels, _ = scene(50)
    assert (bridge(features, labels, labels > 7) == labels).all()


def test_numbers_that_no_image_has_are_not_clusters():
    features, labels, from_behind = scene(20)
    assert (bridge(features, 3 * labels, from_behind) == labels // 2).all()
