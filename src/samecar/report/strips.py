"""Rows of crops that let a person check clusters and matches by eye."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from samecar.arrays import Floats, Ints
from samecar.data.groups import members
from samecar.data.subset import Subset
from samecar.report.findings import Comparison
from samecar.wording import plural

_CLUSTERS_SHOWN, _QUERIES_SHOWN, _TOP = 6, 5, 10


class Tile(NamedTuple):
    """A crop. `role` is "query", "right", "wrong" or empty."""

    picture: Image.Image
    path: str = ""
    camera: str = ""
    role: str = ""


class Strip(NamedTuple):
    """A captioned row of crops."""

    caption: str
    tiles: list[Tile]


def cluster_strips(
    images: Subset, embeddings: Floats, clusters: Ints
) -> tuple[list[Strip], list[Strip]]:
    """Return some clusters of average compactness, and the least compact ones."""
    found = members(clusters)
    tightness = [np.linalg.norm(embeddings[rows].mean(0)) for rows in found]
    ordered = [found[index] for index in np.argsort(tightness)]
    count = min(_CLUSTERS_SHOWN, len(ordered) // 3)
    middle = (len(ordered) - count) // 2

    def strip(rows: Ints) -> Strip:
        # From the most central image to the least, so that an outlier shows at the end.
        rows = rows[np.argsort(-embeddings[rows] @ embeddings[rows].mean(0))]
        shown = rows[np.linspace(0, len(rows) - 1, min(len(rows), _TOP + 1)).astype(int)]
        return Strip(plural(len(rows), "crop"), [_tile(images, row) for row in shown])

    typical, doubtful = ordered[middle : middle + count], ordered[:count]
    return [strip(rows) for rows in typical], [strip(rows) for rows in doubtful]


def match_strips(compared: Comparison, candidates: Ints) -> Iterator[tuple[Strip, Strip]]:
    """Yield a few queries' top matches on other cameras, before and after."""
    images = compared.images
    cameras, vehicles = images.cameras, images.vehicles

    def strip(caption: str, embeddings: Floats, query: int) -> Strip:
        others = np.arange(len(images)) != query
        if cameras is not None and (cameras != cameras[query]).any():
            others = cameras != cameras[query]
        rows = np.flatnonzero(others)
        best = rows[np.argsort(-(embeddings @ embeddings[query])[rows])[:_TOP]]
        tiles = [_tile(images, query, "query")]
        for row in best:
            role = ""
            if vehicles is not None:
                role = "right" if vehicles[row] == vehicles[query] else "wrong"
            tiles.append(_tile(images, row, role))
        return Strip(caption, tiles)

    for query in np.random.default_rng(0).permutation(candidates)[:_QUERIES_SHOWN]:
        yield (
            strip("Starting model", compared.before, query),
            strip("New model", compared.after, query),
        )


def picture_strips(rows: list[tuple[str, list[Image.Image]]]) -> list[Strip]:
    """Make strips of captioned rows of pictures."""
    return [Strip(caption, list(map(Tile, pictures))) for caption, pictures in rows]


def _tile(images: Subset, row: int, role: str = "") -> Tile:
    crops, index = images.decoded.crops, images.rows[row]
    camera = "" if crops.camera is None else crops.camera[index]
    return Tile(images.picture(row), crops.paths[index], camera, role)
