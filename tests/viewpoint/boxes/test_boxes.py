import json
from pathlib import Path

import numpy as np
import pytest

from samecar.data.crops import Crops, Skipped, texts
from samecar.errors import InputError
from samecar.viewpoint.boxes import read_boxes
from samecar.viewpoint.parts import no_parts

CROPS = Crops(
    Path("/data/crops"),
    texts(["c1/a b.jpg", "c2/a b.jpg", "c2/é.1.png"]),
    skipped=(Skipped("c2/broken.jpg", "empty"),),
)
YOLO = "0 0.5 0.3 0.6 0.2\n2 0.25 0.75 0.1 0.1\n"
EXPECTED = no_parts(3)
EXPECTED[1, [0, 3]] = (0.2, 0.2, 0.8, 0.4), (0.2, 0.7, 0.3, 0.8)


def coco(name="c2/a b.jpg", classes=("window", "light"), box=(40, 20, 120, 20), image=7):
    fields = {
        "images": [{"id": 7, "file_name": name, "width": 200, "height": 100}],
        "categories": [{"id": n, "name": c} for n, c in enumerate(["unused", *classes])],
        "annotations": [
            {"image_id": image, "category_id": 1, "bbox": box},
            {"image_id": 7, "category_id": 2, "bbox": [40, 70, 20, 10], "score": 0.5},
        ],
    }
    return {"boxes.json": json.dumps(fields)}


@pytest.fixture
def read(tmp_path):
    def write_and_read(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_boxes(tmp_path / next(iter(files)).split("/")[0], CROPS, **options)

    return write_and_read


@pytest.mark.parametrize(
    "files",
    [
        coco(),
        coco("crops/c2/a b.jpg"),
        coco("D:\\elsewhere\\c2\\a b.jpg"),
        coco(classes=("Front_Glass", "left head-lamp")),
        {"boxes.json": "\ufeff" + coco()["boxes.json"]},
        {"labels/c2/a b.txt": YOLO, "labels/c2/e\u0301.1.txt": "", "labels/c2/broken.txt": YOLO},
        {"out/labels/c2/a b.txt": "\ufeff" + YOLO.replace("\n", " 0.9\r\n\r\n")},
        {"labels/c2/a b.txt": YOLO, "labels/c2/._a b.txt": b"\xff", "labels/README.x.txt": "Hi"},
        {"labels/c2/a b.txt": "1" + YOLO[1:], "labels/classes.txt": "car\nwindow\nlight\n"},
        {"labels/c2/a b.txt": "1" + YOLO[1:], "data.yaml": "names: [mirror, window, light]"},
        {"labels/c2/a b.txt": "9" + YOLO[1:], "data.yaml": "names:\n  9: window\n  2: light"},
        {"set/labels/c2/a b.txt": "1" + YOLO[1:], "set/labels/c2/classes.txt": "x\nwindow\nlight"},
        {"all.txt": "c2/a b.jpg 0 0.5 0.3 0.6 0.2\nc2/a b.jpg 2 0.25 0.75 0.1 0.1 0.8\n"},
    ],
)
def test_every_way_to_write_the_same_boxes(read, files):
    np.testing.assert_allclose(read(files), EXPECTED, atol=1e-6)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (coco(classes=("wheel", "side window")), "unknown classes: 'wheel', 'side window'"),
        (coco("c3/a b.jpg"), "not in .*crops: c3/a b.jpg"),
        (coco("c1/é.1.png"), "not in .*crops: c1/é.1.png"),
        (coco("a b.jpg"), "could be c1/a b.jpg, c2/a b.jpg"),
        (coco(image=8), "image ids that it does not list: 8"),
        (coco(box=(900, 20, 50, 50)), "lies outside c2/a b.jpg"),
        (coco(box=(9, 9, -1, 5)), "annotations.0.bbox.2"),
        ({"boxes.json": "[]"}, "names no images or classes"),
        ({"boxes.json": "{"}, "not JSON"),
        ({"boxes.json": b"\xff\xfe{"}, "cut off or damaged"),
        ({"labels/c2/a b.txt": "5" + YOLO[1:]}, "unknown classes: '5'"),
        ({"labels/c2/a b.txt": YOLO, "labels/test.txt": YOLO}, "crops: test.txt"),
        ({"labels/c2/a b.txt": YOLO, "labels/x/c2/a b.txt": YOLO}, "both name the image"),
        ({"labels/c2/a b.txt": YOLO + "1 40 20 12 20"}, "line 3 is not a YOLO box"),
        ({"labels/c2/a b.txt": "1 nan 0.2 0.1 0.1"}, "line 1 is not a YOLO box"),
        ({"labels/c2/a b.txt": YOLO, "data.yaml": "nc: 3"}, "needs `names`"),
        ({"labels/c2/a b.txt": ""}, "holds no boxes"),
        ({"all.txt": YOLO}, "the image's path"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)


def test_a_file_may_cover_more_than_the_images_in_use_but_not_only_others(read):
    files = {"labels/c2/a b.txt": YOLO, "labels/held-out.txt": YOLO}
    np.testing.assert_allclose(read(files, allow_others=True), EXPECTED, atol=1e-6)
    with pytest.raises(InputError, match="held-out"):
        read(coco("held-out.jpg"), allow_others=True)
