"""What is known of each crop besides its embedding, and the nuisance factors among that."""

from dataclasses import dataclass, fields

import numpy as np

from samecar.arrays import Doubles, Floats, Ints, Mask, unit_rows
from samecar.data.groups import group_means

SHRINK = 5
"""A nuisance group's mean is shrunk as if it had this many more crops at zero."""
_DEGREES_A_BIN, _BINS_AN_OCTAVE = 30, 2


@dataclass(frozen=True)
class Metadata:
    """One row a crop. Nothing here comes from vehicle labels."""

    cameras: Ints
    """Where the cameras are unknown, groups of similar backgrounds stand in."""
    outlines: Ints
    """Groups of similar edge histograms, which roughly follow the viewpoint."""
    colours: Floats
    tracks: Ints | None = None
    times: Doubles | None = None
    off_axis: Floats | None = None
    """The viewpoint from the detector: 0 degrees sees the vehicle's front, and 180 its rear."""
    sides: Ints | None = None
    """Each crop's resolution, where that counts as a nuisance factor."""

    def take(self, rows: Ints) -> "Metadata":
        columns = (getattr(self, field.name) for field in fields(self))
        return Metadata(*(None if column is None else column[rows] for column in columns))  # type: ignore[arg-type]

    @property
    def subdomains(self) -> Ints:
        """The cameras or, if there is only one, the outline groups."""
        return self.cameras if np.ptp(self.cameras) else self.outlines

    @property
    def from_behind(self) -> Mask:
        return np.zeros(len(self.cameras), bool) if self.off_axis is None else self.off_axis > 90

    @property
    def nuisances(self) -> list[Ints]:
        """The groupings that change how a vehicle looks, and say nothing of which one it is."""
        factors = [self.outlines]
        if self.sides is not None:
            factors.append((_BINS_AN_OCTAVE * np.log2(self.sides)).astype(np.int64))
        if self.off_axis is None:
            return [self.cameras, *factors]
        # A camera sees its two directions of travel as differently as two cameras would.
        directions = 2 * (self.cameras + 1) + self.from_behind
        viewpoints = (self.off_axis.clip(max=179) // _DEGREES_A_BIN).astype(np.int64)
        return [directions, viewpoints, *factors]

    def centre(self, features: Floats, colour: float = 0.0) -> Floats:
        """Subtract each nuisance group's mean, and append the centred colours at this weight."""
        for groups in self.nuisances:
            features = features - group_means(features, groups + 1, SHRINK)[groups + 1]
        centred = unit_rows(features)
        return np.hstack([centred, colour * self.centre(self.colours)]) if colour else centred
