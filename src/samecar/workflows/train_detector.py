"""Train a part detector on boxes."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from samecar.data.crops import Crops
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.engine.budget import Budget
from samecar.engine.devices import Devices
from samecar.engine.loop import run_stage
from samecar.engine.run import Request, Run
from samecar.errors import InputError
from samecar.outputs import check_output
from samecar.progress import say
from samecar.settings import Layer, resolve
from samecar.viewpoint.batches import PartDataset
from samecar.viewpoint.boxes import BoxFile, match_rows, open_boxes
from samecar.viewpoint.boxes.records import Annotated
from samecar.viewpoint.detector import Detector, DetectorCard, Source, fingerprint
from samecar.viewpoint.network import BACKBONE, PartNetwork
from samecar.viewpoint.parts import best_parts
from samecar.viewpoint.training import DetectorLearner, DetectorSettings

FROM_SCRATCH = "imagenet"

_DECODED_SIZE = 112
_STAGE = "Training"


def train_detector(
    boxes: Sequence[Path],
    out: Path,
    *,
    images: Path | None = None,
    start: str | None = None,
    settings: Layer | None = None,
    device: str | None = None,
) -> Detector:
    """Train on one or more box files, and save the detector in `out`. Calling again resumes.

    `start` is a detector's folder or FROM_SCRATCH. Without it, the shipped detector is tuned.
    """
    check_output(out, folder=True, inputs=[*boxes, images, start])
    plan = resolve(DetectorSettings, settings or {})
    files = [open_boxes(path) for path in boxes]
    listed = [_annotated_crops(file, images) for file in files]
    folder = Path(start) if start else None
    earlier = None if start == FROM_SCRATCH else Detector.load(folder)
    if earlier is None and any(image.yaw is None for file in files for image in file.images):
        raise InputError(f"--from {FROM_SCRATCH} needs COCO files that give every image's yaw.")

    request = Request(command="train-detector", settings=plan.model_dump(mode="json"))
    with Run.open(out, request, devices := Devices(device)) as run:
        sets = [_dataset(*each, earlier, run.cache, device) for each in listed]
        run.begin({"start": fingerprint(folder) if earlier else BACKBONE, "data": _hash(sets)})
        torch.manual_seed(plan.seed)
        network = earlier.network if earlier else PartNetwork(pretrained=True)
        learner = DetectorLearner(network, [dataset for dataset, _ in sets], plan, devices)
        run_stage(_STAGE, learner, run, seed=plan.seed, budget=Budget(plan.minutes))

        past = earlier.card if earlier else DetectorCard(started_from=BACKBONE)
        command = _command(boxes, out, images, start, plan)
        detector = Detector(network, past.extended([_source(file) for file in files], command))
        if devices.is_first:
            detector.save(out)
    say(f"Saved. Use it with: samecar viewpoints DATA --detector {out} --out FILE.csv")
    return detector


def _annotated_crops(file: BoxFile, images: Path | None) -> tuple[Crops, list[Annotated]]:
    try:
        crops = read(images or _folder_of_images(file.path))
    except InputError as error:
        raise InputError(f"{error} Say where the crops are with --images.") from error
    matched = match_rows(file, crops)
    return crops.take(np.array(list(matched), np.int64)), list(matched.values())


def _folder_of_images(boxes: Path) -> Path:
    """Exports keep the images with the boxes, or at the same path with `images` for `labels`."""
    folder = (boxes if boxes.is_dir() else boxes.parent).resolve()
    for above in (folder, folder.parent):
        if above.name in ("labels", "annotations"):
            beside = above.with_name("images") / folder.relative_to(above)
            return beside if beside.is_dir() else folder
    return folder


def _dataset(
    crops: Crops,
    annotated: list[Annotated],
    earlier: Detector | None,
    cache: Path,
    device: str | None,
) -> tuple[PartDataset, str]:
    decoded = decode(crops, _DECODED_SIZE, cache)
    kept = [annotated[row] for row in decoded.rows]
    yaws = np.array([(image.yaw, image.yaw_error) for image in kept], np.float32)
    if earlier and (unknown := np.isnan(yaws[:, 0])).any():
        # Where a file gives no yaw, the starting detector's prediction is the target.
        yaws[unknown, 0] = earlier.detect(decoded.pixels, device)[1][unknown]
    boxes = np.stack([best_parts(image.boxes) for image in kept])
    labels = repr([(image.boxes, image.yaw, image.yaw_error) for image in kept])
    return PartDataset(decoded.pixels, boxes, yaws), "".join(decoded.digests) + labels


def _hash(sets: list[tuple[PartDataset, str]]) -> str:
    return hashlib.sha256("".join(text for _, text in sets).encode()).hexdigest()


def _source(file: BoxFile) -> Source:
    return Source(name=file.path.as_posix(), images=len(file.images), credit=file.credit)


def _command(
    boxes: Sequence[Path], out: Path, images: Path | None, start: str | None, plan: DetectorSettings
) -> str:
    words = ["samecar", "train-detector", *boxes, "--out", out]
    for option, value in [("--images", images), ("--from", start)]:
        words += [option, value] if value else []
    for name, setting in plan.model_dump(exclude_defaults=True).items():
        words += ["--set", f"{name}={setting}"]
    return shlex.join(map(str, words))
