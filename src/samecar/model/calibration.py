"""How alike different vehicles look to one model, which is what "no match" is judged by."""

from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator


class Calibration(BaseModel):
    """For galleries of several sizes, the similarity that few absent vehicles reach."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    sizes: list[int]
    """Numbers of crops, rising."""
    thresholds: list[float]
    """One for each size, for crops from cameras other than the query's."""
    own_camera: float = 0.0
    """How much higher the threshold is on the query's own camera, as atanh of a similarity."""

    @model_validator(mode="after")
    def _one_threshold_a_size(self) -> Self:
        if not 0 < len(self.sizes) == len(self.thresholds):
            raise ValueError("there must be a threshold for each size")
        return self
