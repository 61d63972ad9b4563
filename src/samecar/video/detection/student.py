"""A trained student: the small detector that does the everyday work, and its file."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from scipy.special import expit, logit

from samecar import kernels
from samecar.arrays import Floats, Pixels
from samecar.networks.hardware import Hardware
from samecar.progress import say
from samecar.storage import replacing
from samecar.video.detection.boxes import POSSIBLE, Detections
from samecar.video.detection.fused import FusedStudent
from samecar.video.detection.layout import STRIDE
from samecar.video.detection.network import MAX_LOG_DISTANCE, UNIT_PIXELS, StudentNetwork
from samecar.video.detection.tiling import shrunk
from samecar.video.frames import Frame

FORMAT = "1"
_SAME_IOU = 0.4
_EDGE_PIXELS = 2
_MOST_CELLS = 2000


@dataclass(frozen=True, eq=False)
class Student:
    """A network, and for each camera that it has learned, the pixels to shrink a frame to."""

    network: StudentNetwork
    cameras: dict[str, int]
    hardware: Hardware

    @classmethod
    def load(cls, path: Path, teacher: str, hardware: Hardware) -> "Student | None":
        """Open the file if it is whole and was distilled from this teacher. Otherwise give None."""
        try:
            with safe_open(path, "pt") as file:
                card = file.metadata() or {}
            if (card["format"], card["teacher"]) != (FORMAT, teacher):
                return None
            with torch.random.fork_rng(devices=[]):
                network = StudentNetwork()
            network.load_state_dict(safetensors.torch.load_file(path))
            return cls(network.to(hardware.device).eval(), json.loads(card["cameras"]), hardware)
        except (SafetensorError, KeyError, ValueError, RuntimeError):
            say(f"{path} is damaged, so the small detector will be trained again.")
            return None

    def save(self, path: Path, teacher: str) -> None:
        card = {"format": FORMAT, "teacher": teacher, "cameras": json.dumps(self.cameras)}
        tensors = {
            name: each.cpu().contiguous() for name, each in self.network.state_dict().items()
        }
        with replacing(path) as partial:
            partial.write_bytes(safetensors.torch.save(tensors, card))

    def detect(self, frame: Frame, pixels: int) -> Detections:
        """Find the vehicles in a frame, shrunk to this many pixels."""
        size = shrunk(frame.size, pixels)
        found = _decode(self._maps(frame.rgb(size))[0]).merged(_SAME_IOU)
        edges = np.array([0, 0, *size])
        # Touching the edge is how the choice of best shots knows that a vehicle is cut off.
        np.copyto(found.boxes, edges, where=abs(found.boxes - edges) < _EDGE_PIXELS)
        return found.resized(size, frame.size)

    def _maps(self, image: Pixels) -> Floats:
        if self.hardware.device.type == "cpu" and kernels.are_enabled():
            return self._fused(image)
        return self.hardware.apply(self.network, image[None])

    @cached_property
    def _fused(self) -> FusedStudent:
        return FusedStudent(
            {name: each.numpy() for name, each in self.network.state_dict().items()}
        )


def _decode(maps: Floats) -> Detections:
    """As `read_cells`, for likely cells only. PyTorch's threads would slow the video decoder."""
    rows, columns = np.nonzero(maps[0] >= logit(POSSIBLE))
    best = np.argsort(-maps[0, rows, columns], kind="stable")[:_MOST_CELLS]
    cells = maps[:, rows[best], columns[best]].T.astype(np.float64)
    points = STRIDE * (np.column_stack([columns[best], rows[best]] * 2) + 0.5)
    distances = UNIT_PIXELS * np.exp(np.minimum(cells[:, 1:5], MAX_LOG_DISTANCE))
    return Detections(
        points + distances * [-1, -1, 1, 1], expit(cells[:, 0]), cells[:, 5:].argmax(1)
    )
