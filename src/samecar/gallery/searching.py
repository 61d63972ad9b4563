"""The tracks most like a vector, each shown by its best crop."""

from collections.abc import Collection

from samecar.arrays import Floats
from samecar.gallery.indexing import probes
from samecar.gallery.records import Crop
from samecar.gallery.table import CropTable

# The index ranks roughly, so only the best of its candidates are surely the true best.
_CANDIDATES_A_RESULT = 3


def best_tracks(
    table: CropTable, vector: Floats, where: str | None, top: int, without: Collection[Crop] = ()
) -> list[tuple[Crop, float]]:
    """Return crops and their dot products, best first, leaving out the tracks of `without`."""
    if not (matching := table.count(where)):
        return []
    partitions = probes(matching, table.count())
    wanted = max(16, top * 3 // 2)
    while True:
        count = min(wanted * _CANDIDATES_A_RESULT, matching)
        rows = table.nearest(vector, where, count, partitions)
        seen = {crop.sighting for crop in without}
        best = []
        for row in rows if count == matching else rows[:wanted]:
            similarity = 1 - row.pop("_distance")
            if (crop := Crop(**row)).sighting not in seen:
                seen.add(crop.sighting)
                best.append((crop, similarity))
        if len(best) >= top or count == matching:
            return best[:top]
        wanted *= 4
