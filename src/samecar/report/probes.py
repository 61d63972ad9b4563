"""Small experiments on a model, after Figures 6 and 8 of the dual-level viewpoint paper."""

import matplotlib as mpl
import numpy as np
import torch
from PIL import Image, ImageEnhance

from samecar.arrays import Floats, Ints
from samecar.data.sampling import members
from samecar.data.subset import Subset
from samecar.model import Model
from samecar.report.sheets import contact_sheet

_IMAGES_SHOWN = 8
_VEHICLES, _IMAGES_EACH = 10, 4
_CHANGE = 0.2
_CHANGES = {
    "brightness": ImageEnhance.Brightness,
    "contrast": ImageEnhance.Contrast,
    "saturation": ImageEnhance.Color,
}


def attention_sheet(images: Subset, start: Model, model: Model) -> Image.Image:
    """Show where each model's last pooled stage responds most."""
    shown = images.sample(_IMAGES_SHOWN)
    pictures = [shown.picture(row) for row in range(len(shown))]
    batch = torch.from_numpy(shown.pixels(slice(None))).permute(0, 3, 1, 2) / 255
    rows = [("Crop", pictures)]
    for caption, each in (("Before", start), ("After", model)):
        with torch.inference_mode():
            energies = each.network.maps(batch)[-1].norm(dim=1).numpy()
        rows.append((caption, list(map(_overlay, pictures, energies))))
    return contact_sheet(rows, cell=112)


def distances_under_changes(
    images: Subset, vehicles: Ints, model: Model
) -> dict[str, tuple[Floats, Floats]]:
    """Measure like and unlike pairs, with each image changed at random by 20% up or down."""
    random = np.random.default_rng(0)
    found = members(vehicles)
    chosen = random.permutation(len(found))[:_VEHICLES]
    rows = np.concatenate([random.permutation(found[place])[:_IMAGES_EACH] for place in chosen])
    pictures = list(map(Image.fromarray, images.pixels(rows)))
    first, second = np.triu_indices(len(rows), 1)
    same = vehicles[rows[first]] == vehicles[rows[second]]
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
