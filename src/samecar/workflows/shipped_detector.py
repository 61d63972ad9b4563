"""Reproduce the part detector that ships in the package.

    python -m samecar.workflows.shipped_detector CAR_PARTS HCMC_IMAGES OUT

It appears in OUT/shipped. The same command resumes.
"""

import sys
from contextlib import chdir
from pathlib import Path

from samecar.synthetic import render_town
from samecar.viewpoint.datasets import BOXES_FILE
from samecar.viewpoint.datasets.car_parts import crop_car_parts
from samecar.viewpoint.datasets.hcmc import label_hcmc
from samecar.viewpoint.detector import Detector
from samecar.workflows.train_detector import FROM_SCRATCH, train_detector

_COMMAND = "python -m samecar.workflows.shipped_detector CAR_PARTS HCMC_IMAGES OUT"
_TOWN, _CAR_PARTS, _HCMC = (Path("data", name) for name in ("town", "car-parts", "hcmc-2cam"))


def make(car_parts: Path, hcmc: Path) -> None:
    """In the current folder, train a first detector, label more images with it, and train on."""
    boxes = [folder / BOXES_FILE for folder in (_TOWN, _CAR_PARTS, _HCMC)]
    crop_car_parts(car_parts, _CAR_PARTS)
    if not (_TOWN / "town.csv").exists():
        render_town(
            _TOWN, style="varied", vehicles=3000, images_per_vehicle=3, cameras=3000, seed=0
        )
    train_detector(boxes[:2], Path("first"), start=FROM_SCRATCH, settings={"rate": 0.0005})
    label_hcmc(hcmc, Detector.load(Path("first")), _HCMC)
    last = train_detector(
        boxes, Path("last"), start="first", settings={"rounds": 10, "rate": 0.0004}
    )
    card = last.card.model_copy(update={"commands": [_COMMAND]})
    Detector(last.network, card).save(Path("shipped"))


if __name__ == "__main__":
    car_parts, hcmc, out = (Path(each).resolve() for each in sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    with chdir(out):
        make(car_parts, hcmc)
