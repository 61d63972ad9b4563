"""A histogram of a vehicle's colours, in operations that any runtime can export."""

import torch
from torch import Tensor
from torch.nn import functional as F

_BRIGHTNESS_BINS, _CHROMA_BINS = 8, 7
COLOUR_BINS = _BRIGHTNESS_BINS * _CHROMA_BINS**2
_SIDE, _MARGIN = 32, 0.15


def colour_histograms(images: Tensor) -> Tensor:
    """From N x 3 x size x size in 0 to 1 to square-rooted histograms of each image's middle."""
    small = F.avg_pool2d(images, images.shape[2] // _SIDE)
    margin = round(_MARGIN * small.shape[2])
    red, green, blue = small[:, :, margin:-margin, margin:-margin].flatten(2).unbind(1)
    brightness = 0.299 * red + 0.587 * green + 0.114 * blue
    blueness, redness = (_chroma_bins(each - brightness) for each in (blue, red))
    chroma = (blueness[..., None] * redness[..., None, :]).flatten(2)
    counts = _soft_bins(brightness, _BRIGHTNESS_BINS).transpose(1, 2) @ chroma
    return F.normalize(counts.flatten(1).sqrt())


def _chroma_bins(chroma: Tensor) -> Tensor:
    # Most paint is nearly grey, so the bins are narrowest there.
    return _soft_bins(0.5 + 0.65 * chroma / (chroma.abs() + 0.1), _CHROMA_BINS)


def _soft_bins(values: Tensor, count: int) -> Tensor:
    """Share each value in 0 to 1 between its two nearest bins."""
    positions = values.clamp(0, 1)[..., None] * (count - 1)
    return (1 - (positions - torch.arange(count, device=values.device)).abs()).clamp(min=0)
