"""A trained part detector: a folder with its weights and its card."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Floats, Pixels
from samecar.errors import InputError
from samecar.fingerprints import contents_of
from samecar.networks.hardware import Hardware
from samecar.progress import with_progress
from samecar.storage import read_record, replacing, write_record
from samecar.viewpoint.network import SIZE, PartNetwork, Predictions
from samecar.viewpoint.parts import no_parts
from samecar.viewpoint.postprocess import decode_boxes, decode_yaws

SHIPPED = Path(__file__).parent / "shipped"
CARD_FILE, WEIGHTS_FILE = "detector.json", "detector.safetensors"


class Source(BaseModel):
    """A set of boxes that a detector learned from."""

    name: str
    images: int
    credit: str = ""


class DetectorCard(BaseModel):
    """Format 1 is `PartNetwork` at 96 pixels, with weights in half precision."""

    format: int = 1
    started_from: str
    learned_from: list[Source] = []
    commands: list[str] = []
    """The commands that reproduce it."""

    def extended(self, sources: list[Source], command: str) -> "DetectorCard":
        """Return the card of this detector after more training."""
        return DetectorCard(
            started_from=self.started_from,
            learned_from=[*self.learned_from, *(s for s in sources if s not in self.learned_from)],
            commands=[*self.commands, command],
        )


@dataclass(frozen=True)
class Detector:
    """Finds the parts and the yaw of each crop, from that crop alone."""

    network: PartNetwork
    card: DetectorCard

    @classmethod
    def load(cls, folder: Path | None = None) -> "Detector":
        """Open a folder that train-detector wrote, or else the built-in detector."""
        weights = _weights_in(folder)
        card = read_record(weights.with_name(CARD_FILE), DetectorCard)
        # Random starting weights would move the generator that a seeded run draws from.
        with torch.random.fork_rng(devices=[]):
            network = PartNetwork()
        try:
            network.load_state_dict(safetensors.torch.load_file(weights))
        except (SafetensorError, RuntimeError) as error:
            raise InputError(f"{weights} is damaged, or is not a part detector.") from error
        return cls(network, card)

    def save(self, folder: Path) -> None:
        tensors = {
            name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
            for name, tensor in self.network.state_dict().items()
        }
        with replacing(folder / WEIGHTS_FILE) as partial:
            partial.write_bytes(safetensors.torch.save(tensors))
        write_record(folder / CARD_FILE, self.card)

    def detect(self, pixels: Pixels, device: str | None = None) -> tuple[Floats, Floats]:
        """Return the boxes and the yaws of square images of any size."""
        hardware = Hardware.of(device)
        network = hardware.for_inference(self.network)

        def with_flip(images: Tensor) -> Tensor:
            images = F.interpolate(images, SIZE, mode="bilinear", antialias=True)
            plain, flipped = (
                Predictions.unpack(network(x).float()) for x in (images, images.flip(3))
            )
            with torch.autocast(images.device.type, enabled=False):
                maps = Predictions(
                    *((a + b) / 2 for a, b in zip(plain, flipped.mirrored(), strict=True))
                )
                return torch.cat([decode_boxes(maps).flatten(1), decode_yaws(maps)[:, None]], 1)

        boxes, yaws = no_parts(len(pixels)), np.empty(len(pixels), np.float32)
        step = hardware.batch_size(SIZE)
        for start in with_progress(range(0, len(pixels), step), "Finding parts"):
            rows = slice(start, start + step)
            found = hardware.apply(with_flip, pixels[rows])
            boxes[rows], yaws[rows] = found[:, :-1].reshape(boxes[rows].shape), found[:, -1]
        return boxes, yaws


def fingerprint(folder: Path | None = None) -> str:
    """Identify a detector by its weights."""
    return contents_of(_weights_in(folder))


def _weights_in(folder: Path | None) -> Path:
    folder = (folder or SHIPPED).expanduser()
    if not all((folder / name).is_file() for name in (CARD_FILE, WEIGHTS_FILE)):
        raise InputError(f"{folder} is not a part detector: a folder that train-detector wrote.")
    return folder / WEIGHTS_FILE
