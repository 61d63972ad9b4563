"""Galleries made from embeddings, for the benchmarks that need no images.

python benchmarks/stored.py MODEL FOLDER [--tracks 1000000] [--cameras 100]

makes a gallery of simulated traffic, with one crop a track, and leaves it to be linked.
"""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from samecar.arrays import Floats
from samecar.data.tracks import Tracks
from samecar.gallery import Gallery
from samecar.gallery.adding import write_crops
from samecar.gallery.crops import CropRow
from samecar.gallery.pictures import to_thumbnail
from samecar.gallery.vectors import FIRST_FLUSH
from samecar.model import Model, load
from samecar.synthetic import CLASSES, Passages, simulate_tracks, simulate_traffic

CHUNK = 32_768
COLOURS = ("white", "black", "grey", "red", "blue")
TRACKS_A_CAMERA_A_DAY, TRACKS_A_VEHICLE = 10_000, 6.2


def store(
    folder: Path, model: Model, chunks: Iterable[tuple[Sequence[CropRow], Floats]]
) -> Gallery:
    """Add crops with a stand-in thumbnail, and index them, but do not link them."""
    gallery, jpeg = Gallery(folder, model), to_thumbnail(Image.new("RGB", (16, 12), "grey"))
    database, embeddings = gallery.store.database, gallery.store.embeddings
    for crops, vectors in chunks:
        ids = [crop.id for crop in crops]
        with database.writing() as db:
            write_crops(db, embeddings, crops, dict(zip(ids, vectors, strict=True)))
            db.executemany("INSERT INTO thumbnails VALUES (?, 0, ?)", ((id, jpeg) for id in ids))
        if len(gallery) >= FIRST_FLUSH:
            embeddings.move_buffer(database)
    embeddings.flush(database, rebuild=True)
    return gallery


def traffic(count: int, cameras: int, dimension: int) -> tuple[Passages, Tracks]:
    """Simulate about so many tracks, at a rate that does not depend on their number."""
    minutes = 1440 * count / (cameras * TRACKS_A_CAMERA_A_DAY)
    vehicles = round(count / TRACKS_A_VEHICLE)
    passages = simulate_traffic(vehicles=vehicles, cameras=cameras, minutes=minutes)
    return passages, simulate_tracks(passages, quality=0.7, dimensions=dimension, dtype=np.float16)


def town(folder: Path, model: Model, count: int, cameras: int) -> Gallery:
    """Store simulated traffic. Each crop keeps its true vehicle in a column that nothing reads."""
    passages, tracks = traffic(count, cameras, model.dimension)
    random = np.random.default_rng(0)

    def crop(row: int) -> CropRow:
        vehicle, start = int(passages.vehicle[row]), float(tracks.start[row])
        return CropRow(
            *(random.bytes(8).hex(), None, tracks.camera_names[tracks.camera[row]], None, str(row)),
            *(start, CLASSES[tracks.vehicle_class[row]], COLOURS[vehicle % len(COLOURS)]),
            *(float(tracks.direction[row]), {"truth": str(vehicle)}, start, float(tracks.end[row])),
        )

    parts = np.array_split(np.arange(len(tracks)), -(-len(tracks) // CHUNK))
    chunks = ((list(map(crop, rows)), tracks.embedding[rows].astype(np.float32)) for rows in parts)
    return store(folder, model, chunks)


def main() -> None:
    """Make a gallery, and say how long that took."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="gives the embeddings' dimension, and embeds later queries")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracks", type=int, default=1_000_000)
    parser.add_argument("--cameras", type=int, default=100)
    options = parser.parse_args()
    gallery = town(options.folder, load(options.model), options.tracks, options.cameras)
    print(f"{len(gallery):,} tracks simulated and stored in {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
