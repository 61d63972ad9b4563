"""A model and the embeddings that it made, which stay together so that two models never mix."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from samecar import model as models
from samecar.arrays import Floats
from samecar.errors import InputError
from samecar.gallery.batching import Batcher
from samecar.gallery.sites import SiteCache
from samecar.gallery.vectors import VectorStore

if TYPE_CHECKING:
    from samecar.model import Model


class Embeddings(VectorStore):
    """The model is loaded on first use, since much that is asked of a gallery needs none."""

    def __init__(self, folder: Path, model: "Model | None", device: str | None) -> None:
        super().__init__(folder)
        self._model, self._device = model, device
        self.sites = SiteCache(self.fingerprint)
        self._loading = threading.Lock()
        self._batcher = Batcher()

    @property
    def model(self) -> "Model":
        with self._loading:
            self._model = self._model or self._load()
        return self._model

    def embed_query(self, images: Sequence[Image.Image]) -> list[Floats]:
        return list(self._batcher.embed(self.model.embed, images)) if images else []

    def _load(self) -> "Model":
        model = models.load(self.folder, self._device)
        if model.fingerprint != self.fingerprint:
            raise InputError(
                f"{self.folder} is damaged: its model is not the one that made its vectors. "
                f"Repair it with: samecar reembed MODEL --gallery {self.folder.parent}"
            )
        return model
