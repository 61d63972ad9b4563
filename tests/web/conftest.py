from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from samecar.gallery import Gallery
from samecar.model import load
from samecar.model.calibration import Calibration
from samecar.web import create_app


def photo(vehicle, shot):
    """A pattern that is the vehicle's own, with a little noise that is the shot's."""
    patches = (
        np.random.default_rng(vehicle).integers(20, 235, (4, 4, 3)).repeat(16, 0).repeat(20, 1)
    )
    noise = np.random.default_rng(shot).integers(-1, 2, patches.shape)
    encoded = BytesIO()
    Image.fromarray((patches + noise).astype(np.uint8)).save(encoded, "PNG")
    return encoded.getvalue()


@dataclass
class Scene:
    """Vehicle 0 passes north, east and the camera named `odd`. Vehicles 1 and 2 pass north."""

    gallery: Gallery
    ids: dict
    odd = '=<b>it\'s "é" & %s</b>'
    photo = staticmethod(photo)


@pytest.fixture(scope="session")
def strict_model(small_model):
    model = load(small_model)
    model.card.calibration = Calibration(sizes=[1], thresholds=[0.995])
    return model


@pytest.fixture
def scene(strict_model, tmp_path):
    gallery, ids = Gallery(tmp_path / "gallery", strict_model), {}
    passes = [
        (0, "east", 12),
        (0, "north", 0),
        (0, Scene.odd, 30),
        (1, "north", 5),
        (2, "north", 6),
    ]
    for shot, (vehicle, camera, minute) in enumerate(passes):
        time = datetime(2025, 3, 14, 8, minute, tzinfo=UTC)
        image = BytesIO(photo(vehicle, shot))
        [ids[vehicle, camera]] = gallery.add(image, camera=camera, time=time, track=f"00{vehicle}")
    return Scene(gallery, ids)


@pytest.fixture
def client(scene):
    return TestClient(create_app(scene.gallery), base_url="http://localhost")
