from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Crop, Gallery, UnknownCropError
from tests.gallery.support import NOON, Blocks, in_process, index, photo, save


def test_a_crop_keeps_its_facts(gallery, tmp_path):
    path = save(tmp_path / "a.png", photo(1))
    [id] = gallery.add(path, camera="007", time=datetime.fromtimestamp(NOON, UTC), track=7)
    assert gallery.crop(id) == Crop(id, str(path), "007", None, "7", NOON)
    assert gallery.crop(id).as_json()["time"] == "2025-06-15T15:06:40Z"
    with pytest.raises(UnknownCropError, match="no crop 'other'"):
        gallery.crop("other")


def test_adding_the_same_images_again_changes_nothing(gallery, tmp_path):
    path = save(tmp_path / "a.png", photo(1))
    ids = gallery.add([path, photo(2), photo(2)], camera="entry", time=NOON)
    before = {file: file.read_bytes() for file in gallery.folder.rglob("*") if file.is_file()}

    again = gallery.add([photo(1), Image.fromarray(photo(2)), photo(2)], time=NOON + 1)

    assert again == ids
    assert len(gallery) == 2
    assert {f: f.read_bytes() for f in gallery.folder.rglob("*") if f.is_file()} == before


def test_a_second_folder_with_the_same_file_names_is_added_too(gallery, tmp_path):
    for number, day in enumerate(["monday", "tuesday"]):
        save(tmp_path / day / "c001/1.png", photo(number))
        assert gallery.add_crops(read(tmp_path / day)) == (1, 0)
    assert gallery.add_crops(read(tmp_path / "monday")) == (0, 1)
    assert gallery.search(photo(1))[0].path == str(tmp_path / "tuesday/c001/1.png")
    assert gallery.cameras() == {"c001": 2}


def test_a_thumbnail_is_small_and_has_no_metadata(gallery, tmp_path):
    Image.new("RGB", (1024, 512), "red").save(tmp_path / "a.jpg", comment=b"plate AB-123")
    [id] = gallery.add(tmp_path / "a.jpg")
    thumbnail = Image.open(BytesIO(gallery.thumbnail(id)))
    assert thumbnail.size == (256, 128)
    assert np.allclose(thumbnail.getpixel((9, 9)), (255, 0, 0), atol=3)
    assert b"AB-123" not in gallery.thumbnail(id)


def test_an_unreadable_image_is_named_and_nothing_is_added(gallery, tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: missing"):
        gallery.add([photo(1), tmp_path / "gone.jpg"])
    assert len(gallery) == 0


def test_recent_crops_come_by_page_and_camera(gallery):
    ids = [gallery.add(photo(n), camera="ab"[n % 2], time=NOON + n)[0] for n in range(5)]
    [untimed] = gallery.add(photo(9))
    pages = [[crop.id for crop in gallery.recent(page, 4)] for page in range(3)]
    assert pages == [ids[:0:-1], [ids[0], untimed], []]
    assert [crop.id for crop in gallery.recent(camera="b")] == [ids[3], ids[1]]


def test_threads_add_and_search_at_once(gallery):
    def work(vehicle):
        [id] = gallery.add(photo(vehicle % 12))
        return gallery.search(photo(vehicle % 12), top=1)[0].id == id

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(24)))
    assert len(gallery) == 12


def test_a_reader_sees_what_two_other_processes_add(gallery, tmp_path):
    for number in range(20):
        save(tmp_path / f"crops/{number}.png", photo(number))
    writers = [in_process(index, gallery.folder, tmp_path / "crops") for _ in range(2)]
    seen = [0]
    while any(writer.is_alive() for writer in writers):
        seen.append(len(gallery.search(photo(0), top=50)))
        writers[0].join(0.05)

    assert [writer.exitcode for writer in writers] == [0, 0]
    assert seen == sorted(seen)
    assert len(gallery.search(photo(0), top=50)) == len(gallery) == 20


def test_a_model_that_changes_during_an_add_is_not_mixed_in(tmp_path):
    class Overtaken(Blocks):
        def embed(self, images):
            Gallery(tmp_path).reembed(Blocks(8))
            gallery.store.current()[1]._model = Blocks(8)  # Stands for loading the gallery's copy.
            return super().embed(images)

    gallery = Gallery(tmp_path, Overtaken())
    gallery.add(photo(1))
    assert Gallery(tmp_path, Blocks(8)).search(photo(1))[0].similarity == pytest.approx(1)
