"""Tables of passages at each camera, and of movements from one camera to another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samecar.arrays import Doubles, Ints, Mask
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.pairs import Pairs, group
from samecar.traffic.quantiles import Quantiles
from samecar.traffic.ranges import ModelError, Tally, Z, estimate

Columns = dict[str, NDArray[Any]]


class Breakdown(NamedTuple):
    """A way to split a table's rows, such as by interval. A pair goes by its first track."""

    column: str
    of_track: Ints
    """Indices into `values`."""
    values: NDArray[Any]


def count_passages(linked: LinkedTracks, legs: Pairs, *by: Breakdown) -> Columns:
    """Count each camera's tracks, zeros included, and those that a linked leg begins or ends at."""
    cameras = np.array(linked.tracks.camera_names, object)
    parts = Breakdown("camera", linked.tracks.camera, cameras), *by
    shape = tuple(len(part.values) for part in parts)
    cells = np.ravel_multi_index(tuple(part.of_track for part in parts), shape)
    is_matched = np.zeros(len(cells), bool)
    is_matched[legs.first[legs.is_matched]] = is_matched[legs.last[legs.is_matched]] = True
    indices = np.indices(shape).reshape(len(shape), -1)
    return {
        **{part.column: part.values[index] for part, index in zip(parts, indices, strict=True)},
        "count": np.bincount(cells, minlength=indices.shape[1]),
        "matched": np.bincount(cells[is_matched], minlength=indices.shape[1]),
    }


def count_flows(
    linked: LinkedTracks, pairs: Pairs, is_timed: Mask, error: ModelError, *by: Breakdown
) -> Columns:
    """Estimate the pairs from each camera to each, and the times of those that are `is_timed`."""
    camera, start = linked.tracks.camera, linked.tracks.start
    origin, destination = camera[pairs.first], camera[pairs.last]
    examples, groups = group(origin, destination, *(part.of_track[pairs.first] for part in by))
    firsts = pairs.first[examples]
    # No more can go from one camera to another than either of them saw.
    alike = group(camera, *(part.of_track for part in by))[1]
    most = np.minimum(np.bincount(alike)[alike[firsts]], np.bincount(camera)[destination[examples]])
    error = error.between(origin[examples], destination[examples])
    counts = estimate(Tally.of(pairs, groups, len(examples)), error, most)

    # Every sample's legs are timed, since the linked ones lean towards the usual time.
    seconds, weights = pairs.seconds(start), pairs.weight
    quantile = Quantiles(seconds[is_timed], weights[is_timed], groups[is_timed], len(examples))
    median, p85 = _with_range(quantile, 0.5), _with_range(quantile, 0.85)
    columns: Columns = {
        "from": linked.camera_of(origin[examples]),
        "to": linked.camera_of(destination[examples]),
        **{part.column: part.values[part.of_track[firsts]] for part in by},
        **counts._asdict(),
        "median_seconds": median[0],
        "p85_seconds": p85[0],
        "median_low": median[1],
        "median_high": median[2],
        "p85_low": p85[1],
        "p85_high": p85[2],
        "timed": np.rint(quantile.weight).astype(np.int64),
    }
    is_used = (counts.matched > 0) | (counts.count > 0)
    return {name: column[is_used] for name, column in columns.items()}


def _with_range(quantile: Quantiles, share: float) -> tuple[Doubles, Doubles, Doubles]:
    """A quantile, and its range from the binomial spread of its rank."""
    reach = Z * np.sqrt(share * (1 - share) / quantile.weight.clip(1))
    # A stray time that one sample in twenty has should not set the end of a range.
    edge = 0.3 / quantile.weight.clip(1)
    low, high = np.clip([share - reach, share + reach], edge, 1 - edge)
    return quantile(share), quantile(low), quantile(high.clip(share))
