"""Decode the network's raw outputs into boxes and a yaw."""

import torch
from torch import Tensor
from torch.nn import functional as F

from samecar.viewpoint.network import GRID, MAX_PER_KIND, Predictions, bin_yaws, cell_centres
from samecar.viewpoint.parts import KIND_OF_PART, RANK_OF_PART

# A peak with less of its map's probability than this is noise, whatever the count says.
_MIN_PEAK = 0.05
_YAW_REACH = torch.pi / 4


def decode_boxes(maps: Predictions) -> Tensor:
    """Return N x 5 x 4 boxes: each heatmap's highest peaks, up to the predicted count."""
    probabilities = maps.heatmaps.flatten(2).softmax(2).view_as(maps.heatmaps)
    around = _sum_of_neighbours(probabilities)
    is_peak = probabilities == F.max_pool2d(probabilities, 3, 1, 1)
    strengths, cells = (around * is_peak).flatten(2).topk(MAX_PER_KIND)

    # The cells round a peak vote on its box.
    votes = torch.cat([maps.boxes[:, :, :2] + cell_centres(probabilities), maps.boxes[:, :, 2:]], 2)
    votes = _sum_of_neighbours((votes * probabilities[:, :, None]).flatten(1, 2)).view_as(votes)
    votes = (votes / around[:, :, None]).flatten(3).take_along_dim(cells[:, :, None], 3).mT
    centres, halves = votes[..., :2], votes[..., 2:].exp() / 2
    boxes = (torch.cat([centres - halves, centres + halves], -1) / GRID).clamp(0, 1)

    more_than = 1 - maps.counts.softmax(2).cumsum(2)[..., :MAX_PER_KIND]
    visible = (more_than > 0.5) & (strengths > _MIN_PEAK)
    return boxes.where(visible[..., None], torch.nan)[:, KIND_OF_PART, RANK_OF_PART]


def decode_yaws(maps: Predictions) -> Tensor:
    """Return the circular mean around the mode. A plain mean of front and rear would be a side."""
    angles, probabilities = bin_yaws(maps.yaws), maps.yaws.softmax(1)
    is_near = ((angles[:, None] - angles).abs() - torch.pi).abs() > torch.pi - _YAW_REACH
    probabilities = probabilities * is_near[(probabilities @ is_near.float()).argmax(1)]
    degrees = torch.atan2(probabilities @ angles.sin(), probabilities @ angles.cos()).rad2deg()
    return (degrees + 360) % 360


def _sum_of_neighbours(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 3, 1, 1, divisor_override=1)
