"""A model with no network and vehicles that it can tell apart, so that tests need no torch."""

import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from samecar.arrays import unit_rows
from samecar.data.images import listed, load_rgb
from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Gallery, adding, vectors
from samecar.gallery.crops import CropRow
from samecar.synthetic import simulate_tracks, simulate_traffic

NOON = 1_750_000_000.0


class Blocks:
    """Embeds an image as its colours on a coarse grid."""

    def __init__(self, side=4):
        self.side, self.dimension, self.fingerprint = side, 3 * side**2, f"{side:016x}"

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)

    def embed(self, images):
        shape = (self.side, self.side)
        small = [load_rgb(image).resize(shape, Image.Resampling.BOX) for image in listed(images)]
        return unit_rows(np.array(small, np.float32).reshape(-1, self.dimension) - 127.5)


def photo(vehicle, shot=0, noise=25):
    paint = np.random.default_rng(vehicle).uniform(40, 215, (4, 4, 3))
    paint += np.random.default_rng([vehicle, shot + 1]).normal(0, noise, paint.shape)
    return paint.clip(0, 255).astype(np.uint8).repeat(8, 0).repeat(8, 1)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)
    return path


def random_vectors(count, dimension=48, seed=0):
    return unit_rows(np.random.default_rng(seed).standard_normal((count, dimension), np.float32))


def store(gallery, crops, rows):
    """Add crops with embeddings and no images, which is quick, and end as `index` does."""
    by_id = {crop.id: row for crop, row in zip(crops, rows, strict=True)}
    with gallery.store.database.writing() as db:
        adding.write_crops(db, gallery.store.embeddings, crops, by_id)
    adding.settle(gallery.store, len(crops))


def pad(gallery, count):
    """Add one long track."""
    start = len(gallery)
    crops = [CropRow(f"pad{n}", camera="padding", track="1") for n in range(start, start + count)]
    store(gallery, crops, random_vectors(count, seed=start))


def traffic(vehicles=40, minutes=10, seed=0, shift=0.0):
    """Return simulated tracks as crops, with their embeddings and their true vehicles."""
    passages = simulate_traffic(vehicles=vehicles, cameras=6, minutes=minutes, seed=seed, stops=0)
    tracks = simulate_tracks(passages, quality=0.87, dimensions=48, seed=seed)
    times = NOON + shift + tracks.start - tracks.start.min()
    crops = [
        CropRow(f"s{seed}n{n}", None, tracks.camera_names[code], None, f"{seed}.{n}", float(time))
        for n, (code, time) in enumerate(zip(tracks.camera, times, strict=True))
    ]
    return crops, tracks.embedding, passages.vehicle


def passes(gallery, vehicle, camera, start, track, lasting=4):
    """Add a track of two crops, and return the last one's ID."""
    shots = [photo(vehicle, len(gallery) + n, noise=10) for n in range(2)]
    times = None if start is None else [NOON + start, NOON + start + lasting]
    return gallery.add(shots, camera=camera, time=times, track=track)[-1]


def journeys(links):
    """Spell each vehicle as its tracks' names, in order of its first track."""
    found = {}
    for link in links:
        found[link.vehicle] = found.get(link.vehicle, "") + link.track
    return sorted(found.values())


def use_lancedb(set_value=setattr, rows=4):
    """Have even a tiny gallery keep its embeddings as a large one does."""
    set_value(vectors, "FIRST_FLUSH", rows)
    set_value(vectors, "LATER_FLUSHES", rows)


def files_holding(folder, *secrets):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in files if any(secret in path.read_bytes() for secret in secrets)]


def in_process(job, *arguments):
    """Start a real process. It is forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"{__package__}.preloaded"])
    process = context.Process(target=job, args=arguments)
    process.start()
    return process


def index(folder, data):
    Gallery(folder, Blocks()).add_crops(read(data))


def remove(folder, camera):
    Gallery(folder).remove(camera=camera)


def reembed(folder):
    Gallery(folder).reembed(Blocks(8))


def upgrade(folder, first_flush):
    use_lancedb(rows=first_flush)
    Gallery(folder)


def announced(started, job, folder, *arguments):
    Gallery(folder).store.embeddings.table.count()  # LanceDB starts its threads on first use.
    started.set()
    job(folder, *arguments)


def killed_at(step, job, *arguments):
    """Run a job, and send this process SIGKILL just before the job's n-th write."""
    writes = {"add", "delete", "optimize", "create_table", "drop_columns", "write_record"}
    writes |= {"rmtree", "write_crops", "summarise", "store_site", "empty_log", "_move_verdicts"}

    def watch(frame, event, _):
        nonlocal step
        caller = frame.f_back.f_globals.get("__name__", "") if frame.f_back else ""
        if event == "call" and frame.f_code.co_name in writes and "samecar.gallery" in caller:
            step -= 1
            if step < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    job(*arguments)


def after_each_kill(start, job, *arguments):
    """Yield copies of a folder in which a job was killed, before each of its writes in turn."""
    for step in count():
        folder = start.with_name(f"killed-{step}")
        if start.exists():
            shutil.copytree(start, folder)
        process = in_process(killed_at, step, job, folder, *arguments)
        process.join()
        if process.exitcode == 0:
            assert step > 3
            return
        assert process.exitcode == -signal.SIGKILL
        yield folder


def with_room_for(size, job, *arguments):
    """Run a job in which no file can grow past `size`, and exit as the command line does."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        job(*arguments)
    except (InputError, OSError):
        sys.exit(2)
