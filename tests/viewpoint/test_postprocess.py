import numpy as np
import pytest
import torch

from samecar.viewpoint.network import GRID, YAW_BINS, Predictions
from samecar.viewpoint.postprocess import decode_boxes, decode_yaws
from samecar.viewpoint.training import part_losses, yaw_loss

HIDDEN = [np.nan] * 4
BOXES = np.float32(
    [
        [0.2, 0.15, 0.75, 0.4],
        [0.03, 0.3, 0.11, 0.38],
        HIDDEN,
        [0.1, 0.6, 0.3, 0.7],
        [0.66, 0.64, 0.9, 0.77],
    ]
)


def blank():
    shapes = (1, 3, GRID, GRID), (1, 3, 4, GRID, GRID), (1, 3, 3), (1, YAW_BINS)
    return Predictions(*(torch.zeros(shape) for shape in shapes))


@pytest.fixture(scope="module")
def fitted():
    """Predictions that are themselves the weights, at the bottom of the losses."""
    maps = Predictions(*(each.requires_grad_() for each in blank()))
    optimiser = torch.optim.Rprop(maps, 0.1, step_sizes=(1e-6, 0.5))
    for _ in range(60):
        optimiser.zero_grad()
        loss = sum(part_losses(maps, torch.tensor(BOXES[None])).values())
        (loss + yaw_loss(maps, torch.tensor([[353.0, 0]]))).backward()
        optimiser.step()
    return Predictions(*(each.detach() for each in maps))


def left_to_right(maps):
    boxes = decode_boxes(maps)[0].numpy()
    return np.concatenate([boxes[:3], boxes[3 + boxes[3:, 0].argsort()]])


def test_decoding_recovers_what_the_losses_fit(fitted):
    np.testing.assert_allclose(left_to_right(fitted), BOXES, atol=0.01)
    assert decode_yaws(fitted).item() == pytest.approx(353, abs=0.5)


def test_mirrored_maps_read_as_the_mirror_image(fitted):
    expected = (BOXES[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (1, 0, 1, 0))[[0, 1, 2, 4, 3]]
    np.testing.assert_allclose(left_to_right(fitted.mirrored()), expected, atol=0.01)
    assert decode_yaws(fitted.mirrored()).item() == pytest.approx(7, abs=0.5)


def test_a_counted_part_with_no_peak_is_not_made_up(fitted):
    counts = fitted.counts.clone()
    counts[0, 1] = torch.tensor([0, 0, 9])
    assert np.isnan(left_to_right(fitted._replace(counts=counts))[2]).all()


def test_doubt_between_front_and_rear_is_not_read_as_a_side():
    maps = blank()
    maps.yaws[0, [2, 16]] = torch.tensor([20.0, 20.1])
    assert decode_yaws(maps).item() == pytest.approx(160, abs=0.1)
