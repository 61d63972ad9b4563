import time
import weakref
from io import BytesIO
from types import SimpleNamespace

import pytest
from PIL import Image

from samecar.web.inputs import Verdict
from samecar.web.uploads import Uploads

NO_CROPS = SimpleNamespace(missing=list)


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


@pytest.mark.parametrize("removed", ["by ID", "by age", "with its hit"])
@pytest.mark.parametrize("size", [(32, 32), (2048, 32)])
def test_a_judged_upload_that_is_removed_is_not_served(app, client, scene, removed, size):
    service, hit = app.state.service, scene.ids[1, "north"]
    judged, other = add(service.uploads, "red", size), add(service.uploads, "blue")
    service.judge(Verdict(query=judged, crop=hit, same=False))
    conditions = {
        "by ID": {"ids": judged},
        "by age": {"before": time.time() + 1},
        "with its hit": {"ids": hit},
    }
    scene.reopened().remove(**conditions[removed])
    assert [client.get(f"/images/{id}").status_code for id in (judged, other)] == [404, 200]


def test_a_removed_upload_and_its_frame_leave_memory_unasked(app, scene, monkeypatch):
    monkeypatch.setattr("samecar.web.uploads._POLL_SECONDS", 0.05)
    uploads = app.state.service.uploads
    frame = add(uploads, "red", (800, 400))
    part = uploads.cut(uploads.get(frame), [0, 0, 0.1, 0.1])
    app.state.service.judge(Verdict(query=part, crop=scene.ids[1, "north"], same=False))
    images = [weakref.ref(uploads.get(id).image) for id in (frame, part)]
    scene.reopened().remove(part)
    deadline = time.monotonic() + 30
    while any(image() for image in images) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert [image() for image in images] == [None, None]
