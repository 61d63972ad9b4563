import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import expect

from samecar.gallery import Gallery
from samecar.web import create_app
from tests.browsing import chromium, running
from tests.gallery import support

ODD = '=<b>it\'s "é" & %s</b>'
EIGHT = datetime(2025, 3, 14, 8, tzinfo=UTC)
MINUTES_TO = {"north": 0, "east": 2, ODD: 5}


def png(pixels):
    encoded = BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG")
    return encoded.getvalue()


def photo(vehicle, shot):
    return png(support.photo(vehicle, shot, noise=8))


@dataclass
class Scene:
    """Vehicle N of 12 passes north at 08:0N, east 2 minutes later and `odd` 3 after that, or so.

    Its photo there is shot 0, 1 and 2. Vehicle 0 is a red bus, and the rest are white cars.
    """

    gallery: Gallery
    ids: dict
    odd = ODD
    photo = staticmethod(photo)
    png = staticmethod(png)

    def reopened(self):
        return Gallery(self.gallery.folder, support.Blocks())

    def vehicle(self, number, camera="north"):
        return self.gallery.track(self.ids[number, camera]).vehicle


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    gallery, ids = Gallery(tmp_path_factory.mktemp("web") / "gallery", support.Blocks()), {}
    for vehicle in range(12):
        for shot, (camera, minutes) in enumerate(MINUTES_TO.items()):
            [ids[vehicle, camera]] = gallery.add(
                BytesIO(photo(vehicle, shot)),
                camera=camera,
                time=EIGHT
                + timedelta(minutes=vehicle + minutes, seconds=shot * (vehicle % 4) * 11),
                track=f"{vehicle:03}",
                vehicle_class="car" if vehicle else "bus",
                colour="white" if vehicle else "red",
            )
    gallery.link()
    return Scene(gallery, ids)


@pytest.fixture
def scene(original, tmp_path):
    folder = shutil.copytree(original.gallery.folder, tmp_path / "gallery")
    return Scene(Gallery(folder, support.Blocks()), original.ids)


@pytest.fixture
def app(scene):
    return create_app(scene.gallery)


@pytest.fixture
def client(app):
    return TestClient(app, base_url="http://localhost")


@pytest.fixture(scope="module")
def context():
    expect.set_options(timeout=30_000)  # A busy machine must not fail a test.
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture
def open_page(context):
    """Serve an app, and open a tab on it. No script may raise, and no page may ask another site."""
    faults = []
    with ExitStack() as stack:

        def open_on(app, path="/"):
            address = stack.enter_context(running(app))
            page = stack.enter_context(closing(context.new_page()))
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
            page.on(
                "console", lambda log: "Security Policy" in log.text and faults.append(log.text)
            )
            page.go = lambda path: page.goto(address + path)
            page.go(path)
            return page

        yield open_on
    assert faults == []
