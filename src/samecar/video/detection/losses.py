"""What the student is asked to predict for each cell."""

import torch
from torch import Tensor
from torch.nn import functional as F

from samecar.video.detection.layout import STRIDE
from samecar.video.detection.network import cell_centres, read_cells

_SPREAD = 0.16
"""Of the Gaussian around a box's middle, as a share of the box's side."""
_NEAR, _PLATEAU = 0.1, 0.83
_GOOD_IOU = 0.7
_BOX_WEIGHT, _CLASS_WEIGHT = 3.0, 0.5


def detection_loss(maps: Tensor, targets: Tensor) -> Tensor:
    """Score a batch against N x K x 6 targets: box, teacher's score and class. Padding scores 0.

    As in TTFNet (Liu et al., 2020), all the cells near a box's middle learn that box, which makes
    short training go far. Scores learn by the quality focal loss (Li et al., 2020), so a cell
    whose box is poor learns a low score.
    """
    logits, boxes, classes = read_cells(maps)
    closeness, cells, wanted = _assign(cell_centres(maps), targets)
    overlap, scores = _paired_iou(boxes, wanted[..., :4]), wanted[..., 4]

    quality = (overlap.detach() / _GOOD_IOU).clamp(max=1)
    heat = (closeness / _PLATEAU).clamp(max=1) * quality * scores
    errors = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    # A large vehicle covers many cells, and must not outweigh many small ones.
    balance = torch.where(closeness > _NEAR / 2, 2 / cells.sqrt(), 1)
    score_loss = (errors * (heat - logits.sigmoid()).abs() * balance).sum()

    weights = (closeness > _NEAR) * closeness * scores / cells
    class_errors = F.cross_entropy(classes.mT, wanted[..., 5].long(), reduction="none")
    other_loss = (weights * (_BOX_WEIGHT * (1 - overlap) + _CLASS_WEIGHT * class_errors)).sum()
    return (score_loss + other_loss) / targets[..., 4].sum().clamp(min=1)


def _assign(points: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: its closeness to the nearest target, that target's cells, and the target."""
    near, far = targets[:, :, None, :2], targets[:, :, None, 2:4]
    offsets = (points - (near + far) / 2) / (_SPREAD * (far - near)).clamp(min=0.4 * STRIDE)
    bells = (-offsets.square().sum(3) / 2).clamp(min=-30).exp() * (targets[..., 4:5] > 0)
    bells = bells / bells.amax(2, keepdim=True).clamp(min=1e-6)
    closeness, nearest = bells.max(1)
    cells = bells.sum(2).gather(1, nearest).clamp(min=1)
    return closeness, cells, targets.take_along_dim(nearest[..., None], 1)


def _paired_iou(first: Tensor, second: Tensor) -> Tensor:
    low, high = first[..., :2].maximum(second[..., :2]), first[..., 2:].minimum(second[..., 2:])
    shared = _area(low, high)
    return shared / (_area(*first.chunk(2, -1)) + _area(*second.chunk(2, -1)) - shared + 1e-6)


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(-1)
    return width * height
