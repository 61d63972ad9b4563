"""The one detector that all cameras share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from samecar.arrays import Pixels
from samecar.video.detection.boxes import CONFIDENT, Detections, sides
from samecar.video.detection.views import detect_tiled, detect_whole
from samecar.video.files import Video
from samecar.video.frames import Frame

if TYPE_CHECKING:
    from samecar.networks.hardware import Hardware
    from samecar.video.detection.teacher import Teacher

DEFAULT_DETECTOR = "facebook/detr-resnet-50"


class Detector:
    """Finds vehicles with a model from the hub, or from a local folder."""

    def __init__(
        self,
        name: str | Path | None = None,
        *,
        device: str | None = None,
        folder: Path | None = None,
        live: bool = False,
    ) -> None:
        self.name, self._device = str(name or DEFAULT_DETECTOR), device

    @cached_property
    def hardware(self) -> "Hardware":
        from samecar.networks.hardware import Hardware

        return Hardware.of(self._device)

    @cached_property
    def teacher(self) -> "Teacher":
        from samecar.video.detection.teacher import Teacher

        return Teacher(self.name, self.hardware)

    def find(self, image: Pixels) -> Detections:
        """Return the vehicles in one still RGB image, largest first."""
        frame = Frame.from_rgb(image)
        found = detect_tiled(self.teacher, frame)
        found = found[found.scores >= CONFIDENT]
        return found[np.argsort(-sides(found.boxes).prod(1), kind="stable")]

    def prepare(self, cameras: Mapping[str, Sequence[Video]]) -> None:
        """Get ready for these videos."""

    def detect(self, camera: str, frame: Frame) -> Detections:
        """Return the vehicles in a camera's next frame."""
        return detect_whole(self.teacher, frame)
