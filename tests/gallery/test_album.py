import pytest

from samecar.errors import InputError
from samecar.gallery import Gallery, UnknownCropError
from tests.gallery.support import photo


def test_a_pair_has_one_verdict_whichever_way_round(gallery):
    one, other = gallery.add([photo(1), photo(2)])
    gallery.judge(one, other, True)
    gallery.judge(other, one, False)
    assert Gallery(gallery.folder).verdicts(one) == {other: False}
    gallery.judge(one, other, None)
    assert gallery.all_verdicts() == []


def test_an_upload_is_kept_only_while_it_has_a_verdict(gallery):
    [stored] = gallery.add(photo(1))
    upload = gallery.judge_image(photo(1, 1), stored, True)
    assert gallery.verdicts(gallery.id_of(photo(1, 1))) == {stored: True}
    assert gallery.thumbnail(upload).startswith(b"\xff\xd8")
    assert upload not in gallery

    gallery.judge(upload, stored, None)
    with pytest.raises(UnknownCropError):
        gallery.thumbnail(upload)


def test_a_verdict_needs_known_crops(gallery):
    [stored] = gallery.add(photo(1))
    for pair in [(stored, "nothing"), ("nothing", stored)]:
        with pytest.raises(UnknownCropError):
            gallery.judge(*pair, True)


def test_a_damaged_album_is_named(gallery):
    [stored] = gallery.add(photo(1))
    (gallery.folder / "album.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"album\.sqlite cannot be used"):
        gallery.thumbnail(stored)
