"""How alike different vehicles look to one model, which is what "no match" is judged by."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from samecar.arrays import Doubles

FALSE_MATCHES = 0.05
"""The share of queries for an absent vehicle that may find a match."""


class Calibration(BaseModel):
    """For galleries of several sizes, the similarity that few absent vehicles reach.

    What is added to a threshold is added to its `stretched` form.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    sizes: list[PositiveInt]
    """Numbers of crops, rising."""
    thresholds: list[float]
    """One for each size, for crops from cameras other than the query's."""
    own_camera: float = 0.0
    """Added for crops from the query's own camera."""
    unknown_camera: float = 0.0
    """Added for crops that may or may not be from it."""

    @model_validator(mode="after")
    def _one_threshold_a_size(self) -> Self:
        if not 0 < len(self.sizes) == len(self.thresholds):
            raise ValueError("there must be a threshold for each size")
        return self

    def threshold(self, size: float, same_camera: bool | None = False, added: float = 0) -> float:
        """Return the least similarity of a match among `size` crops."""
        level = np.interp(np.log(max(size, 1)), np.log(self.sizes), stretched(self.thresholds))
        margin = {False: 0, True: self.own_camera, None: self.unknown_camera}[same_camera]
        return float(np.tanh(level + margin + added))


CAUTIOUS = Calibration(sizes=[1], thresholds=[0.95])
"""For want of any two vehicles to compare."""


def stretched(similarity: ArrayLike) -> Doubles:
    """Fisher's transform, under which similarities no longer crowd below 1."""
    return np.arctanh(np.clip(np.asarray(similarity, np.float64), -0.9999, 0.9999))
