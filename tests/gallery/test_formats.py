"""Every release must open these galleries whole. Never make one again: add the next beside it."""

import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from samecar.gallery import Crop, Gallery, Verdict
from tests.gallery import support
from tests.gallery.support import NOON, after_each_kill, files_holding, photo, use_lancedb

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


@pytest.mark.parametrize("first_flush", [2, 99])
def test_format_1_is_migrated_whether_large_or_small(tmp_path, monkeypatch, first_flush):
    use_lancedb(monkeypatch.setattr, first_flush)
    gallery = Gallery(copy_of("gallery-1", tmp_path))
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


def test_format_2(tmp_path):
    """It has embeddings in LanceDB and in the buffer, a site, routes, and a second sighting."""
    gallery = Gallery(copy_of("gallery-2", tmp_path))
    north, south, other = (gallery.id_of(photo(v, n, noise=2)) for v, n in [(1, 0), (1, 1), (2, 0)])
    upload = gallery.id_of(photo(2, 1, noise=2))
    assert gallery.recent() == [
        Crop(f"{other}-2", None, "Süd", None, "2", NOON + 90),
        Crop(south, None, "Süd", None, "1", NOON + 60),
        Crop(other, None, "north", None, "8", NOON + 30),
        Crop(north, None, "north", "monday", "007", NOON, "car", "red", 90, {"lane": "2"}),
    ]
    stored = gallery.journeys()
    assert (stored.vehicle.tolist(), stored.judged) == ([1, 2, 1, 2], [(0, 2, True)])
    assert (stored.routes, stored.roles) == ([("north", "Süd", 20, np.inf)], {"north": "entry"})
    assert gallery.verdicts(upload) == {north: False, south: False}
    best = gallery.search_stored(north)[0]
    assert (best.id, best.match, best.same, best.vehicle) == (south, True, True, 1)
    assert gallery.search_stored(upload)[0].vehicle == 2
    assert gallery.search(photo(1, 0, noise=2))[0].similarity > 0.995, "its model is as it was"

    assert (gallery.remove(south), len(gallery)) == (1, 3)
    assert files_holding(gallery.folder, south.encode()) == []
