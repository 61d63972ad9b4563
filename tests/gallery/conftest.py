import pytest

from samecar.gallery import Gallery
from tests.gallery.support import Blocks


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "gallery", Blocks())
