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


def test_what_other_conditions_would_add_is_played_down():
    tint = np.float32(4 * np.eye(12)[0])
    changes = tint * np.float32(RANDOM.normal(size=(50, 1)))

    def moved(conditions):
        layer = Whitening(conditions=conditions).fit(FEATURES, VEHICLES, [], 12, changes=changes)
        return np.linalg.norm(project(layer, FEATURES + tint) - project(layer, FEATURES))

    assert moved(1.5) < moved(0) / 2


def test_a_cluster_of_one_crop_counts_as_none():
    alone = np.where(VEHICLES < 50, VEHICLES, np.arange(600))
    unclustered = np.where(VEHICLES < 50, VEHICLES, -1)
    np.testing.assert_array_equal(
        whitened(FEATURES, alone, []), whitened(FEATURES, unclustered, [])
    )


def test_emphasis_stretches_the_wider_axes_unless_the_clusters_are_pairs():
    def variances(labels, emphasis):
        white = project(Whitening(emphasis=emphasis).fit(FEATURES, labels, [], 12), FEATURES)
        values = np.linalg.eigvalsh(np.cov(white.T))
        return values / values.max()

    # Six crops a cluster leave two thirds of the power, which counts twice in a variance.
    np.testing.assert_allclose(variances(VEHICLES, 0.75), variances(VEHICLES, 0) ** 2, rtol=1e-3)
    pairs = np.arange(600) // 2
    np.testing.assert_array_equal(variances(pairs, 0.75), variances(pairs, 0))
