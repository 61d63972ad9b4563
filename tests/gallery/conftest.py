import pytest

from samecar.gallery import Gallery
from tests.gallery.support import Blocks, use_lancedb


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "gallery", Blocks())


@pytest.fixture
def with_lancedb(monkeypatch):
    use_lancedb(monkeypatch.setattr)
