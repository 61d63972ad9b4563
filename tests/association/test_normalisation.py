import numpy as np
import pytest

from samecar.arrays import unit_rows
from samecar.association.normalisation import STEPS, Normaliser, pair_scores
from tests.association.scenes import road


def test_a_change_of_light_is_found_and_taken_out():
    tracks, truth = road(vehicles=100)
    order = np.argsort(tracks.start)
    tracks, truth = tracks.take(order), truth[order]
    is_dark = (tracks.camera == 1) & (np.arange(200) >= 120)
    dark = unit_rows(
        tracks.embedding + np.float32(1.5) * is_dark[:, None] * np.eye(64, dtype="f")[0]
    )
    normaliser = Normaliser.fit(dark, tracks.camera, tracks.start)
    assert normaliser.look_camera.tolist() == [0, 1, 1]
    assert normaliser.look_since[2] == tracks.start[is_dark][0]
    scores = pair_scores(normaliser(dark, tracks.camera, tracks.start, are_members=True))
    np.fill_diagonal(scores, -128)
    assert (truth[scores.argmax(1)] == truth).mean() > 0.97


def test_scores_are_the_literal_formula():
    tracks, _ = road(vehicles=600)
    normaliser = Normaliser.fit(tracks.embedding, tracks.camera, np.sort(tracks.start))
    normalised = normaliser(tracks.embedding, tracks.camera, tracks.start, are_members=True)
    cosines = normalised.vectors @ normalised.vectors.T
    np.fill_diagonal(cosines, 0)
    spread = np.sqrt(np.square(cosines).sum(1) / (len(cosines) - 1))
    literal = cosines / np.sqrt((1 - cosines**2) * np.outer(spread, spread))
    scores = pair_scores(normalised) / STEPS
    np.fill_diagonal(scores, 0)
    assert np.abs(scores - literal.clip(max=127 / STEPS)).max() == pytest.approx(0, abs=0.2)
