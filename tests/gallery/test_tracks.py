import numpy as np
import pytest

from samecar.data.crops import Crops, codes, texts
from samecar.data.tracks import Tracks
from samecar.gallery import adding
from samecar.gallery.arrays import read_arrays
from samecar.gallery.crops import CropRow
from tests.gallery.support import NOON, photo, random_vectors


@pytest.mark.parametrize("seed", range(3))
def test_crops_in_any_order_make_the_tracks_that_training_sees(gallery, seed):
    random, count = np.random.default_rng(seed), 120
    cameras, names = (texts(map(str, random.integers(3, size=count))) for _ in range(2))
    times, vectors = NOON + random.uniform(0, 8000, count), random_vectors(count, seed=seed)
    table = Crops(gallery.folder, names, camera=cameras, track=names, time=times)
    expected, rows = Tracks.of_crops(vectors, table.track_codes(), None, times)
    crops = [CropRow(f"c{n}", None, cameras[n], None, names[n], times[n]) for n in range(count)]

    embeddings, by_id = gallery.store.embeddings, {f"c{n}": v for n, v in enumerate(vectors)}
    with gallery.store.database.writing() as db:
        for start in range(0, count, 7):
            adding.write_crops(db, embeddings, crops[start : start + 7], by_id)
        stored = read_arrays(db, None).with_embeddings(db, embeddings.fingerprint)

    assert list(codes(gallery.track(crop.id).id for crop in crops)) == list(codes(rows))
    expected = expected.take(np.argsort(expected.start))
    assert 20 < len(stored) == gallery.tracks().total
    for name in ("start", "end", "crop_count"):
        assert list(getattr(stored, name)) == list(getattr(expected, name))
    assert stored.embedding == pytest.approx(expected.embedding, abs=1e-3)
    assert len(gallery) == count


def test_a_reused_number_is_a_new_track_unless_the_tracker_says_that_it_stayed(gallery):
    days = [NOON, NOON + 86_400]
    gallery.add([photo(1), photo(2)], camera="road", track=1, time=days)
    shots, span = [photo(3), photo(3, 1)], {"track_start": days[0], "track_end": days[1]}
    gallery.add(shots, camera="kerb", track=1, time=days, **span)
    assert [gallery.tracks(in_cameras=name).total for name in ("road", "kerb")] == [2, 1]
