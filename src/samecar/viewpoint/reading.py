"""From the network's maps to boxes and a yaw."""

import torch
from torch import Tensor
from torch.nn import functional as F

from samecar.viewpoint.network import GRID, MOST_OF_A_KIND, Maps, bin_yaws, cell_centres
from samecar.viewpoint.parts import KIND_OF_PART, RANK_OF_PART

# A peak with less of its map's probability than this is noise, whatever the count says.
_FAINTEST_PEAK = 0.05
_YAW_REACH = torch.pi / 4


def read_parts(maps: Maps) -> Tensor:
    """Return N x 5 x 4 boxes: at each map's highest peaks, as many as are counted."""
    chances = maps.places.flatten(2).softmax(2).view_as(maps.places)
    around = _sum_of_neighbours(chances)
    is_peak = chances == F.max_pool2d(chances, 3, 1, 1)
    strengths, cells = (around * is_peak).flatten(2).topk(MOST_OF_A_KIND)

    # The cells round a peak vote on its box.
    votes = torch.cat([maps.boxes[:, :, :2] + cell_centres(chances), maps.boxes[:, :, 2:]], 2)
    votes = _sum_of_neighbours((votes * chances[:, :, None]).flatten(1, 2)).view_as(votes)
    votes = (votes / around[:, :, None]).flatten(3).take_along_dim(cells[:, :, None], 3).mT
    centres, halves = votes[..., :2], votes[..., 2:].exp() / 2
    boxes = (torch.cat([centres - halves, centres + halves], -1) / GRID).clamp(0, 1)

    more_than = 1 - maps.counts.softmax(2).cumsum(2)[..., :MOST_OF_A_KIND]
    shows = (more_than > 0.5) & (strengths > _FAINTEST_PEAK)
    return boxes.where(shows[..., None], torch.nan)[:, KIND_OF_PART, RANK_OF_PART]


def read_yaws(maps: Maps) -> Tensor:
    """Return the degrees at the likeliest arc. A mean of front and rear would be a side."""
    turns, chances = bin_yaws(maps.yaws), maps.yaws.softmax(1)
    is_near = ((turns[:, None] - turns).abs() - torch.pi).abs() > torch.pi - _YAW_REACH
    chances = chances * is_near[(chances @ is_near.float()).argmax(1)]
    degrees = torch.atan2(chances @ turns.sin(), chances @ turns.cos()).rad2deg()
    return (degrees + 360) % 360


def _sum_of_neighbours(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 3, 1, 1, divisor_override=1)
