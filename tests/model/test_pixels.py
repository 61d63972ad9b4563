import tracemalloc

import numpy as np
import pytest
from PIL import Image

import samecar
from samecar.errors import InputError
from tests.miniatures import picture

FRAME = np.asarray(picture(0, (12, 9)).resize((200, 120)))


@pytest.fixture(scope="module")
def model(small_model):
    return samecar.load(small_model)


def test_an_image_in_any_form_or_order_of_colours_gives_one_vector(model, tmp_path):
    Image.fromarray(FRAME).save(file := tmp_path / "a.png")
    opencv, opaque = FRAME[..., ::-1], np.full_like(FRAME[..., :1], 255)
    expected = model.embed(FRAME)
    assert (model.embed(opencv) @ expected.T).item() < 0.99
    for same in (opencv, np.dstack([opencv, opaque]), file, Image.open(file), iter([opencv])):
        np.testing.assert_array_equal(model.embed(same, bgr=True), expected)
    np.testing.assert_allclose(model.embed(FRAME[:, ::-1]), expected, atol=0.01)


def test_boxes_are_rounded_and_clipped(model, tmp_path):
    boxes = [[10.2, 19.8, 90, 70.4], [-5, 60, 230, 140]]
    expected = model.embed([FRAME[20:70, 10:90], FRAME[60:]])
    Image.fromarray(FRAME).save(file := tmp_path / "a.png")
    np.testing.assert_array_equal(model.embed(FRAME[..., ::-1], boxes=boxes, bgr=True), expected)
    np.testing.assert_array_equal(model.embed(file, boxes=np.float32(boxes)), expected)
    np.testing.assert_array_equal(model.embed(FRAME, boxes=boxes[0]), expected[:1])
    for none in ([], np.empty((0, 4))):
        assert model.embed(FRAME, boxes=none).shape == (0, model.dimension)


@pytest.mark.parametrize(
    ("frames", "boxes", "cause"),
    [
        (FRAME, [[90, 20, 30, 40]], "holds nothing of a 200 x 120 frame"),
        (FRAME, [[300, 20, 330, 40]], "holds nothing"),
        (FRAME, [[0.1, 0.2, 0.9, 1.0]], "fractions"),
        (FRAME, [[1, 2, 30, 40, 0.9, 2]], r"shape \(1, 6\)"),
        (FRAME, [[1, 2, np.nan, 40]], "NaN"),
        (FRAME, [[1, 2, 30, 40], [1]], "left, top, right, bottom"),
        ([FRAME, FRAME], [[1, 2, 30, 40]], "one frame"),
    ],
)
def test_boxes_that_cannot_be_meant_are_refused(model, frames, boxes, cause):
    with pytest.raises(InputError, match=cause):
        model.embed(frames, boxes=boxes)


def test_a_generator_may_reuse_its_frame(model):
    def frames(buffer):
        for image in (FRAME, 255 - FRAME):
            buffer[:] = image
            yield buffer

    expected = model.embed([FRAME, 255 - FRAME])
    np.testing.assert_array_equal(model.embed(frames(FRAME.copy())), expected)


def test_large_frames_do_not_pile_up(model):
    model.warm_up()
    tracemalloc.start()
    model.embed(np.full((1000, 2000, 3), level, np.uint8) for level in range(16))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 6e6
