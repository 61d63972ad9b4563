"""Whether a translation kept its vehicles, and how far it moved towards the target."""

import numpy as np
from PIL import Image

from samecar.arrays import Doubles, Floats, Mask, Pixels

# In CIELAB. Light may change more than hue and chroma, since cameras' exposures do differ.
MOST_CHROMA_SHIFT, MOST_LIGHTNESS_SHIFT = 10, 20
_LEAST_VARIETY, _LEAST_LIKENESS = 0.25, 0.3


def keeps_colour(originals: Pixels, translated: Pixels) -> Mask:
    """Mark the images whose middle half has much the same mean colour as before."""
    shift = _middle_colours(translated) - _middle_colours(originals)
    chroma = np.hypot(shift[:, 1], shift[:, 2])
    return (chroma <= MOST_CHROMA_SHIFT) & (np.abs(shift[:, 0]) <= MOST_LIGHTNESS_SHIFT)


def collapse(originals: Pixels, translated: Pixels) -> str | None:
    """Say how a translator has failed, if it has."""
    before, after = (images.mean(3).reshape(len(images), -1) for images in (originals, translated))
    if after.std(0).mean() < _LEAST_VARIETY * before.std(0).mean():
        return "it draws much the same picture for every image"
    before, after = (grey - grey.mean(1, keepdims=True) for grey in (before, after))
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    if np.median((before * after).sum(1) / (lengths + 1e-9)) < _LEAST_LIKENESS:
        return "its pictures no longer look like the images that it was given"
    return None


def kernel_distance(first: Floats, second: Floats) -> float:
    """KID (Binkowski et al., ICLR 2018): the unbiased squared MMD under a cubic kernel."""

    def mean_kernel(left: Floats, right: Floats) -> float:
        kernel = (left.astype(np.float64) @ right.T / left.shape[1] + 1) ** 3
        return float(
            kernel[~np.eye(len(left), dtype=bool)].mean() if left is right else kernel.mean()
        )

    return mean_kernel(first, first) + mean_kernel(second, second) - 2 * mean_kernel(first, second)


def _middle_colours(images: Pixels) -> Doubles:
    margin = images.shape[1] // 4
    means = images[:, margin:-margin, margin:-margin].mean((1, 2)).round().astype(np.uint8)
    lab = np.asarray(Image.fromarray(means[None]).convert("LAB"))[0]
    return np.column_stack([lab[:, 0] * (100 / 255), lab[:, 1:].view(np.int8)])
