from dataclasses import replace

import numpy as np
import pytest

from samecar.arrays import unit_rows
from samecar.association import Site, link_tracks, match_probabilities
from samecar.data.tracks import Tracks
from samecar.synthetic import simulate_tracks, simulate_traffic
from tests.association.scenes import road


def searcher(gallery):
    journeys = link_tracks(gallery)
    site = Site.from_bytes(journeys.site.to_bytes())
    return lambda query: match_probabilities(site, query, gallery, journeys.samples)


def test_the_time_chooses_between_two_that_look_equally_like_the_query():
    tracks, truth = road(gaps=(30, 50), noise=0.3)
    one, other = truth[tracks.start.argmin()], truth[tracks.start.argmax()]
    kept = (tracks.camera < 2) | ~np.isin(truth, [one, other])
    search = searcher(tracks.take(kept))
    blend = unit_rows(tracks.embedding[np.isin(truth, [one, other])].sum(0, keepdims=True))
    for vehicle in one, other:
        found = search(replace(tracks.take([3 * vehicle + 2]), embedding=blend))
        assert set(truth[kept][found > 0.5]) == {vehicle}


def test_a_front_finds_its_rear_through_the_side():
    tracks, _ = road(gaps=(30, 30), noise=0)
    front = tracks.embedding[::3]
    rear = np.roll(front, 7, axis=1)
    embedding = np.stack([front, unit_rows(front + rear), rear], axis=1).reshape(-1, 64)
    found = searcher(replace(tracks, embedding=embedding))(Tracks.create(front[:1]))
    assert front[0] @ rear[0] < 0.3
    assert np.flatnonzero(found > 0.5).tolist() == [0, 1, 2]


def test_probabilities_are_calibrated_and_strangers_rarely_match():
    passages = simulate_traffic(vehicles=180, cameras=8, minutes=30, seed=7)
    tracks, truth = simulate_tracks(passages, seed=7), passages.vehicle
    shuffled = np.random.default_rng(0).permutation(len(truth))
    queries = shuffled[np.unique(truth[shuffled], return_index=True)[1]]
    kept = truth % 3 > 0
    kept[queries] = False
    search = searcher(tracks.take(kept))
    chances = np.array([search(tracks.take([row])) for row in queries])
    is_same = truth[queries, None] == truth[kept]
    assert (chances[~is_same.any(1)].max(1) >= 0.5).mean() < 0.1
    cosines = tracks.embedding[queries] @ tracks.embedding[kept].T
    ours, by_cosine = (
        is_same[np.arange(len(queries)), each.argmax(1)][is_same.any(1)].mean()
        for each in (chances, cosines)
    )
    assert ours > max(0.75, by_cosine + 0.2)
    assert ((chances >= 0.5) & is_same)[is_same.any(1)].any(1).mean() > 0.6
    shown = chances > 0.02
    errors = np.bincount((10 * chances[shown]).astype(int), (chances - is_same)[shown])
    assert np.abs(errors).sum() / shown.sum() < 0.1


@pytest.mark.parametrize("camera", [None, "0", "elsewhere"])
def test_a_model_that_finds_everything_alike_matches_no_stranger(camera):
    tracks, truth = road(noise=0.3)
    tracks = replace(tracks, embedding=unit_rows(tracks.embedding + 0.4))
    search = searcher(tracks.take(truth < 40))
    where = {} if camera is None else {"camera": np.zeros(1, int), "camera_names": (camera,)}
    best = [search(Tracks.create(each[None], **where)).max() for each in tracks.embedding[80:]]
    assert np.mean(np.array(best) >= 0.5) < 0.1
