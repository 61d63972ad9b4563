"""Every release must open these galleries whole. Never make one again: add the next beside it."""

import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from samecar.gallery import Crop, Gallery, Verdict
from samecar.gallery.matching import least_similarity
from tests.gallery.support import photo

FORMATS = Path(__file__).parents[1] / "formats"
NORTH = Crop("jdzglamfevxs6226", None, "north", "monday", "007", 1_750_000_000.0)
SOUTH = Crop("7apdjt5e7hqzb4eb", None, "Süd", None, "1", 1_750_000_060.5)
OTHER = Crop("akhngusoct3ncwxq")
UPLOAD = "56mua2oteuqnsqli"


def test_format_1(tmp_path):
    gallery = Gallery(shutil.copytree(FORMATS / "gallery-1", tmp_path / "gallery"))
    assert gallery.recent() == [SOUTH, NORTH, OTHER]
    assert set(gallery.all_verdicts()) == {
        Verdict(NORTH.id, SOUTH.id, True),
        Verdict(UPLOAD, NORTH.id, False),
    }
    assert least_similarity(gallery.store.manifest, 3) == pytest.approx(0.9411, abs=1e-4)
    hits = [
        (hit.id, round(hit.similarity, 3), hit.match) for hit in gallery.search_stored(NORTH.id)
    ]
    assert hits == [(SOUTH.id, 0.987, True), (OTHER.id, -0.197, False)]
    assert [link.vehicle for link in gallery.link()] == [1, 1, 2]

    assert gallery.search(BytesIO(gallery.thumbnail(UPLOAD)))[0].id == OTHER.id
    assert gallery.search(photo(1, 0, noise=2))[0].similarity > 0.995, "its model is as it was"

    assert gallery.add(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)) == ["77dytvgzqmeb27j5"]
    assert (gallery.remove(camera="Süd"), len(gallery)) == (1, 3)
