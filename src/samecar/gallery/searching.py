"""The tracks most like a vector, each shown by its best crop."""

from collections.abc import Collection, Sequence

import numpy as np

from samecar.arrays import Floats, unit_rows
from samecar.errors import InputError
from samecar.gallery.folder import Manifest
from samecar.gallery.indexing import probes
from samecar.gallery.matching import is_same_camera, least_similarity
from samecar.gallery.records import Crop, Hit
from samecar.gallery.table import CropTable, parse_crop, vectors_of

# The index ranks roughly, so only the best of its candidates are surely the true best.
_CANDIDATES_A_RESULT = 1.5


def find_hits(
    manifest: Manifest,
    table: CropTable,
    stored: Sequence[Crop],
    vectors: Floats,
    camera: str | None,
    where: str | None,
    top: int,
) -> list[Hit]:
    """Search by the vectors of one vehicle, which are those of `stored` or else from `camera`."""
    if not len(vectors):
        raise InputError("A search needs at least one image.")
    if vectors.shape[1:] != (table.dimension,) or not np.isfinite(vectors).all():
        raise InputError(f"This gallery's vectors are rows of {table.dimension} finite numbers.")
    found, size = best_tracks(table, unit_rows(vectors.mean(0)), where, top, stored)
    cameras = {crop.camera for crop in stored} or {camera}

    def least(crop: Crop) -> float:
        return max(
            least_similarity(manifest, size, is_same_camera(crop.camera, c)) for c in cameras
        )

    return [Hit(**vars(crop), similarity=s, match=s >= least(crop)) for crop, s in found]


def best_tracks(
    table: CropTable, vector: Floats, where: str | None, top: int, without: Collection[Crop] = ()
) -> tuple[list[tuple[Crop, float]], int]:
    """Find crops and their exact dot products, best first, but none from `without`'s tracks.

    Also return how many crops they were chosen from.
    """
    if not (matching := table.count(where)):
        return [], 0
    partitions = probes(matching, table.count() if where else matching)
    trusted = max(10, top) + len(without)
    while True:
        count = round(trusted * _CANDIDATES_A_RESULT)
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
            return best[:top], matching
        # Tracks took up several places each. Allow for as many again, and half more.
        trusted = trusted * max(2, round(1.5 * top / max(1, len(best))))
