"""The tracks most like a vector, each shown by its best crop."""

from collections.abc import Collection

import numpy as np

from samecar.arrays import Floats
from samecar.gallery.indexing import probes
from samecar.gallery.records import Crop
from samecar.gallery.table import CropTable, parse_crop, vectors_of

# The index ranks roughly, so only the best of its candidates are surely the true best.
_CANDIDATES_A_RESULT = 4


def best_tracks(
    table: CropTable, vector: Floats, where: str | None, top: int, without: Collection[Crop] = ()
) -> list[tuple[Crop, float]]:
    """Return crops and their exact dot products, best first, but none from `without`'s tracks."""
    if not (matching := table.count(where)):
        return []
    partitions = probes(matching, table.count() if where else matching)
    trusted = max(10, top) + len(without)
    while True:
        count = trusted * _CANDIDATES_A_RESULT
        rows = table.nearest(vector, where, count, partitions)
        is_all = len(rows) < count
        similarities, facts = vectors_of(rows) @ vector, rows["facts"].to_pylist()
        seen = {crop.sighting for crop in without}
        best = []
        for row in np.argsort(-similarities, kind="stable")[: None if is_all else trusted]:
            if (crop := parse_crop(facts[row])).sighting not in seen:
                seen.add(crop.sighting)
                best.append((crop, min(1.0, float(similarities[row]))))
        if len(best) >= top or is_all:
            return best[:top]
        # Tracks took up several places each. Allow for as many again, and half more.
        trusted = trusted * max(2, round(1.5 * top / max(1, len(best))))
