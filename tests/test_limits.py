import subprocess
import sys

import pytest
from PIL import Image

from samecar.data.tables import MAX_BYTES
from tests.miniatures import save_pictures
from tests.quick import command, one_thread

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def inspect_under_caps(data):
    """With 500 MB and 20 seconds of CPU, which reading either file whole would pass."""
    capped = ["bash", "-c", 'ulimit -d 500000 -t 20; exec "$@"', "-", *command("inspect", data)]
    environment = one_thread() | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(capped, capture_output=True, text=True, env=environment)


def test_a_huge_image_is_skipped_without_decoding_it(tmp_path):
    save_pictures(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    Image.new("1", (25_000, 25_000)).save(tmp_path / "huge.png")
    result = inspect_under_caps(tmp_path)
    assert result.returncode == 0, result.stderr
    assert "huge.png" in result.stdout + result.stderr


def test_a_huge_table_is_refused_without_reading_it(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"path\n")
        file.truncate(MAX_BYTES + 1)
    result = inspect_under_caps(tmp_path / "huge.csv")
    assert result.returncode == 2
    assert "huge.csv" in result.stderr
