import sys

import pytest

from samecar.data.read import read
from samecar.errors import InputError
from tests.miniatures import save_pictures


def column(values):
    return None if values is None else list(values)


def test_images_of_any_suffix_are_found_and_clutter_is_not(tmp_path):
    images = ["<b>x.jpg", "=1+1.bmp", "A.JPG", "b.jpeg", "c.png", "it's.webp"]
    root = save_pictures(tmp_path / "0042_c007 café [1]", *images)
    save_pictures(root, "._A.JPG", "__MACOSX/A.JPG", ".thumbnails/a.jpg", "@eaDir/a.jpg")
    for name in ("Thumbs.db", ".DS_Store", "notes.txt", "phone.HEIC"):
        (root / name).write_text("x")
    crops = read(root)
    assert list(crops.paths) == images
    assert (crops.vehicle, crops.camera, crops.track, crops.split) == (None,) * 4
    assert [skipped.path for skipped in crops.skipped] == ["phone.HEIC"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_no_page_or_table_could_hold_is_skipped(tmp_path):
    crops = read(save_pictures(tmp_path, "a.jpg", "caf\udce9.jpg"))
    assert crops.skipped == (("caf?.jpg", "with a name that is not UTF-8"),)


def test_links_are_followed_but_not_round_in_circles(tmp_path):
    save_pictures(tmp_path, "elsewhere/a.jpg", "crops/b.jpg")
    root = tmp_path / "crops"
    for name, target in {"in": "elsewhere", "c.jpg": "elsewhere/a.jpg", "up": "crops"}.items():
        (root / name).symlink_to(tmp_path / target)
    (root / "loop").symlink_to("loop")
    assert list(read(root).paths) == ["b.jpg", "c.jpg", "in/a.jpg"]


@pytest.mark.parametrize(
    ("folders", "cameras"),
    [
        (["c001", "c012"], ["c001", "c012"]),
        (["Camera 2/monday", "cam_3", "north-cam"], ["Camera 2", "cam_3", "north-cam"]),
        (["7/cam1", "8/cam1"], ["cam1", "cam1"]),
        (["0001", "0002"], None),
        (["track_1", "track_2"], None),
        (["c3", "camry_1"], None),
    ],
)
def test_subfolders_are_cameras_only_where_their_names_say_so(tmp_path, folders, cameras):
    crops = read(save_pictures(tmp_path, *(f"{folder}/x.jpg" for folder in folders)))
    assert (column(crops.camera), crops.vehicle, crops.track) == (cameras, None, None)


@pytest.mark.parametrize(
    "folders", [["007", "7"], ["all/007/c1", "all/7/c2"], ["test/c1/007", "train/c1/7"]]
)
def test_subfolders_are_vehicles_where_labels_are_needed(tmp_path, folders):
    save_pictures(tmp_path, "z.jpg", *(f"{folder}/x.jpg" for folder in folders))
    crops = read(tmp_path, need_labels=True)
    assert list(crops.vehicle) == ["007", "7"]
    assert crops.skipped == (("z.jpg", "with no vehicle label"),)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.jpg", "b.jpg"], "needs labels"),
        (["c1/a.jpg", "c2/b.jpg"], "needs labels"),
        (["north/1/a.jpg", "south/2/b.jpg"], "which folder is the vehicle"),
    ],
)
def test_labels_are_never_guessed(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        read(save_pictures(tmp_path, *names), need_labels=True)


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["Test", "Train", "validation"], ["test", "train", "val"]),
        (["set/gallery", "set/probe"], ["gallery", "query"]),
        (["bus", "car", "train"], None),
        (["test", "unlabelled"], None),
    ],
)
def test_split_folders(tmp_path, folders, splits):
    crops = read(save_pictures(tmp_path, *(f"{folder}/x.jpg" for folder in folders)))
    assert column(crops.split) == splits


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("0042_c007_00012345_0.jpg", ["0042", "c007"]),
        ("00042_c012_31.jpg", ["00042", "c012"]),
        ("0042_c3s1_000451_03.jpg", ["0042", "c3"]),
        ("0042_c3_f0046182.jpg", ["0042", "c3"]),
        ("car_0001_cam1.jpg", None),
        ("0001_cam1_0.jpg", None),
        ("20250314_c001_0001.jpg", None),
        ("0001_c1_0001.jpg", None),
        ("0001_c3fa90.jpg", None),
    ],
)
def test_only_a_benchmarks_kind_of_name_gives_labels(tmp_path, name, labels):
    crops = read(save_pictures(tmp_path, name))
    assert (None if crops.vehicle is None else [*crops.vehicle, *crops.camera]) == labels


def test_a_converted_set_with_queries_may_have_looser_names(tmp_path):
    names = ["gallery/-1_c1_0.jpg", "gallery/12_c2_0.jpg", "query/12_c1_0.jpg"]
    crops = read(save_pictures(tmp_path, *names))
    assert (crops.layout, list(crops.vehicle)) == ("market", ["12", "12"])


def test_a_folder_with_no_images_says_what_it_has(tmp_path):
    (tmp_path / "gate.mp4").touch()
    with pytest.raises(InputError, match=r"found no images.*samecar crops.*gate\.mp4"):
        read(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        read(tmp_path / "typo")


def test_a_contact_sheet_written_among_the_crops_is_no_crop(tmp_path):
    save_pictures(tmp_path, "a-sheet.jpg", "views-sheet.jpg")
    (tmp_path / "views.csv").touch()
    assert list(read(tmp_path).paths) == ["a-sheet.jpg"]
