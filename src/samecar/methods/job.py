"""The frozen context that a method trains in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from samecar.arrays import Floats, unit_rows
from samecar.clustering.metadata import Metadata
from samecar.clustering.whitening import project
from samecar.data.descriptors import describe
from samecar.data.subset import Subset
from samecar.engine.budget import Budget
from samecar.engine.devices import Devices
from samecar.engine.features import FeatureCache
from samecar.engine.learner import Learner, Metrics
from samecar.engine.loop import run_stage
from samecar.engine.run import Run
from samecar.methods.settings import Settings
from samecar.networks.embedder import Embedder
from samecar.viewpoint.angles import off_axis
from samecar.viewpoint.labels import label_viewpoints


@dataclass(frozen=True)
class Exhibit:
    """A section that a method adds to the report, with captioned rows of pictures."""

    title: str
    text: str
    rows: list[tuple[str, list[Image.Image]]] = field(default_factory=list)


class EmbeddingLearner(Learner):
    """A learner whose result is an embedding network."""

    network: Embedder

    @property
    def result(self) -> Embedder:
        """The network that this stage hands on."""
        return self.network


@dataclass(frozen=True)
class Job:
    """The images, settings and budget for `Method.pretrain` or `Method.adapt`.

    Each of those gets a job of its own, and trains that job's private copy of the network in place.
    When adapting, `target` has no vehicle labels and no held-out images.
    """

    settings: Settings
    run: Run
    network: Embedder
    target: Subset
    source: Subset | None = None
    boxes: Path | None = None
    budget: Budget = field(default_factory=Budget)
    monitor: Callable[[Embedder], Metrics] = lambda network: {}
    exhibits: list[Exhibit] = field(default_factory=list)
    cache: FeatureCache = field(default_factory=FeatureCache)

    @property
    def devices(self) -> Devices:
        return self.run.devices

    def train(self, stage: str, learner: EmbeddingLearner, share: float = 1.0) -> None:
        """Train the network for one stage, which gets `share` of the time that is left."""
        run_stage(
            stage,
            learner,
            self.run,
            seed=self.settings.seed,
            budget=self.budget,
            share=share,
            observe=lambda: self.monitor(learner.result),
        )
        self.network.load_state_dict(learner.result.state_dict())

    def embed(self, network: Embedder, images: Subset) -> Floats:
        """Return the features that the losses train, which come before colours and whitening."""
        return self.cache.get(network, images, self.devices)

    def final_embeddings(self, network: Embedder, images: Subset) -> Floats:
        """Return what the saved model would, from features that are often in the cache."""
        features = self.with_colours(network, self.embed(network, images), images)
        return unit_rows(project(network.projection, features))

    def with_colours(self, network: Embedder, features: Floats, images: Subset) -> Floats:
        """Return what the network's projection receives."""
        weight = network.design.colour
        return np.hstack([features, weight * self.metadata(images).colours]) if weight else features

    def metadata(self, images: Subset, *, yaws: bool = False) -> Metadata:
        """Describe the images. With `yaws`, the part detector finds their viewpoints too."""
        whole = Subset.whole(images.decoded)
        colours, outlines, cameras = describe(whole.decoded)
        # Unlike machines may round differently, and all must draw the same batches.
        cameras, outlines = self.devices.broadcast((cameras, outlines))
        angles = (
            off_axis(label_viewpoints(whole.decoded, device=self.devices.name).yaw)
            if yaws
            else None
        )
        times = whole.decoded.crops.time
        return Metadata(cameras, outlines, colours, whole.tracks, times, angles).take(images.rows)
