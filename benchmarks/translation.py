"""How far a translation moved its source towards the target, and whether colours stayed.

python -m benchmarks.translation SOURCE TRANSLATION TARGET
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import samecar
from samecar.data.decoding import decode
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.model import Model
from samecar.networks.architecture import Architecture
from samecar.style.measures import keeps_colour, kernel_distance
from samecar.style.translation import Translation

# Not the ResNet that the discriminators see through, which the generators learn to please.
JUDGE = Architecture(
    backbone="timm/densenet121.tv_in1k", stages=dict.fromkeys((1, 2, 3, 4), 1), pooling="average"
)
SAMPLE = 400


def main() -> None:
    """Print KID on each pooled stage of an ImageNet DenseNet-121, before and after."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "translation", "target"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--source-pattern")
    given = parser.parse_args()
    devices = Devices()
    judge = devices.hardware.for_inference(Model.create(JUDGE).network)
    with TemporaryDirectory() as cache:
        source, target = (
            Subset.whole(decode(crops, JUDGE.size, Path(cache)))
            for crops in (
                samecar.read(given.source, given.source_pattern),
                samecar.read(given.target),
            )
        )
        translated = Translation.open(given.translation, source).images(source, Path(cache))
        stages = (
            np.split(
                devices.embed(judge.pooled, images.sample(SAMPLE)),
                np.cumsum(judge.widths[:-1]),
                axis=1,
            )
            for images in (source, translated, target)
        )
        for stage, (*ours, theirs) in enumerate(zip(*stages, strict=True), start=1):
            before, after = (kernel_distance(each, theirs) for each in ours)
            print(f"stage {stage}: KID {before:.3g}, then {after:.3g} ({after / before - 1:+.0%})")
        kept = keeps_colour(source.pixels(slice(None)), translated.pixels(slice(None))).mean()
    print(f"{kept:.0%} of {len(source):,} images kept their colour")


if __name__ == "__main__":
    main()
