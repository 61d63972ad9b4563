"""A network with its card."""

import hashlib
import threading
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import safetensors.torch
from numpy.typing import ArrayLike
from safetensors import SafetensorError

from samecar.arrays import Floats, Pixels
from samecar.data.images import Images
from samecar.errors import InputError, TrainingError
from samecar.model.card import CARD_FILE, WEIGHTS_FILE, Card, Preprocessing, model_folder
from samecar.model.inference import Encoder, encoder_for
from samecar.model.pixels import each_image, square_crop
from samecar.networks.architecture import TIMM_PREFIX, Architecture
from samecar.networks.backbone import published_settings
from samecar.networks.embedder import Embedder
from samecar.networks.hardware import Hardware
from samecar.settings import resolve
from samecar.storage import read_record, replacing, write_record

# numba's kernels may not be entered from two threads, and one batch uses every core anyway.
_one_batch_at_a_time = threading.Lock()
_BATCH = 384


class Model:
    """Turns crops of vehicles into vectors whose dot product says how alike they are."""

    def __init__(self, card: Card, network: Embedder, device: str | None = None) -> None:
        self.card = card
        self.network = network.eval()
        self.size = card.architecture.size
        self.dimension = network.dimension
        self._hardware = Hardware.of(device)

    @classmethod
    def create(cls, design: Architecture, weights: Path | None = None) -> "Model":
        """Start from ImageNet weights, which are downloaded unless `weights` names a copy."""
        published = published_settings(design.backbone)
        card = Card(
            architecture=design,
            preprocessing=Preprocessing(mean=published.mean, std=published.std),
        )
        network = Embedder(design, published.mean, published.std, pretrained=True, weights=weights)
        return cls(card, network)

    @cached_property
    def fingerprint(self) -> str:
        """The same for two models only if they give the same embeddings."""
        recipe = self.card.model_dump_json(
            include={"architecture", "preprocessing"}, exclude_defaults=True
        )
        digest = hashlib.sha256(recipe.encode())
        for _, tensor in sorted(self.network.state_dict().items()):
            digest.update(tensor.cpu().contiguous().numpy().data)
        return digest.hexdigest()[:16]

    def with_head(self, colour: float, projection: int | None) -> "Model":
        """Return this network with another head. It must have no projection, or lose it."""
        head = {"colour": colour, "projection": projection}
        design = self.card.architecture.model_copy(update=head)
        if design == self.card.architecture:
            return self
        network = Embedder(design, self.card.preprocessing.mean, self.card.preprocessing.std)
        network.load_state_dict(self.network.state_dict(), strict=False)
        return Model(Card(architecture=design, preprocessing=self.card.preprocessing), network)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the weights, then the card: a folder with a card is whole."""
        tensors = {name: t.cpu().contiguous() for name, t in self.network.state_dict().items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise TrainingError("The model has weights that are not finite, so it was not saved.")
        with replacing(Path(folder, WEIGHTS_FILE)) as partial:
            partial.write_bytes(safetensors.torch.save(tensors))
        write_record(Path(folder, CARD_FILE), self.card)

    def embed(self, images: Images, *, boxes: ArrayLike | None = None, bgr: bool = False) -> Floats:
        """Return a float32 row of length one for each image: a path, PIL image or uint8 array.

        With `boxes`, rows of left, top, right and bottom in pixels, `images` is one frame and each
        box gets a row. Pass `bgr=True` for arrays from OpenCV.
        """
        sources = iter(each_image(images, boxes))
        # Each image is shrunk as soon as it is decoded, so that large ones never pile up.
        crops = (square_crop(image, self.size, bgr) for image in sources)
        parts = [np.empty((0, self.dimension), np.float32)]
        while batch := list(islice(crops, _BATCH)):
            parts.append(self.embed_pixels(np.stack(batch)))
        return np.concatenate(parts)

    def embed_pixels(self, pixels: Pixels) -> Floats:
        """Embed RGB crops that already have this model's size: N x size x size x 3 bytes."""
        with _one_batch_at_a_time:
            return self._encoder(pixels)

    def warm_up(self) -> None:
        """Do now the setting up that the first call to `embed` would otherwise wait for."""
        self.embed_pixels(np.zeros((1, self.size, self.size, 3), np.uint8))

    @cached_property
    def _encoder(self) -> Encoder:
        return encoder_for(self.network, self._hardware)


def load(source: str | PathLike[str], device: str | None = None) -> Model:
    """Open a run, a model's folder, or a timm model as its authors published it."""
    name = str(source)
    if name.startswith(TIMM_PREFIX) and not Path(name).exists():
        size = published_settings(name).input_size[-1]
        as_published = {"last_stride": 2, "stages": {4: 1}, "pooling": "average", "mirror": False}
        model = Model.create(resolve(Architecture, as_published, {"backbone": name, "size": size}))
        return Model(model.card, model.network, device)
    folder = model_folder(Path(source))
    card = read_record(folder / CARD_FILE, Card)
    network = Embedder(card.architecture, card.preprocessing.mean, card.preprocessing.std)
    try:
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS_FILE} is missing, damaged or another's.") from error
    return Model(card, network, device)
