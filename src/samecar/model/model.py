"""A network with its card. PyTorch is imported only by what needs it."""

import hashlib
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike
from safetensors import SafetensorError

from samecar.arrays import Floats, Pixels
from samecar.data.images import Images
from samecar.errors import InputError, TrainingError
from samecar.model.card import (
    CARD_FILE,
    WEIGHTS_FILE,
    Card,
    Preprocessing,
    is_timm_name,
    model_folder,
)
from samecar.model.inference import Encoder, encoder_for, runs_on_kernels
from samecar.model.pixels import square_batches
from samecar.model.weights import Weights, standard_shapes, weights_of
from samecar.networks.architecture import Architecture
from samecar.networks.gpus import means_cpu
from samecar.settings import resolve
from samecar.storage import read_record, replacing, write_record
from samecar.threads import in_own_thread

if TYPE_CHECKING:
    from samecar.networks.embedder import Embedder


class Model:
    """Turns crops of vehicles into embeddings, whose dot product says how alike two crops are.

    Attributes:
        card: The architecture and preprocessing, and how the model was made.
        size: The side in pixels of the square to which each crop is resized.
        dimension: The length of an embedding.
    """

    def __init__(
        self, card: Card, network: "Embedder | Weights", device: str | None = None
    ) -> None:
        self.card, self.size = card, card.architecture.size
        if isinstance(network, dict):
            self.dimension = len(network.get("projection.bias", network["neck.bias"]))
        else:
            self.dimension = network.eval().dimension
        self._source = network
        self._hardware = None
        if not (means_cpu(device) and runs_on_kernels(card.architecture)):
            from samecar.networks.hardware import Hardware

            self._hardware = Hardware.of(device)

    @classmethod
    def create(
        cls, design: Architecture, weights: Path | None = None, device: str | None = None
    ) -> "Model":
        """Start from ImageNet weights, which are downloaded unless `weights` names a copy."""
        from samecar.networks.backbone import published_settings

        published = published_settings(design.backbone)
        preprocessing = Preprocessing(mean=published.mean, std=published.std)
        card = Card(architecture=design, preprocessing=preprocessing)
        return cls(card, _build(card, pretrained=True, file=weights), device)

    @property
    def network(self) -> "Embedder":
        """The PyTorch module, from N x 3 x size x size RGB in 0 to 1 to embeddings.

        `embed` takes a copy of its weights on first use. After changing them, make a new
        `Model(model.card, model.network)`.
        """
        if isinstance(self._source, dict):
            self._source = _build(self.card, self._source)
        return self._source

    @cached_property
    def fingerprint(self) -> str:
        """A hash that is the same for two models only if they give the same embeddings."""
        recipe = self.card.model_dump_json(
            include={"architecture", "preprocessing"}, exclude_defaults=True
        )
        digest = hashlib.sha256(recipe.encode())
        for _, array in sorted(self._weights().items()):
            digest.update(array.data)
        return digest.hexdigest()[:16]

    def with_head(self, colour: float, projection: int | None) -> "Model":
        """Return this backbone with another colour weight and projection, to be fitted again."""
        head = {"colour": colour, "projection": projection}
        design = self.card.architecture.model_copy(update=head)
        if design == self.card.architecture:
            return self
        card = Card(architecture=design, preprocessing=self.card.preprocessing)
        return Model(card, _build(card, self._weights(), strict=False))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the weights and then the card, so that a folder with a card is complete."""
        weights = self._weights()
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise TrainingError("The model has weights that are not finite, so it was not saved.")
        with replacing(Path(folder, WEIGHTS_FILE)) as file:
            file.write_bytes(safetensors.numpy.save(weights))
        write_record(Path(folder, CARD_FILE), self.card)

    def embed(self, images: Images, *, boxes: ArrayLike | None = None, bgr: bool = False) -> Floats:
        """Return a float32 row of length one for each image.

        Args:
            images: A path, open file, PIL image or uint8 array, or any number of them.
            boxes: Rows of left, top, right and bottom, in pixels. `images` is then one frame, and
                each box gets a row.
            bgr: Whether arrays are in OpenCV's order of blue, green and red.
        """
        parts = map(self.embed_pixels, square_batches(images, boxes, bgr, self.size))
        return np.concatenate([np.empty((0, self.dimension), np.float32), *parts])

    def embed_pixels(self, pixels: Pixels) -> Floats:
        """Embed RGB crops that already have this model's size: N x size x size x 3 bytes."""
        if pixels.dtype != np.uint8 or pixels.shape[1:] != (self.size, self.size, 3):
            raise InputError(
                f"pixels must be N x {self.size} x {self.size} x 3 uint8, "
                f"not {pixels.shape} {pixels.dtype}."
            )
        if self._hardware and self._hardware.device.type == "cpu":
            return in_own_thread(lambda: self._encoder(pixels))
        return self._encoder(pixels)

    def warm_up(self) -> None:
        """Do now the setting up that the first call to `embed` would otherwise wait for."""
        self.embed_pixels(np.zeros((1, self.size, self.size, 3), np.uint8))

    def _weights(self) -> Weights:
        return self._source if isinstance(self._source, dict) else weights_of(self._source)

    @cached_property
    def _encoder(self) -> Encoder:
        if self._hardware:
            return encoder_for(self.network, self._hardware)
        from samecar.model.fused_encoder import FusedEncoder

        mean, std = np.array([self.card.preprocessing.mean, self.card.preprocessing.std], "f")
        return FusedEncoder(self.card.architecture, self._weights(), mean, std)


def load(source: str | PathLike[str], device: str | None = None) -> Model:
    """Open a run, a model's folder, or a timm model as its authors published it.

    Args:
        source: A folder, or a name such as "timm/resnet18.a1_in1k".
        device: Where to embed, such as "cpu", "cuda:1" or "mps". The default is a GPU, if any.
    """
    name = str(source)
    if is_timm_name(name):
        from samecar.networks.backbone import published_settings

        size = published_settings(name).input_size[-1]
        as_published = {"last_stride": 2, "stages": {4: 1}, "pooling": "average", "mirror": False}
        design = resolve(Architecture, as_published, {"backbone": name, "size": size})
        return Model.create(design, device=device)
    folder = model_folder(Path(source))
    card = read_record(folder / CARD_FILE, Card)
    try:
        weights = safetensors.numpy.load((folder / WEIGHTS_FILE).read_bytes())
        is_standard = card.architecture.is_standard
        shapes = {name: array.shape for name, array in weights.items()}
        if is_standard and shapes != standard_shapes(card.architecture):
            raise RuntimeError("The shapes differ from the card's.")
        network = weights if is_standard else _build(card, weights)
    except (OSError, RuntimeError, KeyError, SafetensorError) as error:
        raise InputError(
            f"{folder / WEIGHTS_FILE} is missing, is damaged or belongs to another model."
        ) from error
    return Model(card, network, device)


def _build(
    card: Card,
    state: Weights | None = None,
    *,
    strict: bool = True,
    pretrained: bool = False,
    file: Path | None = None,
) -> "Embedder":
    import torch

    from samecar.networks.embedder import Embedder

    def build() -> Embedder:
        mean, std = card.preprocessing.mean, card.preprocessing.std
        network = Embedder(card.architecture, mean, std, pretrained=pretrained, weights=file)
        if state is not None:
            network.load_state_dict({k: torch.tensor(v) for k, v in state.items()}, strict)
        return network.eval()

    with torch.random.fork_rng(devices=[]):  # Initialising layers draws random numbers.
        return in_own_thread(build)
