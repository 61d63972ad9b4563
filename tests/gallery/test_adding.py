import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from samecar.data.crops import Crops, texts
from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Crop, Gallery, UnknownCropError, adding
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

    again = gallery.add([photo(1), Image.fromarray(photo(2)), photo(2)], time=NOON)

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
            gallery.store.embeddings._model = Blocks(8)  # Stands for loading the gallery's copy.
            return super().embed(images)

    gallery = Gallery(tmp_path, Overtaken())
    gallery.add(photo(1))
    assert Gallery(tmp_path, Blocks(8)).search(photo(1))[0].similarity == pytest.approx(1)


def index_table(gallery, folder, *rows, header="path,camera,track,time"):
    (folder / "crops.csv").write_text("\n".join([header, *rows]))
    return gallery.add_crops(read(folder / "crops.csv"))


def test_the_same_pixels_at_another_camera_or_time_are_another_sighting(gallery):
    places = [("north", NOON), ("south", NOON), ("north", NOON + 60)]
    ids = [gallery.add(photo(1), camera=camera, time=time)[0] for camera, time in places * 2]
    assert ids == [ids[0], f"{ids[0]}-2", f"{ids[0]}-3"] * 2
    assert [(crop.camera, crop.time) for crop in map(gallery.crop, ids[:3])] == places
    gallery.remove(ids[0])
    assert {hit.id for hit in gallery.search(photo(1, 1))} == set(ids[1:3])
    assert gallery.thumbnail(ids[1])


def test_a_file_that_a_table_lists_twice_is_two_sightings(gallery, tmp_path):
    save(tmp_path / "a.png", photo(1))
    crops = Crops(tmp_path, texts(["a.png"] * 2), camera=texts(["north", "south"]))
    assert [gallery.add_crops(crops) for _ in range(2)] == [(2, 0), (0, 2)]
    assert gallery.cameras() == {"north": 1, "south": 1}


@pytest.mark.parametrize("is_large", [False, True])
def test_indexing_again_corrects_facts(gallery, tmp_path, capsys, request, is_large):
    if is_large:
        request.getfixturevalue("with_lancedb")
    for n in range(4):
        save(tmp_path / f"old/{n}.png", photo(n))
    index_table(gallery, tmp_path, *(f"old/{n}.png,nroth,{n // 2},{NOON + n}" for n in range(4)))
    ids = [gallery.id_of(photo(n)) for n in range(4)]
    gallery.judge(ids[0], ids[2], False)

    rows = [f"old/{n}.png,north,{n // 2},{NOON + 3600 + n}" for n in range(3)]
    assert index_table(gallery, tmp_path, *rows) == (0, 3)

    assert "facts of 3 crops" in capsys.readouterr().err
    assert gallery.cameras() == {"north": 3, "nroth": 1}
    assert (gallery.track(ids[0]).start, gallery.track(ids[0]).end) == (NOON + 3600, NOON + 3601)
    assert [hit.id for hit in gallery.search(photo(0), in_cameras="nroth")] == [ids[3]]
    assert len(gallery.search(photo(9), after=NOON + 3600)) == 2
    assert gallery.verdicts(ids[1]) == {ids[2]: False}

    (tmp_path / "old").rename(tmp_path / "new")
    assert index_table(gallery, tmp_path, *(row.replace("old", "new") for row in rows)) == (0, 3)
    assert gallery.crop(ids[0]).path == str(tmp_path / "new/0.png")


def test_renaming_a_cameras_folder_corrects_its_crops(gallery, tmp_path):
    save(tmp_path / "crops/c001/1.png", photo(1))
    gallery.add_crops(read(tmp_path / "crops"))
    (tmp_path / "crops/c001").rename(tmp_path / "crops/c002")
    assert gallery.add_crops(read(tmp_path / "crops")) == (0, 1)
    assert gallery.cameras() == {"c002": 1}


def test_class_colour_direction_and_other_columns_stay_with_the_crop(gallery, tmp_path, capsys):
    gallery.add(save(tmp_path / "a.png", photo(1)))
    header = "path,class,colour,direction,Lane,note"
    index_table(gallery, tmp_path, "a.png,bus,red,90,007,", header=header)
    [hit] = gallery.search(photo(1))
    assert (hit.vehicle_class, hit.colour, hit.direction) == ("bus", "red", 90)
    assert hit.as_json()["extra"] == {"Lane": "007"}
    assert "Corrected" not in capsys.readouterr().err


def test_names_that_look_the_same_are_one_camera(gallery):
    for n, name in enumerate(["Süd", "Su\u0308d\u200b", " Süd\u00a0"]):
        gallery.add(photo(n), camera=name)
    assert gallery.cameras() == {"Süd": 3}
    assert len(gallery.search(photo(0), in_cameras="Su\u0308d")) == 3


def test_bgr_arrays_and_boxes_give_the_same_crop_everywhere(gallery):
    rgb, other = photo(1), gallery.add(photo(2))[0]
    bgr, frame = rgb[..., ::-1], np.pad(rgb[..., ::-1], [(5, 0), (9, 0), (0, 0)])
    [id] = gallery.add(frame, boxes=[9, 5, 41, 37], bgr=True)
    assert id == gallery.id_of(rgb) == gallery.id_of(bgr, bgr=True)
    assert gallery.identify(bgr, bgr=True).ids == [id]
    assert gallery.search(bgr, bgr=True)[0].is_query
    assert gallery.search_stored([], images=bgr, bgr=True)[0].is_query
    assert gallery.judge_image(bgr, other, False, bgr=True) == id


def test_large_images_are_not_all_held_at_once(gallery, monkeypatch):
    monkeypatch.setattr(adding, "_PIXELS_A_BATCH", 2 * 32 * 32)
    incoming, alive, counts = adding.incoming, [], []

    def watched(image, *more):
        alive.append(weakref.ref(image))
        counts.append(sum(each() is not None for each in alive))
        return incoming(image, *more)

    monkeypatch.setattr("samecar.gallery.identifying.incoming", watched)
    assert len(gallery.add((photo(1, n) for n in range(30)), track=1)) == 30
    assert max(counts) <= 6


def test_a_wrong_number_of_times_or_a_misspelt_fact_is_refused(gallery):
    for times in ([NOON], [NOON] * 3):
        with pytest.raises(InputError, match="one for each"):
            gallery.add([photo(1), photo(2)], time=times)
    with pytest.raises(TypeError, match="camra"):
        gallery.add(photo(1), camra="a")
    assert len(gallery) == 0
