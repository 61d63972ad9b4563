import numpy as np
from PIL import Image

from samecar.viewpoint.drawing import draw_parts
from samecar.viewpoint.parts import Box, best_parts


def test_the_surest_boxes_are_kept_and_then_the_largest():
    small, large = (0, 0, 0.25, 0.25), (0, 0, 0.5, 0.5)
    lights = [Box(2, large, 0.2), Box(2, small, 0.9), Box(2, (0.75, 0.75, 1.25, 1), 0.5)]
    parts = best_parts([Box(0, small), Box(0, large), Box(1, small), *lights])
    np.testing.assert_array_equal(parts, [large, small, [np.nan] * 4, small, (0.75, 0.75, 1, 1)])


def test_only_the_parts_that_show_are_drawn_and_on_a_copy():
    picture = Image.new("RGB", (81, 41))
    drawn = draw_parts(picture, best_parts([Box(0, (0.25, 0.25, 1, 0.5))]))
    assert drawn.getbbox() == (20, 10, 81, 21)
    assert picture.getbbox() is None
