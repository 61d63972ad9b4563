"""Every release must open these galleries whole. Never make one again: add the next beside it."""

import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from samecar.gallery import Crop, Gallery, Verdict
from tests.gallery import support
from tests.gallery.support import after_each_kill, files_holding, photo, use_lancedb

FORMATS = Path(__file__).parents[1] / "formats"
NORTH = Crop("jdzglamfevxs6226", None, "north", "monday", "007", 1_750_000_000.0)
SOUTH = Crop("7apdjt5e7hqzb4eb", None, "Süd", None, "1", 1_750_000_060.5)
OTHER = Crop("akhngusoct3ncwxq")
UPLOAD = "56mua2oteuqnsqli"


def copy_of(name, tmp_path):
    return shutil.copytree(FORMATS / name, tmp_path / "gallery")


def check_contents(gallery):
    assert gallery.recent() == [SOUTH, NORTH, OTHER]
    assert set(gallery.all_verdicts()) == {
        Verdict(NORTH.id, SOUTH.id, True),
        Verdict(UPLOAD, NORTH.id, False),
    }
    hits = [(h.id, round(h.similarity, 3), h.same) for h in gallery.search_stored(NORTH.id)]
    assert hits == [(SOUTH.id, 0.987, True), (OTHER.id, -0.197, None)]
    assert [link.vehicle for link in gallery.link()] == [1, 1, 2]
    assert gallery.verdicts(UPLOAD) == {NORTH.id: False, SOUTH.id: False}


@pytest.mark.parametrize(("name", "first_flush"), [("gallery-1", 2), ("gallery-1", 99)])
def test_a_stored_gallery_opens_whole(tmp_path, monkeypatch, name, first_flush):
    use_lancedb(monkeypatch.setattr, first_flush)
    gallery = Gallery(copy_of(name, tmp_path))
    check_contents(gallery)
    assert gallery.store.manifest.format == 2

    assert gallery.search(BytesIO(gallery.thumbnail(UPLOAD)))[0].id == OTHER.id
    assert gallery.search_stored(UPLOAD)[0].id == OTHER.id
    assert gallery.search(photo(1, 0, noise=2))[0].similarity > 0.995, "its model is as it was"

    assert gallery.add(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)) == ["77dytvgzqmeb27j5"]
    assert (gallery.remove(camera="Süd"), len(gallery)) == (1, 3)
    assert files_holding(gallery.folder, SOUTH.id.encode(), "Süd".encode()) == []


@pytest.mark.parametrize("first_flush", [2, 99])
def test_a_killed_migration_loses_nothing(tmp_path, first_flush):
    for folder in after_each_kill(copy_of("gallery-1", tmp_path), support.upgrade, first_flush):
        check_contents(Gallery(folder))


def test_format_1_with_no_manifest_is_repaired(tmp_path):
    (folder := copy_of("gallery-1", tmp_path)).joinpath("gallery.json").unlink()
    check_contents(Gallery(folder))
