import numpy as np
import torch

from samecar.data.boxes import centres
from samecar.networks.hardware import Hardware
from samecar.viewpoint.batches import PartDataset, random_affine, sample_batch
from samecar.viewpoint.network import SIZE
from samecar.viewpoint.parts import no_parts


def test_a_box_follows_its_pixels():
    images, boxes = torch.zeros(40, 3, 100, 100), no_parts(40)
    images[..., 20:40, 60:70], boxes[:, 1] = 1, (0.6, 0.2, 0.7, 0.4)
    images, boxes, is_mirrored = random_affine(images, boxes, np.random.default_rng(0))
    for image, box in zip(images[:, 0].numpy(), boxes[:, 1], strict=True):
        spots = (np.argwhere(image > 0.5)[:, ::-1] + 0.5) / SIZE
        np.testing.assert_allclose(spots.mean(0), centres(box), atol=0.01)
        np.testing.assert_allclose(len(spots) / SIZE**2, np.prod(box[2:] - box[:2]), rtol=0.15)
    assert 5 < is_mirrored.sum() < 35
    assert np.isnan(boxes[:, [0, 2, 3, 4]]).all()


def test_a_mirror_image_shows_the_other_side():
    boxes = no_parts(1)
    boxes[0, 0] = 0.1, 0.4, 0.3, 0.6
    examples = PartDataset(np.zeros((1, 32, 32, 3), np.uint8), boxes, np.float32([[40, 0]]))
    batch = sample_batch([examples], 20, Hardware.of(), np.random.default_rng(0))
    seen = zip((batch.boxes[:, 0, 0] > 0.5).tolist(), batch.yaws[:, 0].tolist(), strict=True)
    assert set(seen) == {(False, 40), (True, -40)}
