import re
import shutil

import numpy as np
import pytest

from samecar.data.read import read
from samecar.data.splits import choose, for_learning, for_scoring, split_sizes
from samecar.data.times import format_time
from samecar.errors import InputError
from tests import miniatures

BUILDERS = {
    "veri": miniatures.veri,
    "vehicleid": miniatures.vehicleid,
    "veri-wild": miniatures.veri_wild,
    "vric": miniatures.vric,
    "market": miniatures.market,
}


def table(crops):
    return sorted(zip(crops.paths, crops.vehicle, crops.camera, crops.split, strict=True))


@pytest.mark.parametrize("wrapper", ["", "Downloads 2/données"])
@pytest.mark.parametrize("layout", BUILDERS)
def test_each_benchmark_keeps_its_test_vehicles_from_learning(tmp_path, layout, wrapper):
    BUILDERS[layout](tmp_path / wrapper)
    crops = read(tmp_path)
    train, test = for_learning(crops), for_scoring(crops).crops

    assert crops.layout == layout
    assert len(set(crops.paths)) == len(crops)
    assert all(file.is_file() for file in crops.files)
    assert (len(train), {int(name) for name in train.vehicle}) == (18, {1, 2, 3})
    assert not set(train.vehicle) & set(test.vehicle)
    if layout != "vehicleid":
        assert {int(name.lstrip("c")) for name in train.camera} == {1, 2, 12}
        assert set(train.camera) == set(test.camera)


def test_veri_has_its_own_names_and_tracks(tmp_path):
    miniatures.save_pictures(miniatures.veri(tmp_path), "YongtaiPoint_Google.jpg")
    crops = read(tmp_path)
    assert table(crops)[-1] == ("image_train/0003_c012_00000017_0.jpg", "0003", "c012", "train")
    assert split_sizes(crops) == {"train": 18, "query": 3, "gallery": 18}
    assert crops.skipped == (("YongtaiPoint_Google.jpg", "in no list"),)
    gallery = choose(crops, "gallery")
    assert gallery.track_codes().tolist() == np.repeat(range(9), 2).tolist()


def test_veris_own_indices_are_what_vehicle_and_camera_give(tmp_path):
    test = for_scoring(read(miniatures.veri(tmp_path)))
    queries, gallery = test.crops.take(test.is_query), test.crops.take(~test.is_query)
    same_vehicle = queries.vehicle[:, None] == gallery.vehicle
    same_camera = queries.camera[:, None] == gallery.camera
    for name, mask in {"jk": same_vehicle & same_camera, "gt": same_vehicle & ~same_camera}.items():
        lines = (tmp_path / f"{name}_index.txt").read_text().splitlines()
        assert lines == [" ".join(map(str, np.flatnonzero(row) + 1)) for row in mask]


def test_cityflow_has_its_labels_in_the_xml_alone(tmp_path):
    miniatures.save_pictures(tmp_path, "image_train/000001.jpg", "image_test/000001.jpg")
    header = '<?xml version="1.0" encoding="gb2312"?><Items>'
    item = '<Item imageName="000001.jpg" cameraID="c036" {}/></Items>'
    (tmp_path / "train_label.xml").write_text(header + item.format('vehicleID="0269"'))
    (tmp_path / "test_label.xml").write_text(header + item.format(""))
    assert table(read(tmp_path)) == [
        ("image_test/000001.jpg", "", "c036", "gallery"),
        ("image_train/000001.jpg", "0269", "c036", "train"),
    ]
    (tmp_path / "test_label.xml").write_text(header)
    with pytest.raises(InputError, match=r"test_label\.xml is cut off"):
        read(tmp_path)


def test_vehicleids_test_sets_overlap_and_the_smallest_is_the_default(tmp_path):
    crops = read(miniatures.vehicleid(tmp_path))
    assert (len(crops), crops.camera, crops.skipped) == (36, None, ())
    assert split_sizes(crops) == {"train": 18, "test_800": 12, "test_1600": 18}
    assert for_scoring(crops).name == "test_800"
    for name in ("1600", "test_1600", "test_list_1600"):
        test = for_scoring(crops, name)
        assert (test.name, len(test.crops), test.is_query) == ("test_1600", 18, None)


def test_veri_wilds_lists_all_give_one_table(tmp_path):
    first = read(miniatures.veri_wild(tmp_path / "first"))
    bare = read(miniatures.veri_wild(tmp_path / "bare", header=False))
    later = miniatures.veri_wild(tmp_path / "later", later_lists=True)
    assert table(first) == table(bare) == table(read(later))
    (later / "train_test_split/vehicle_info.txt").unlink()
    for path in (later / "train_test_split").iterdir():
        shutil.move(path, later)
    assert table(read(later)) == table(first)

    assert table(bare)[0] == ("images/00001/000000.jpg", "00001", "1", "train")
    assert format_time(bare.time[0]) == "2018-03-14T08:00:00Z"
    small, large = for_scoring(first), for_scoring(first, "5000")
    assert (small.name, small.is_query.sum(), len(small.crops)) == ("test_3000", 2, 12)
    assert (large.name, large.is_query.sum(), len(large.crops)) == ("test_5000", 3, 18)


def test_markets_junk_is_left_out_and_its_distractors_match_nothing(tmp_path):
    crops = read(miniatures.market(tmp_path))
    assert crops.skipped == (("bounding_box_test/-1_c1s1_000001_00.jpg", "marked as junk (-1)"),)
    gallery_alone = read(tmp_path / "bounding_box_test")
    assert "0000" not in for_learning(gallery_alone).vehicle
    for test in (for_scoring(crops).crops, for_scoring(gallery_alone).crops):
        names = [v for v, path in zip(test.vehicle, test.paths, strict=True) if "0000_c" in path]
        assert [list(test.vehicle).count(name) for name in names] == [1, 1]


@pytest.mark.parametrize(
    ("layout", "listing"),
    [
        ("veri", "name_train.txt"),
        ("vehicleid", "train_test_split/train_list.txt"),
        ("veri-wild", "train_test_split/train_list.txt"),
        ("vric", "vric_train.txt"),
    ],
)
def test_missing_omitted_and_repeated_images_are_named(tmp_path, layout, listing):
    paths = read(BUILDERS[layout](tmp_path)).paths
    lines = (tmp_path / listing).read_text().splitlines()
    (tmp_path / listing).write_text("\ufeff" + "\r\n".join([*lines[1:], "", lines[2]]), "utf-8")
    (tmp_path / paths[1]).unlink()
    crops = read(tmp_path)
    assert dict(crops.skipped) == {
        paths[0]: "in no list",
        paths[1]: "missing",
        paths[2]: "listed again",
    }
    assert len(for_learning(crops)) == 16


def test_a_short_line_and_a_folder_of_benchmarks_are_explained(tmp_path):
    (miniatures.vric(tmp_path / "a") / "vric_probe.txt").write_text("\nx.jpg 4\n")
    with pytest.raises(InputError, match=r"vric_probe\.txt, line 2: expected image, vehicle, cam"):
        read(tmp_path / "a")
    miniatures.market(tmp_path / "b")
    with pytest.raises(InputError, match=f"several benchmarks.*{re.escape(str(tmp_path / 'b'))}"):
        read(tmp_path)
