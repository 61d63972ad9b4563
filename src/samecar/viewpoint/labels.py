"""The viewpoint labels of a set of images."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy
from filelock import FileLock
from safetensors import SafetensorError

from samecar.arrays import Floats
from samecar.data.decoding import Decoded
from samecar.fingerprints import digest
from samecar.storage import cache_folder, replacing
from samecar.viewpoint.angles import part_angles
from samecar.viewpoint.boxes import read_boxes
from samecar.viewpoint.detector import Detector, fingerprint

_CACHE_FORMAT = 1


class Viewpoints(NamedTuple):
    """One row an image."""

    angle: Floats
    """The paper's angle, from 0 to 180, or NO_ANGLE."""
    yaw: Floats
    """Degrees round the vehicle: 0 sees its front, 90 its left side, 180 its rear."""
    boxes: Floats
    """N x 5 x 4, as `samecar.viewpoint.parts` describes."""


def label_viewpoints(
    decoded: Decoded,
    *,
    boxes: Path | None = None,
    detector: Path | None = None,
    device: str | None = None,
) -> Viewpoints:
    """Label each image with the shipped detector, or with the one in the folder `detector`.

    A file of `boxes` replaces the detector's parts. It may cover more images than these.
    """
    given = None if boxes is None else read_boxes(boxes, decoded.crops, allow_others=True)
    found, yaws = _detected(decoded, detector, device)
    parts = found if given is None else given
    return Viewpoints(part_angles(parts, decoded.shapes), yaws, parts)


def _detected(decoded: Decoded, detector: Path | None, device: str | None) -> tuple[Floats, Floats]:
    key = digest([decoded.pixels.shape, fingerprint(detector), *decoded.digests])
    path = cache_folder() / f"viewpoints-{_CACHE_FORMAT}" / f"{key}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    # The processes of one run must agree, so the first detects and the others read its result.
    with FileLock(path.with_suffix(".lock")):
        with suppress(OSError, SafetensorError):
            stored = safetensors.numpy.load(path.read_bytes())
            return stored["boxes"], stored["yaws"]
        boxes, yaws = Detector.load(detector).detect(decoded.pixels, device)
        with replacing(path) as partial:
            partial.write_bytes(safetensors.numpy.save({"boxes": boxes, "yaws": yaws}))
    return boxes, yaws
