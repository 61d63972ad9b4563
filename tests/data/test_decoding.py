import errno
import hashlib
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from samecar.data import decoding, streaming
from samecar.data.crops import texts
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.streaming import stream
from samecar.errors import InputError
from tests.miniatures import save_pictures

NAMES = [f"c{n % 2}/{n}.jpg" for n in range(8)]


@pytest.fixture
def crops(tmp_path):
    return read(save_pictures(tmp_path / "crops", *NAMES))


def damage(crops):
    crops.files[0].write_bytes(b"")
    crops.files[3].write_bytes(crops.files[3].read_bytes()[:-50])
    crops.files[7].unlink()
    return {
        crops.paths[0]: "empty",
        crops.paths[3]: "cut off or damaged",
        crops.paths[7]: "missing",
    }


def test_each_row_has_its_own_files_pixels_and_bad_files_are_named(crops, tmp_path, capsys):
    faults = damage(crops)
    decoded = decode(crops, 8, tmp_path / "cache")

    assert dict(decoded.crops.skipped) == faults
    assert f"Skipped 1 empty: {crops.paths[0]}" in capsys.readouterr().err
    assert sorted(decoded.rows) == [1, 2, 4, 5, 6]
    assert list(decoded.crops.paths) == list(crops.paths[decoded.rows])
    assert decoded.shapes.tolist() == [[24, 16]] * 5
    for file, pixels, name in zip(
        decoded.crops.files, decoded.pixels, decoded.digests, strict=True
    ):
        assert name == hashlib.sha256(file.read_bytes()).hexdigest()
        assert np.array_equal(pixels, Image.open(file).resize((8, 8), Image.Resampling.BILINEAR))


def test_names_and_order_do_not_matter_but_grouping_does(crops, tmp_path):
    first = decode(crops, 8, tmp_path / "one")
    for n, name in enumerate(NAMES):
        (folder := tmp_path / f"renamed/cam_{9 - n % 2}").mkdir(parents=True, exist_ok=True)
        shutil.copy(crops.root / name, folder / f"{9 - n}.jpg")
    second = decode(read(tmp_path / "renamed"), 8, tmp_path / "two")

    assert np.array_equal(first.pixels, second.pixels)
    assert first.fingerprint == second.fingerprint
    regrouped = replace(crops, camera=texts("aaaaaabb"))
    assert decode(regrouped, 8, tmp_path / "one").fingerprint != first.fingerprint


def test_the_cache_is_reused_until_it_or_an_image_changes(crops, tmp_path, monkeypatch):
    decoded = []
    real = decoding.load_rgb
    monkeypatch.setattr(decoding, "load_rgb", lambda file: decoded.append(file) or real(file))
    cache = tmp_path / "cache"
    expected = np.array(decode(crops, 8, cache).pixels)
    assert np.array_equal(decode(crops, 8, cache).pixels, expected)
    assert len(decoded) == 8

    next(cache.glob("*.pixels")).write_bytes(b"short")
    (left_by_a_kill := cache / ".partial-1-x.pixels").touch()
    assert np.array_equal(decode(crops, 8, cache).pixels, expected)
    assert not left_by_a_kill.exists()

    Image.new("RGB", (9, 9)).save(crops.files[0])
    assert [9, 9] in decode(crops, 8, cache).shapes.tolist()


def test_a_disk_that_is_too_small_is_refused_before_decoding(crops, tmp_path):
    with pytest.raises(InputError, match=r"need .* MB free"):
        decode(crops, 10**7, tmp_path / "cache")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_gives_an_error_and_leaves_nothing(crops, tmp_path):
    script = (
        "import resource, sys, pathlib; from samecar.data import read, decoding\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))\n"
        "decoding.decode(read.read(sys.argv[1]), 64, pathlib.Path(sys.argv[2]))"
    )
    command = [sys.executable, "-B", "-c", script, crops.root, tmp_path / "cache"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"[Errno {errno.EFBIG}]" in result.stderr
    assert not list((tmp_path / "cache").glob("*.pixels"))


def test_a_stream_keeps_the_order_and_reports_every_skip(crops, capsys):
    faults = damage(crops)
    batches = list(stream(crops, batch=2))
    assert [batch.rows.tolist() for batch in batches] == [[1, 2], [4, 5], [6]]
    said = capsys.readouterr().err
    assert all(path in said and reason in said for path, reason in faults.items())
    assert np.array_equal(batches[1].images[1], Image.open(crops.files[5]))


def test_large_images_make_smaller_batches(crops, monkeypatch):
    monkeypatch.setattr(streaming, "_PIXELS_A_BATCH", 1000)
    assert [len(batch.images) for batch in stream(crops)] == [3, 3, 2]


def test_too_many_bad_images_are_an_error(crops, tmp_path):
    for file in crops.files[:5]:
        file.write_text("not a picture")
    with pytest.raises(InputError, match="too many of its 8 images"):
        list(stream(crops))
    with pytest.raises(InputError, match="5 not an image"):
        decode(crops, 8, tmp_path / "cache")


def test_a_sample_is_all_that_is_decoded_whatever_the_order_of_the_files(crops, tmp_path):
    some = decode(crops, 16, tmp_path / "some", most=3)
    assert [path.stat().st_size for path in (tmp_path / "some").glob("*.pixels")] == [3 * 16**2 * 3]
    turned = decode(crops.take(np.arange(8)[::-1]), 16, tmp_path / "turned", most=3)
    assert turned.crops.paths.tolist() == some.crops.paths.tolist()
