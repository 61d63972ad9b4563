import numpy as np

from samecar.data.tracks import Tracks
from samecar.synthetic import CLASSES, simulate_tracks
from samecar.traffic import LinkedTracks

EIGHT = 1_777_881_600.0  # 2026-05-04 08:00 UTC


def seen(*journeys, **options):
    """Link tracks without doubt. A journey is like "a 0 b 30": cameras and seconds after 08:00."""
    words = [journey.split() for journey in journeys]
    rows = [
        (v, c, float(t)) for v, w in enumerate(words) for c, t in zip(w[::2], w[1::2], strict=True)
    ]
    vehicle, cameras, times = map(np.array, zip(*rows, strict=True))
    names, camera = np.unique(cameras, return_inverse=True)
    nothing = np.zeros((len(rows), 0), np.float32)
    tracks = Tracks.create(nothing, camera, EIGHT + times, camera_names=tuple(names.tolist()))
    return LinkedTracks(tracks, vehicle, **{"samples": vehicle[None]} | options)


def truly_linked(passages):
    tracks = simulate_tracks(passages, dimensions=1)
    roles = {passages.camera_names[camera]: role for camera, role in passages.roles.items()}
    vehicle = passages.vehicle
    return LinkedTracks(tracks, vehicle, vehicle[None], class_names=CLASSES, roles=roles)


def by_pair(table, column="count"):
    return {(row["from"], row["to"]): row[column] for row in table.records()}
