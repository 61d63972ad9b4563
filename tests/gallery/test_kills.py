"""A real process is killed before each of its writes in turn."""

import multiprocessing
import signal
from itertools import cycle

import numpy as np
import pytest

from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Gallery
from tests.gallery import support
from tests.gallery.support import (
    Blocks,
    after_each_kill,
    files_holding,
    in_process,
    photo,
    save,
    with_room_for,
)

pytestmark = pytest.mark.usefixtures("with_lancedb")


def test_index_goes_on_after_a_kill(tmp_path):
    for number in range(8):
        save(tmp_path / f"crops/{number}.png", photo(number))
    kept = set()
    for folder in after_each_kill(tmp_path / "new", support.index, tmp_path / "crops"):
        gallery = Gallery(folder, Blocks())
        assert all(gallery.thumbnail(crop.id) for crop in gallery.recent())
        kept.add(had := len(gallery))
        assert gallery.add_crops(read(tmp_path / "crops")) == (8 - had, had)
        assert len({crop.id for crop in gallery.recent()}) == len(gallery) == 8
    assert 4 in kept


def test_a_killed_remove_takes_all_or_none_and_the_next_writer_erases(gallery):
    staying = gallery.add([photo(1), photo(2)], camera="a")
    going = gallery.add([photo(3), photo(4)], camera="b")
    gallery.judge(*staying, False)
    for folder in after_each_kill(gallery.folder, support.remove, "b"):
        copy = Gallery(folder, Blocks())
        assert copy.cameras() in ({"a": 2}, {"a": 2, "b": 2})
        if "b" in copy.cameras():
            copy.remove(camera="b")
        else:
            copy.add(photo(1))
        assert files_holding(folder, *map(str.encode, going)) == []
        assert all(copy.thumbnail(id) for id in staying)
        assert copy.verdicts(staying[0]) == {staying[1]: False}


def test_a_killed_change_of_model_leaves_one_whole_model(gallery):
    ids = gallery.add([photo(n) for n in range(8)])
    for folder in after_each_kill(gallery.folder, support.reembed):
        try:
            copy = Gallery(folder, Blocks())
        except InputError:
            copy = Gallery(folder, Blocks(8))
        assert {hit.id for hit in copy.search(photo(0))} == set(ids)
        copy.reembed(Blocks(8))
        assert len(copy) == 8
        assert Gallery(folder, Blocks(8)).search(photo(7))[0].id == ids[7]


def test_thirty_kills_at_random_moments_lose_nothing(gallery, tmp_path):
    """These also land inside LanceDB's and SQLite's writes."""
    for number in range(24):
        save(tmp_path / f"crops/c00{number % 2}/{number}.png", photo(number))
    crops = read(tmp_path / "crops")
    gallery.add_crops(crops)
    staying = {crop.id for crop in gallery.recent(camera="c000")}
    going = [crop.id for crop in gallery.recent(camera="c001")]
    jobs = [(support.remove, "c001"), (support.index, crops.root)]
    random, turns, kills = np.random.default_rng(0), cycle(jobs), 0
    while kills < 30:
        job, argument = next(turns)
        started = multiprocessing.get_context("forkserver").Event()
        process = in_process(support.announced, started, job, gallery.folder, argument)
        assert started.wait(60)
        process.join(random.uniform(0, 0.25) ** 2)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        kills += process.exitcode != 0
        found = {hit.id for hit in gallery.search(photo(0), top=50)}
        assert found >= staying
        assert all(map(gallery.thumbnail, found))
        if job is support.remove:
            gallery.remove(going)
        else:
            gallery.add_crops(crops)
        assert len(gallery) == (12 if job is support.remove else 24)


def test_a_full_disk_loses_nothing(gallery, tmp_path):
    pytest.importorskip("resource")
    [id] = gallery.add(photo(0))
    for number in range(1, 60):
        save(tmp_path / f"crops/{number}.png", photo(number))
    room = (gallery.folder / "album.sqlite").stat().st_size + 16_384
    process = in_process(with_room_for, room, support.index, gallery.folder, tmp_path / "crops")
    process.join()
    assert process.exitcode == 2
    assert 1 < len(gallery) < 60
    gallery.add_crops(read(tmp_path / "crops"))
    assert len(gallery) == 60
    assert gallery.search(photo(0))[0].id == id


@pytest.mark.parametrize("room", [0, 40_000, 200_000])
def test_a_remove_on_a_full_disk_loses_no_other_crop(gallery, room):
    pytest.importorskip("resource")
    staying = gallery.add([photo(n) for n in range(30)], camera="a")
    going = gallery.add(photo(99), camera="b")
    process = in_process(with_room_for, room, support.remove, gallery.folder, "b")
    process.join()
    assert process.exitcode == 2
    assert gallery.search(photo(7))[0].id == staying[7]
    gallery.remove(going)
    assert gallery.cameras() == {"a": 30}
    assert all(map(gallery.thumbnail, staying))
    assert files_holding(gallery.folder, *map(str.encode, going)) == []
