import numpy as np
import pytest

from samecar.association import keep_ids, legs
from samecar.association.journeys import estimate_accuracy


def test_legs_follow_time_and_not_rows():
    first, second = legs(np.array([7, 3, 7, 7]), np.array([20.0, 0, 30, 10]))
    assert list(zip(first, second, strict=True)) == [(3, 0), (0, 2)]


def test_an_id_stays_with_most_of_its_tracks():
    old = np.array([5, 5, 5, 6, 6, 8, -1, -1])
    vehicle = np.array([0, 1, 1, 2, 2, 2, 1, 3])
    assert keep_ids(old, vehicle, 10).tolist() == [10, 5, 5, 6, 6, 6, 5, 11]


def test_accuracy_is_judged_by_the_samples():
    vehicle, samples = np.array([0, 0, 1, 1]), np.array([[0, 0, 0, 0], [0, 0, 1, 2]])
    assert estimate_accuracy(vehicle, samples, np.arange(4.0)) == pytest.approx((75, 75))
