"""Whether a search holds up when the pictures are unlike those that the model learnt from.

Each vehicle of IMAGES is on two cameras, and named {vehicle}_{camera}.jpg. Every fifth is used. A
third of those are asked for at a time: half with their other crop in the gallery, and half as
strangers. The gallery holds both cameras, and no search is filtered.

    python -m benchmarks.changed_light MODEL IMAGES
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import samecar
from samecar.model import Model


def other_light(image: Image.Image) -> Image.Image:
    """Zoom in, raise the exposure and warm the colours."""
    width, height = image.size
    box = (0.05 * width, 0.06 * height, 0.95 * width, 0.96 * height)
    zoomed = np.asarray(image.crop(box)) / 255
    return Image.fromarray((255 * (zoomed**0.85 * (1.08, 1, 0.9)).clip(0, 1)).astype(np.uint8))


def measure(model: Model, pairs: list[tuple[Image.Image, Image.Image]]) -> str:
    """Ask with each vehicle's second crop."""
    cosine, found, strangers = [], {"second": [], None: []}, {"second": [], None: []}
    for turn in range(6):
        share = (np.arange(len(pairs)) + turn) % 6
        stored = [
            [pair[side] for pair, k in zip(pairs, share, strict=True) if k > side]
            for side in (0, 1)
        ]
        with tempfile.TemporaryDirectory() as folder:
            gallery = samecar.Gallery(Path(folder, "gallery"), model)
            for camera, images in zip(("first", "second"), stored, strict=True):
                gallery.add(images, camera=camera)
            gallery.link()
            for number in np.flatnonzero(share < 2):
                partner, query = pairs[number]
                for camera in found:
                    hits = gallery.search(query, camera=camera, top=len(gallery))
                    if share[number]:
                        found[camera].append(hits[0].id == gallery.id_of(partner))
                    else:
                        strangers[camera].append(hits[0].match)
                if share[number]:
                    cosine.append(
                        max(hits, key=lambda hit: hit.similarity).id == gallery.id_of(partner)
                    )
    figures = {
        "first hit right by cosine": cosine,
        "with the camera": found["second"],
        "with a photo alone": found[None],
        "strangers match with the camera": strangers["second"],
        "strangers match with a photo alone": strangers[None],
    }
    return ", ".join(f"{name} {np.mean(each):.0%}" for name, each in figures.items())


def main() -> None:
    """Print a line for each change."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("images", type=Path)
    options = parser.parse_args()
    model, files = samecar.load(options.model), sorted(options.images.glob("*.jpg"))
    pairs = [
        (Image.open(one).convert("RGB"), Image.open(other).convert("RGB"))
        for one, other in zip(files[::10], files[1::10], strict=True)
    ]
    changes = {
        "unchanged": pairs,
        "one camera in other light": [(one, other_light(other)) for one, other in pairs],
        "greyscale": [(one.convert("L"), other.convert("L")) for one, other in pairs],
    }
    for name, changed in changes.items():
        print(f"{name}: {measure(model, changed)}", flush=True)


if __name__ == "__main__":
    main()
