"""The whole way, by the commands that a user types: videos in, and a search in the browser."""

import csv
from itertools import combinations

from playwright.sync_api import expect

from samecar.gallery import Gallery
from samecar.web import create_app
from tests.browsing import chromium, running
from tests.filming import Street

VEHICLES = 24
STARTS = {"north": "2025-03-14T08:00Z", "bridge": "2025-03-14T08:05Z", "south": "2025-03-14T08:10Z"}
QUICK = [
    "network.size=64",
    'network.stages={"2":1,"3":1}',
    "training.rounds=2",
    "training.steps=3",
    "training.vehicles=4",
]
ROUTES = "from,to,min_seconds,max_seconds\nnorth,bridge,100,500\nbridge,south,100,500\n"


def test_from_videos_to_a_search_in_the_browser(samecar_cli, tmp_path):
    def run(*arguments):
        done = samecar_cli(*arguments)
        assert done.returncode == 0, done.stderr

    crops, model, gallery = (tmp_path / name for name in ("crops", "run", "gallery"))
    street, vehicle_of = Street.of(VEHICLES, list(STARTS)), {}
    for camera, start in STARTS.items():
        video, tracks = tmp_path / f"{camera}.mp4", tmp_path / f"{camera}.txt"
        vehicle_of[camera] = street.film(camera, video, tracks)
        run(
            "crops", video, "--tracks", tracks, "--camera", camera, "--start", start, "--out", crops
        )
    run("adapt", crops, "--out", model, *(f"--set={setting}" for setting in QUICK))
    run("index", model, crops, "--gallery", gallery)
    (routes := tmp_path / "routes.csv").write_text(ROUTES)
    run("link", "--gallery", gallery, "--routes", routes, "--out", tmp_path / "journeys.csv")

    rows = list(csv.DictReader((tmp_path / "journeys.csv").read_text().splitlines()))
    assert len(rows) == VEHICLES * len(STARTS)
    is_right = [
        vehicle_of[one["camera"]][one["track"]] == vehicle_of[other["camera"]][other["track"]]
        for one, other in combinations(rows, 2)
        if one["vehicle"] == other["vehicle"]
    ]
    # By chance, one pair in 24 would be right.
    assert sum(is_right) >= max(VEHICLES / 2, 0.6 * len(is_right))

    found = 0
    with running(create_app(Gallery(gallery))) as address, chromium() as browser:
        page = browser.new_page()
        for vehicle in range(5):
            street.photo(vehicle, "north").save(query := tmp_path / f"query-{vehicle}.jpg")
            page.goto(address)
            page.locator("input[type=file]").set_input_files(query)
            best = page.locator(".hit").first
            expect(best.locator("time")).to_contain_text("14 Mar 2025, 08:")
            camera, track = (best.locator(part).inner_text() for part in ("strong", "small"))
            found += vehicle_of[camera][track.removeprefix("Track ")] == vehicle
    assert found >= 4
