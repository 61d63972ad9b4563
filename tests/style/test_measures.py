import numpy as np
import pytest

from samecar.style.measures import collapse, keeps_colour, kernel_distance

IMAGES = np.random.default_rng(0).integers(0, 256, (20, 16, 16, 3), np.uint8)


def painted(*colours):
    return np.broadcast_to(np.uint8(colours)[:, None, None], (len(colours), 8, 8, 3))


def test_a_change_of_light_keeps_the_colour_and_new_paint_does_not():
    before = painted((180, 30, 30), (180, 30, 30), (120, 120, 120), (240, 240, 240))
    after = painted((165, 28, 28), (30, 30, 180), (120, 120, 160), (60, 60, 60))
    assert keeps_colour(before, after).tolist() == [True, False, False, False]


def test_collapse_is_told_from_a_change_of_style():
    assert collapse(IMAGES, IMAGES // 2 + 40) is None
    assert "same picture" in collapse(IMAGES, IMAGES[[0] * 20])
    assert "no longer look like" in collapse(IMAGES, 255 - IMAGES)


def test_the_kernel_distance_equals_its_definition():
    first, second = np.random.default_rng(0).normal([[[0]], [[1]]], size=(2, 6, 4))

    def kernel(x, y):
        return (x @ y / 4 + 1) ** 3

    within = sum(
        kernel(each[i], each[j]) for each in (first, second) for i, j in np.ndindex(6, 6) if i != j
    )
    across = sum(kernel(x, y) for x in first for y in second)
    assert kernel_distance(first, second) == pytest.approx(within / 30 - 2 * across / 36)
