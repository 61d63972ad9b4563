import numpy as np
import pytest
import torch

from samecar.arrays import unit_rows
from samecar.losses.memory import Contrast, ProxyMemory

FEATURES = unit_rows(np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32))
LABELS, CAMERAS = np.array([0, 0, 0, 1, 1, 2, -1]), np.array([0, 0, 1, 0, 1, 1, 0])
PROXIES = unit_rows(np.vstack([FEATURES[:2].mean(0), FEATURES[2:6]]))
FIRST = np.array([0])


@pytest.fixture
def memory():
    return ProxyMemory(FEATURES, LABELS, CAMERAS, Contrast(temperature=0.5), torch.device("cpu"))


def test_losses_equal_their_definitions(memory):
    scores, embedding = np.exp(PROXIES @ FEATURES[0] / 0.5), torch.from_numpy(FEATURES[:1])
    across = -np.log(scores[:2] / scores.sum()).mean()
    within = -np.log(scores[0] / scores[[0, 2]].sum())
    assert memory.cluster_loss(embedding, FIRST).item() == pytest.approx(across, rel=1e-5)
    assert memory.camera_loss(embedding, FIRST).item() == pytest.approx(within, rel=1e-5)


def test_an_update_moves_only_the_images_own_proxy(memory):
    memory.update(torch.from_numpy(FEATURES[6:]), FIRST)
    moved = unit_rows(0.2 * PROXIES[0] + 0.8 * FEATURES[6])
    np.testing.assert_allclose(memory.proxies, [moved, *PROXIES[1:]], atol=1e-6)


def test_a_batch_updates_as_its_images_would_one_by_one(memory):
    rows, expected = np.array([1, 3, 0, 0, 3, 5]), PROXIES.copy()
    embeddings = FEATURES[::-1][:6].copy()
    for embedding, proxy in zip(embeddings, [0, 2, 0, 0, 2, 4], strict=True):
        expected[proxy] = unit_rows(0.2 * expected[proxy] + 0.8 * embedding)
    memory.update(torch.from_numpy(embeddings), rows)
    np.testing.assert_allclose(memory.proxies, expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 50])
def test_the_softmax_can_be_limited_to_the_hardest_negatives(memory, count):
    scores, embedding = np.exp(PROXIES @ FEATURES[0] / 0.5), torch.from_numpy(FEATURES[:1])
    total = scores[:2].sum() + np.sort(scores[2:])[-count:].sum()
    expected = -np.log(scores[:2] / total).mean()
    assert memory.cluster_loss(embedding, FIRST, count).item() == pytest.approx(expected, rel=1e-5)
