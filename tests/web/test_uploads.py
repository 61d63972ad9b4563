from io import BytesIO

import pytest
from PIL import Image

from samecar.web.uploads import Uploads

NO_CROPS = frozenset()


def add(uploads, colour, size=(10, 10), right_half=None):
    image, file = Image.new("RGB", size, colour), BytesIO()
    image.paste(right_half or colour, (size[0] // 2, 0, *size))
    image.save(file, "PNG")
    return uploads.add([file])[0]


@pytest.mark.parametrize("limit", [{"max_images": 2}, {"max_bytes": 1000}])
def test_the_image_sent_longest_ago_goes_first(limit):
    uploads = Uploads(NO_CROPS, **limit)
    red, green, _, blue = (add(uploads, colour) for colour in ["red", "green", "red", "blue"])
    assert [uploads.get(id) is not None for id in (red, green, blue)] == [True, False, True]


def test_a_large_image_is_held_smaller_and_cut_at_full_size():
    uploads = Uploads(NO_CROPS)
    frame = uploads.get(add(uploads, "red", (4096, 200), right_half="blue"))
    assert frame.image.size == (1024, 50)
    part = uploads.get(uploads.cut(frame, [0.5, 0.25, 0.625, 1])).image
    assert (part.size, part.getcolors()) == ((512, 150), [(512 * 150, (0, 0, 255))])
