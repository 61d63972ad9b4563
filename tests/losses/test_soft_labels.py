import pytest
import torch
from torch.nn import functional as F

from samecar.losses.soft_labels import soft_label_loss

CLASSES, DELTA = torch.tensor([0, 2, 2, 4]), torch.tensor([1, 0.5, 1, 0.5], dtype=torch.double)


def logits(targets):
    torch.manual_seed(targets)
    return torch.randn(4, 5 + targets, dtype=torch.double, requires_grad=True)


def ours(scores):
    return soft_label_loss(scores[:, :5], scores[:, 5:], CLASSES, DELTA)


@pytest.mark.parametrize("targets", [1, 7, 300])
def test_the_loss_and_its_gradient_equal_a_dense_version(targets):
    scores, delta = logits(targets), DELTA[:, None]
    labels = torch.cat([delta * F.one_hot(CLASSES, 5), (1 - delta).repeat(1, targets) / targets], 1)
    dense = F.cross_entropy(scores, labels)
    torch.testing.assert_close(ours(scores), dense)
    torch.testing.assert_close(*(torch.autograd.grad(x, scores) for x in (ours(scores), dense)))


@pytest.mark.parametrize("targets", [1, 40, 280_000])
def test_labels_sum_to_one_whatever_the_number_of_classes(targets):
    scores = logits(targets)
    # The gradient of cross-entropy is the softmax less the label.
    labels = scores.softmax(1) - len(scores) * torch.autograd.grad(ours(scores), scores)[0]
    torch.testing.assert_close(labels.sum(1), torch.ones_like(DELTA))
    torch.testing.assert_close(labels[range(4), CLASSES], DELTA)
    assert labels.min() > -1e-12
