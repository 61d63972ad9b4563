import math

import numpy as np
import pytest

from samecar.viewpoint.angles import (
    NO_ANGLE,
    VIEWS,
    apparent_yaws,
    orientations,
    part_angles,
    views,
)


def angle(points, shape=(100, 100)):
    """The angle of boxes round these pixels: the window, two mirrors and two lights."""
    middles = np.array(points) / shape
    boxes = np.concatenate([middles - 0.02, middles + 0.02], -1)
    return part_angles(boxes[None], np.array([shape]))[0]


@pytest.mark.parametrize(
    ("mirrors", "lights", "degrees"),
    [
        ([(10, 50), (90, 50)], [(20, 80), (80, 80)], 0),
        ([(10, 30), (90, 30)], [(20, 80), (80, 80)], 180),
        ([(30, 50), (90, 50)], [(20, 80), (80, 80)], 45),
        ([(30, 30), (90, 30)], [(20, 80), (80, 80)], 135),
        ([(70, 40), (90, 40)], [(60, 70), (100, 90)], math.degrees(math.atan(4 / 3))),
    ],
)
def test_worked_examples(mirrors, lights, degrees):
    assert angle([(50, 40), *mirrors, *lights]) == pytest.approx(degrees, abs=1e-3)


def test_it_is_the_arccosine_in_the_images_own_pixels():
    random = np.random.default_rng(0)
    for _ in range(50):
        shape = random.integers(40, 400, 2)
        points = random.random((5, 2)) * shape
        a, b = (points[1] + points[2]) / 2 - points[0], (points[3] + points[4]) / 2 - points[0]
        expected = math.degrees(math.acos(a @ b / math.hypot(*a) / math.hypot(*b)))
        assert angle(points, shape) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("missing", range(5))
def test_any_missing_part_leaves_no_angle(missing):
    points = np.array([(50, 40), (10, 50), (90, 50), (20, 80), (80, 80)], float)
    points[missing] = np.nan
    assert angle(points) == NO_ANGLE


def test_an_arm_of_no_length_leaves_no_angle():
    assert angle([(50, 40), (50, 40), (50, 40), (20, 80), (80, 80)]) == NO_ANGLE


def test_orientations_are_equal_bins_and_one_more():
    angles = np.array([0, 9.99, 10, 95, 179.9, 180, NO_ANGLE], np.float32)
    assert orientations(angles, 18).tolist() == [1, 1, 2, 10, 18, 18, 19]
    assert orientations(angles, 1).tolist() == [1, 1, 1, 1, 1, 1, 2]


def test_views_go_round_by_the_left():
    names = [VIEWS[n] for n in views(np.array([359, 8, 12, 90, 175, 200, 330]))]
    assert names == ["front", "front", "left front", "left", "rear", "right rear", "right front"]


def test_looking_along_a_cars_diagonal_is_half_way_to_its_side():
    diagonal = math.degrees(math.atan(1.8 / 4.5))
    yaws = np.array([0, diagonal, 90, 180, 180 + diagonal, 270])
    assert apparent_yaws(yaws) == pytest.approx([0, 45, 90, 180, 225, 270])
