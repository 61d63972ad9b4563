"""Training batches for the part detector, with augmentation of images and boxes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Doubles, Floats, Mask, Pixels
from samecar.data.boxes import centres, sides
from samecar.networks.hardware import Hardware
from samecar.viewpoint.network import SIZE


@dataclass(frozen=True)
class PartDataset:
    """Square images, with the five boxes and the yaw of each."""

    pixels: Pixels
    boxes: Floats
    yaws: Floats
    """N x 2: the yaw and its uncertainty, in degrees."""

    def __len__(self) -> int:
        return len(self.pixels)


class Batch(NamedTuple):
    """One batch, on the device that trains."""

    images: Tensor
    boxes: Tensor
    yaws: Tensor


def sample_batch(
    sets: list[PartDataset], count: int, hardware: Hardware, random: Generator
) -> Batch:
    """Sample each dataset by the square root of its size, so that a small one still counts."""
    shares = np.sqrt([len(each) for each in sets])
    counts = random.multinomial(count, shares / shares.sum())
    drawn = [
        (each, random.integers(len(each), size=n)) for each, n in zip(sets, counts, strict=True)
    ]
    pixels = np.concatenate([each.pixels[rows] for each, rows in drawn])
    boxes = np.concatenate([each.boxes[rows] for each, rows in drawn])
    yaws = np.concatenate([each.yaws[rows] for each, rows in drawn])
    images, boxes, is_mirrored = random_affine(hardware.images(pixels), boxes, random)
    yaws[is_mirrored, 0] *= -1
    images = colour_jitter(random_occlusion(images, random), random)
    images = images.contiguous(memory_format=torch.channels_last)
    return Batch(images, images.new_tensor(boxes), images.new_tensor(yaws))


def random_affine(images: Tensor, boxes: Floats, random: Generator) -> tuple[Tensor, Floats, Mask]:
    """Scale, rotate, shift and flip images and their boxes. Also return which were flipped."""
    count = len(images)
    is_mirrored, tilt = random.random(count) < 0.5, random.normal(0, 0.06, count)
    scales = random.uniform(0.88, 1.12, (count, 1)) * random.uniform(0.94, 1.06, (count, 2))
    scales[is_mirrored, 0] *= -1
    cos, sin = np.cos(tilt), np.sin(tilt)
    rotations = np.stack([cos, -sin, sin, cos], 1).reshape(-1, 2, 2)
    forwards = np.tile(np.eye(3), (count, 1, 1))
    forwards[:, :2, :2] = rotations * scales[:, None]
    forwards[:, :2, 2] = random.uniform(-0.12, 0.12, (count, 2))

    # A sampling grid runs from -1 to 1, and from the result back to the image.
    backwards = images.new_tensor(np.linalg.inv(forwards)[:, :2])
    grid = F.affine_grid(backwards, [count, 3, SIZE, SIZE], align_corners=False)
    images = F.grid_sample(images, grid, padding_mode="border", align_corners=False)
    middles = (2 * centres(boxes) - 1) @ forwards[:, :2, :2].mT + forwards[:, None, :2, 2]
    middles[(abs(middles) >= 1).any(-1)] = np.nan
    sizes = sides(boxes) * abs(scales[:, None])
    moved = np.concatenate([middles - sizes, middles + sizes], -1) / 2 + 0.5
    return images, moved.astype(np.float32), is_mirrored


def random_occlusion(images: Tensor, random: Generator) -> Tensor:
    """Blend in other images of the batch as reflections, and paste patches as occlusions."""
    others = images[random.permutation(len(images))].transpose(2, 3)
    reflections = (others - others.mean((2, 3), keepdim=True)).mean(1, keepdim=True)
    images = images + reflections * _each(images, random.uniform(-0.3, 0.5, len(images)).clip(0))
    for row in np.flatnonzero(random.random(len(images)) < 0.4):
        height, width = random.integers(SIZE // 10, SIZE * 2 // 5, 2)
        top, left = random.integers(SIZE - np.array([height, width]))
        patch = np.s_[row, :, top : top + height, left : left + width]
        images[patch] = others[patch]
    return images.clamp_(0, 1)


def colour_jitter(images: Tensor, random: Generator) -> Tensor:
    """Vary sharpness, colour, exposure and noise. Hues stay, since a red light means the rear."""
    count = len(images)

    def between(low: float, high: float, channels: int = 1) -> Tensor:
        return _each(images, random.uniform(low, high, (count, channels)))

    soft = F.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = soft.lerp(images, between(0, 2))
    # One in ten is grey, as under infrared.
    saturation = between(0.4, 1.3) * (between(0, 1) > 0.1)
    images = images.mean(1, keepdim=True).lerp(images, saturation).clamp_(1e-4, 1)
    images = images ** between(-0.5, 0.5).exp() * between(-0.5, 0.45).exp() * between(0.93, 1.07, 3)
    images = images.lerp(between(0.2, 0.8), between(-0.25, 0.3).clamp(min=0))
    return (images + torch.randn_like(images[:, :1]) * between(0, 0.02)).clamp_(0, 1)


def _each(images: Tensor, values: Doubles) -> Tensor:
    return images.new_tensor(values).view(len(images), -1, 1, 1)
