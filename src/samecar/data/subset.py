"""Some of a decoded set's images, as training sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from samecar.arrays import Ints, Mask, Pixels
from samecar.data.decoding import Decoded
from samecar.data.sampling import sample_of


@dataclass(frozen=True, eq=False)
class Subset:
    """Pixels, and vehicles, cameras and tracks as numbers. The pixels stay on disk."""

    decoded: Decoded
    rows: Ints

    @classmethod
    def whole(cls, decoded: Decoded) -> "Subset":
        return cls(decoded, np.arange(len(decoded.crops)))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints | Mask) -> "Subset":
        return Subset(self.decoded, self.rows[rows])

    def sample(self, most: int, seed: int = 0) -> "Subset":
        """Return up to `most` of the images, at random."""
        return self.take(sample_of(len(self), most, seed))

    def pixels(self, rows: Ints | slice) -> Pixels:
        return self.decoded.pixels[self.rows[rows]]

    def picture(self, row: int, side: int = 112) -> Image.Image:
        """Return a thumbnail with the crop's own proportions."""
        shape = self.decoded.shapes[self.rows[row]]
        width, height = np.ceil(side * shape / shape.max()).astype(int)
        return Image.fromarray(self.decoded.pixels[self.rows[row]]).resize((width, height))

    @property
    def size(self) -> int:
        return self.decoded.pixels.shape[1]

    @cached_property
    def sides(self) -> Ints:
        """The resolution that each crop really has: the side of a square of its area, or less."""
        sides = np.sqrt(self.decoded.shapes[self.rows].prod(1)).round()
        return sides.clip(max=self.size).astype(np.int64)

    @cached_property
    def vehicles(self) -> Ints | None:
        return self._mine(self.decoded.crops.vehicle_codes())

    @cached_property
    def cameras(self) -> Ints | None:
        return self._mine(self.decoded.crops.camera_codes())

    @cached_property
    def tracks(self) -> Ints | None:
        return self._mine(self.decoded.crops.track_codes())

    def _mine(self, codes: Ints | None) -> Ints | None:
        return None if codes is None else codes[self.rows]
