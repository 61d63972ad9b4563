import numpy as np

from samecar.arrays import unit_rows
from samecar.clustering.metadata import Metadata
from samecar.evaluation.hold_out import HoldOut, camera_links

VEHICLES, CAMERAS = np.divmod(np.arange(1200), 4)
HOLD_OUT = HoldOut.choose(VEHICLES, Metadata(CAMERAS, CAMERAS // 2, None), share=0.1)


def model(noise, seed=0):
    random = np.random.default_rng(seed)
    looks = random.normal(size=(300, 32))[VEHICLES]
    return unit_rows(np.float32(looks + noise * random.normal(size=looks.shape)))


def test_whole_vehicles_are_held_out_up_to_the_share():
    assert HOLD_OUT.mask.sum() == 120
    assert not set(VEHICLES[HOLD_OUT.mask]) & set(VEHICLES[~HOLD_OUT.mask])


def test_the_verdict_follows_the_truth():
    assert HOLD_OUT.compare(model(1.2), model(0.8)).verdict == "better"
    assert HOLD_OUT.compare(model(0.8), model(1.2)).verdict == "no better"


def test_chance_is_seldom_called_better():
    verdicts = [HOLD_OUT.compare(model(1, seed), model(1, 99 - seed)).verdict for seed in range(40)]
    assert verdicts.count("better") <= 3


def test_learning_the_training_clusters_by_heart_gains_nothing():
    by_heart = np.where(HOLD_OUT.mask[:, None], model(1.2), model(0))
    assert HOLD_OUT.compare(model(1.2), by_heart).verdict == "no better"


def test_with_no_vehicle_on_two_cameras_it_cannot_tell():
    hold_out = HoldOut.choose(VEHICLES, Metadata(VEHICLES % 2, CAMERAS, None), share=0.1)
    assert not hold_out.mask.any()
    assert hold_out.compare(model(1.2), model(0)).verdict == "cannot tell"


def test_links_count_clusters_and_not_images():
    links = camera_links(np.array([0, 0, 0, 1, 1, -1, -1]), np.array([0, 0, 1, 0, 1, 1, 2]))
    assert links.tolist() == [[2, 2, 0], [2, 2, 0], [0, 0, 0]]


def test_parting_two_vehicles_of_one_cluster_costs_nothing_if_a_second_clustering_parts_them():
    metadata = Metadata(CAMERAS, CAMERAS // 2, None)
    merged = HoldOut.choose(VEHICLES // 2, metadata, share=0.2)
    assert merged.average_precisions(model(0)).mean() < 80
    assert merged.confirmed_by(VEHICLES).average_precisions(model(0)).mean() == 100


def test_a_second_clustering_that_leaves_too_few_groups_is_set_aside():
    assert HOLD_OUT.confirmed_by(np.full(1200, -1)) is HOLD_OUT
