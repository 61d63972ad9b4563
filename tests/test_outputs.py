import pytest

from samecar.errors import InputError
from samecar.outputs import check_output

FILES = {
    "gallery/gallery.json": "{}",
    "gallery/album.sqlite": "",
    "gallery/model-0123456789abcdef/crops.lance/data/1.lance": "",
    "gallery/j.csv": "path,yaw,recording\na,90,v\n",
    "no-manifest/album.sqlite": "",
    "run/run.json": "{}",
    "run/model/card.json": "{}",
    "run/model/weights.safetensors": "",
    "run/model/m.onnx": "",
    "study/.study": "",
    "study/table.csv": "row,mAP\n",
    "crops/a.JPG": "",
    "crops/v.mp4": "",
    "crops.csv": "File;camera\ncrops/a.JPG;north\n",
    "views.csv": "path,yaw\r\ncrops/a.JPG,90\r\n",
    "list": "crops/a.JPG\n",
    "vectors.npz": "PK\0",
    "routes.csv": "from,to\n",
    "tracks.txt": "1,1,10,100,80,48\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "unicode.csv").write_text(FILES["crops.csv"], encoding="utf-16")
    (tmp_path / "to-album.csv").symlink_to("gallery/album.sqlite")
    (tmp_path / "to-picture.csv").symlink_to("crops/a.JPG")
    (tmp_path / "to-table").symlink_to("gallery/model-0123456789abcdef")
    (tmp_path / "same-routes.csv").hardlink_to(tmp_path / "routes.csv")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("gallery/album.sqlite", "belongs to the gallery"),
        ("gallery/album.sqlite-wal", "belongs to the gallery"),
        ("no-manifest/gallery.json", "belongs to the gallery"),
        ("to-album.csv", "belongs to the gallery"),
        ("to-table/new/j.csv", "belongs to the gallery"),
        ("crops/../run/rounds.jsonl", "belongs to the run"),
        ("run/model/weights.safetensors", "belongs to the model"),
        ("study/table.csv", "belongs to the study"),
        ("crops/samecar-crops.csv", "reserved"),
        ("crops/a.JPG", "picture"),
        ("crops/v.mp4", "video"),
        ("to-picture.csv", "picture"),
        ("crops.csv", "list of images"),
        ("unicode.csv", "list of images"),
        ("list", "list of images"),
        ("vectors.npz", "not a table"),
        ("tracks.txt", "not a table"),
        ("routes.csv", "input"),
        ("same-routes.csv", "input"),
        ("crops", "is a folder"),
        ("routes.csv/j.csv", r"routes\.csv is a file"),
    ],
)
def test_what_would_be_lost_is_refused(path, cause):
    with pytest.raises(InputError, match=cause):
        check_output(path, inputs=["routes.csv", None, "timm/resnet18"], header=["path", "yaw"])


@pytest.mark.parametrize(
    "path", ["gallery/j.csv", "gallery/new.csv", "run/model/m.onnx", "views.csv", "new/run.json"]
)
def test_a_new_file_or_an_earlier_result_is_allowed(path):
    check_output(path, inputs=["gallery", "run"], header=["path", "yaw"])


def test_a_folder_may_be_used_again_but_may_not_be_a_file_or_part_of_a_gallery():
    check_output("gallery", folder=True, inputs=["crops"])
    check_output("crops/run", folder=True, inputs=["crops"])
    for path, cause in [("routes.csv", "not a folder"), ("to-table", "belongs to the gallery")]:
        with pytest.raises(InputError, match=cause):
            check_output(path, folder=True)


def test_the_suffix_is_checked():
    with pytest.raises(InputError, match=r"ends in \.npz"):
        check_output("new.csv", suffix=".npz")
