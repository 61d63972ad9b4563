import numpy as np

from samecar.data.tracks import Tracks


def test_crops_are_gathered_by_track_and_a_crop_with_none_stands_alone():
    embeddings, times = np.eye(4, dtype=np.float32), np.array([9, 5, np.nan, 7])
    tracks, rows = Tracks.of_crops(
        embeddings, np.array([3, 3, -1, -1]), np.array([1, 1, 0, 0]), times
    )
    passage = tracks.take(rows[:1])
    assert len(tracks) == 3
    assert rows[0] == rows[1]
    assert (passage.start, passage.end, passage.camera, passage.crop_count) == (5, 9, 1, 2)
    np.testing.assert_allclose(passage.embedding, [[0.5**0.5, 0.5**0.5, 0, 0]])
    assert np.isnan(tracks.start[rows[2]])
