import numpy as np

from samecar.clustering.whitening import Whitening, project

RANDOM = np.random.default_rng(0)
VEHICLES, CAMERAS = np.arange(600) // 6, np.arange(600) % 3
FEATURES = np.float32(
    RANDOM.normal(size=(100, 12))[VEHICLES]
    + RANDOM.normal(size=(600, 12)) * np.linspace(0.1, 3, 12)
)


def whitened(features, labels, nuisances, width=12):
    return project(
        Whitening(ridge=0.5, nuisance=3).fit(features, labels, nuisances, width), features
    )


def test_products_are_those_of_the_inverse_covariance_within_clusters():
    within = FEATURES - FEATURES.reshape(100, 6, 12).mean(1)[VEHICLES]
    noise, centred = within.T @ within / 600, FEATURES - FEATURES.mean(0)
    inverse = np.linalg.inv(noise + 0.5 * np.trace(noise) / 12 * np.eye(12))
    white = whitened(FEATURES, VEHICLES, [])
    np.testing.assert_allclose(white @ white.T, centred @ inverse @ centred.T, atol=1e-3)


def test_what_a_camera_adds_is_played_down_though_no_cluster_spans_cameras():
    tinted = FEATURES + np.float32(8 * np.eye(12)[CAMERAS])

    def gap(nuisances):
        white = whitened(tinted, VEHICLES // 2 * 3 + CAMERAS, nuisances)
        return np.linalg.norm(white[CAMERAS == 0].mean(0) - white[CAMERAS == 1].mean(0))

    assert gap([CAMERAS]) < gap([]) / 2


def test_a_narrower_layer_keeps_the_directions_that_tell_vehicles_apart():
    lengths = np.sort(np.linalg.eigvalsh(np.cov(whitened(FEATURES, VEHICLES, []).T)))
    assert whitened(FEATURES, VEHICLES, [], 4).var(0).sum() > 0.9 * lengths[-4:].sum()
