"""A method of your own: `auto`, with a loss that spreads the embeddings over the sphere.

From this folder:  samecar adapt crops/ --out runs/spread --method spread:Spread --set spread=0.2
"""

import torch
from torch import Tensor

from samecar.arrays import Ints
from samecar.methods.auto import Auto, AutoSettings


class SpreadSettings(AutoSettings):
    """A field here is a setting that `--set`, `--config` and studies can change."""

    spread: float = 0.1


class Spread(Auto):
    """The loop, resuming, several devices and the report all come from `Auto`."""

    settings_class = SpreadSettings
    settings: SpreadSettings

    def losses(self, embeddings: Tensor, rows: Ints) -> dict[str, Tensor]:
        """Add a term. `rows` index `self.images` and `self.labels`, the pseudo-labels."""
        labels = self.tensor(self.labels[rows])
        cosines = (embeddings @ embeddings.T)[labels[:, None] != labels]
        crowding = torch.exp(4 * (cosines - 1)).mean()
        return super().losses(embeddings, rows) | {"spread_loss": self.settings.spread * crowding}
