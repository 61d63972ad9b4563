import json
import shutil

import pytest

from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Gallery
from tests.gallery.support import NOON, Blocks, photo, save


def test_a_folder_that_is_no_gallery_is_left_alone(tmp_path):
    with pytest.raises(InputError, match="not a gallery"):
        Gallery(tmp_path / "typo")
    assert list(tmp_path.iterdir()) == []


def test_another_model_is_refused(gallery):
    with pytest.raises(InputError, match=r"another model.*samecar reembed"):
        Gallery(gallery.folder, Blocks(8))


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (json.dumps({"format": 3}), "Upgrade samecar"),
        ('{"format": 1, "mo', "damaged"),
        (json.dumps({"format": 1, "since": 0, "model": "../../elsewhere"}), "damaged"),
    ],
)
def test_a_newer_or_damaged_manifest_is_named(gallery, manifest, message):
    (gallery.folder / "gallery.json").write_text(manifest)
    with pytest.raises(InputError, match=rf"gallery\.json.*{message}"):
        Gallery(gallery.folder)


@pytest.mark.parametrize("pattern", ["data/*", "_versions/*.manifest"])
def test_a_damaged_table_is_named(gallery, with_lancedb, pattern):
    gallery.add([photo(n) for n in range(4)])
    for file in gallery.folder.glob(f"*/crops.lance/{pattern}"):
        file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(InputError, match="damaged"):
        Gallery(gallery.folder, Blocks()).search(photo(1))


@pytest.mark.parametrize("part", ["album.sqlite", "model-*", "*/crops.lance"])
def test_a_missing_part_is_named(gallery, with_lancedb, tmp_path, part):
    ids = gallery.add([photo(n) for n in range(4)])
    next(gallery.folder.glob(part)).rename(tmp_path / "lost")
    with pytest.raises(InputError, match=r"gallery.(album|model).* is damaged"):
        Gallery(gallery.folder).search_stored(ids[0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100],
        lambda data: b"",
        lambda data: b"not a database" * 1000,
        lambda data: data[:-16384] + b"x" * 16384,
    ],
)
def test_a_damaged_database_is_named_by_index_and_reembed(gallery, tmp_path, damage):
    save(tmp_path / "crops/0.png", photo(0))
    gallery.add([photo(n) for n in range(20)])
    file = gallery.folder / "album.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=r"album\.sqlite is damaged"):
        Gallery(gallery.folder, Blocks()).add_crops(read(tmp_path / "crops"))
    with pytest.raises(InputError, match=r"album\.sqlite is damaged"):
        Gallery(gallery.folder).reembed(Blocks(8))


def test_a_lost_manifest_is_written_again_and_another_model_is_still_refused(gallery):
    [id] = gallery.add(photo(1))
    (gallery.folder / "gallery.json").unlink()
    with pytest.raises(InputError, match="another model"):
        Gallery(gallery.folder, Blocks(8))
    assert Gallery(gallery.folder, Blocks()).search(photo(1))[0].id == id


def test_a_lost_manifest_is_not_guessed_among_two_models(gallery):
    gallery.add(photo(1))
    (gallery.folder / "gallery.json").unlink()
    (gallery.folder / f"model-{'f' * 16}").mkdir()
    with pytest.raises(InputError, match=r"no gallery\.json"):
        Gallery(gallery.folder, Blocks())


def test_a_writer_clears_what_a_kill_left_half_written(gallery):
    home = next(gallery.folder.glob("model-*"))
    for file in (gallery.folder / ".partial-1-gallery.json", home / ".partial-1-card.json"):
        file.touch()
    gallery.add(photo(1))
    assert list(gallery.folder.rglob(".partial-*")) == []


def test_a_gallery_can_be_moved(gallery, tmp_path):
    [id] = gallery.add(photo(1))
    moved = shutil.move(gallery.folder, tmp_path / "Ørje 50% #1?")
    assert Gallery(moved, Blocks()).search(photo(1))[0].id == id
    assert Gallery(moved).thumbnail(id)


def test_embedding_again_keeps_all_but_the_vectors(gallery, with_lancedb, tmp_path):
    files = [save(tmp_path / f"{n}.png", photo(n)) for n in range(3)]
    ids = gallery.add([*files, photo(3)], camera="a", time=NOON)
    gallery.judge(ids[0], ids[1], False)
    gallery.judge_image(photo(0, 1), ids[0], True)
    crops, verdicts = gallery.recent(), gallery.all_verdicts()
    files[1].unlink()
    save(files[2], photo(77))

    Gallery(gallery.folder).reembed(Blocks(8))

    assert (gallery.recent(), gallery.all_verdicts()) == (crops, verdicts)
    best = [Gallery(gallery.folder, Blocks(8)).search(photo(n))[0] for n in range(4)]
    assert [hit.id for hit in best] == ids
    assert best[0].similarity == pytest.approx(1), "the original is used while it is there"
    assert min(hit.similarity for hit in best) > 0.9
    assert len(list(gallery.folder.glob("model-*"))) == 1


@pytest.mark.parametrize("name", ["a b#c 100%25 é?x=1", "s3:bucket", "it's [x]*"])
def test_a_folder_name_is_no_address(tmp_path, with_lancedb, name):
    ids = Gallery(tmp_path / name, Blocks()).add([photo(n) for n in range(1, 5)], track=1)
    assert Gallery(tmp_path / name).remove(ids[0]) == 1
    assert Gallery(tmp_path / name, Blocks()).search(photo(2))[0].id == ids[1]
    assert [each.name for each in tmp_path.iterdir()] == [name]
