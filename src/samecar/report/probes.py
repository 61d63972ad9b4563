"""Small experiments on a model, after Figures 6 and 8 of the dual-level viewpoint paper."""

import matplotlib as mpl
import numpy as np
import torch
from PIL import Image, ImageEnhance

from samecar.arrays import Floats, Ints
from samecar.data.groups import members
from samecar.data.subset import Subset
from samecar.model import Model

_IMAGES_SHOWN = 11
_PAIRS, _IMAGES_EACH = 1500, 8
_CHANGE = 0.2
_CHANGES = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
}


def attention_rows(
    images: Subset, start: Model, model: Model
) -> list[tuple[str, list[Image.Image]]]:
    """Return some crops, then each model's activation map over them."""
    shown = images.sample(_IMAGES_SHOWN)
    pictures = [shown.picture(row) for row in range(len(shown))]
    batch = torch.from_numpy(shown.pixels(slice(None))).permute(0, 3, 1, 2) / 255
    rows = [("Crops", pictures)]
    for caption, each in (("Starting model", start), ("New model", model)):
        with torch.inference_mode():
            energies = each.network.maps(batch)[-1].norm(dim=1).numpy()
        rows.append((caption, list(map(_overlay, pictures, energies))))
    return rows


def distances_under_changes(
    images: Subset, vehicles: Ints, model: Model, most_images: int
) -> dict[str, tuple[Floats, Floats]]:
    """Return the distances within matching pairs and other pairs, under each change of light."""
    random = np.random.default_rng(0)
    found = members(vehicles)
    groups = [random.permutation(found[k])[:_IMAGES_EACH] for k in random.permutation(len(found))]
    matching = np.cumsum([len(rows) * (len(rows) - 1) // 2 for rows in groups])
    rows = np.concatenate(groups[: np.searchsorted(matching, _PAIRS) + 1])[:most_images]
    pictures = list(map(Image.fromarray, images.pixels(rows)))
    first, second = np.triu_indices(len(rows), 1)
    same = vehicles[rows[first]] == vehicles[rows[second]]
    count = min(_PAIRS, same.sum(), (~same).sum())
    chosen = np.concatenate([random.permutation(np.flatnonzero(k))[:count] for k in (same, ~same)])
    first, second, same = first[chosen], second[chosen], same[chosen]
    versions = {"unchanged": pictures} | {
        name: [change(each).enhance(1 + random.choice([-_CHANGE, _CHANGE])) for each in pictures]
        for name, change in _CHANGES.items()
    }
    distances = {}
    for name, version in versions.items():
        embeddings = model.embed(version)
        apart = np.linalg.norm(embeddings[first] - embeddings[second], axis=1)
        distances[name] = apart[same], apart[~same]
    return distances


def _overlay(picture: Image.Image, energy: Floats) -> Image.Image:
    scaled = (energy - energy.min()) / (np.ptp(energy) + 1e-9)
    smooth = np.asarray(Image.fromarray(scaled).resize(picture.size, Image.Resampling.BILINEAR))
    heat = mpl.colormaps["turbo"](smooth, bytes=True)[..., :3]
    return Image.blend(picture, Image.fromarray(heat), 0.45)
