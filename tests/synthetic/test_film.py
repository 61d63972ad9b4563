import csv
from datetime import UTC, datetime

import av
import numpy as np
import pytest

from samecar.data.site_file import read_site
from samecar.errors import InputError
from samecar.synthetic import simulate_traffic
from samecar.synthetic.film import film_traffic


def test_the_true_boxes_are_where_the_picture_changes(tmp_path):
    passages = simulate_traffic(vehicles=6, cameras=2, minutes=0.5, spacing=40, missed=0, stops=0)
    videos = film_traffic(tmp_path, passages, size=(256, 144), fps=4, file_seconds=15)
    first_seen = {}
    for name, camera in read_site(tmp_path / "site.toml").items():
        assert camera.videos == (videos / name,)
        street = None
        for video in sorted((videos / name).iterdir()):
            with av.open(video) as file:
                frames = np.array([each.to_ndarray(format="rgb24") for each in file.decode()], int)
            street = frames[0] if street is None else street
            began = datetime.strptime(video.stem, f"{name}_%Y%m%d_%H%M%S").replace(tzinfo=UTC)
            for line in (tmp_path / "truth" / name / f"{video.stem}.txt").read_text().split():
                frame, track, x, y, width, height = (round(float(n)) for n in line.split(",")[:6])
                changed = abs(frames[frame - 1] - street).max(axis=-1) > 12
                assert changed[y : y + height, x : x + width].mean() > 0.2
                first_seen.setdefault(track, (name, began.timestamp() + (frame - 1) / 4))
    rows = list(csv.DictReader((tmp_path / "truth/journeys.csv").read_text().splitlines()))
    assert len(rows) == len(passages) > 4
    for row, start, vehicle in zip(rows, passages.start, passages.vehicle, strict=True):
        time = datetime.fromisoformat(row["time"]).timestamp()
        assert first_seen[int(row["track"])] == (row["camera"], time)
        assert (time, row["vehicle"]) == (pytest.approx(start, abs=1.5), f"v{vehicle:04}")


def test_traffic_too_dense_to_film_is_refused(tmp_path):
    with pytest.raises(InputError, match="lanes"):
        film_traffic(tmp_path, simulate_traffic(vehicles=400, cameras=1, minutes=1))
