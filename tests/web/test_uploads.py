from io import BytesIO

import pytest
from PIL import Image

from samecar.web.uploads import Uploads


def add(uploads, colour, size=(10, 10)):
    file = BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return uploads.add(file, "a.png")


@pytest.mark.parametrize("limit", [{"most_images": 2}, {"most_pixels": 250}])
def test_the_image_sent_longest_ago_goes_first(limit):
    uploads = Uploads(**limit)
    red, green, _, blue = (add(uploads, colour) for colour in ["red", "green", "red", "blue"])
    assert [uploads.get(id) is not None for id in (red, green, blue)] == [True, False, True]


def test_a_large_image_is_held_smaller():
    uploads = Uploads()
    assert uploads.get(add(uploads, "red", (4096, 200))).size == (1024, 50)
