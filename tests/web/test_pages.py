"""The pages other than a search's, in Chromium."""

import csv
import re
import threading
from dataclasses import replace
from io import BytesIO

from fastapi import FastAPI
from playwright.sync_api import expect

from samecar.web import create_app

TOKEN = "0123456789abcdef"
TOO_SMALL = """() => [...document.querySelectorAll(
    "button, .button, .action, .corner, nav a, select, summary, .field input, .choices label"
)].filter((each) => each.checkVisibility() && !each.matches(".skip"))
  .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44)
  .map((each) => each.outerHTML)"""


def follow(page, role, name, place=0):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).nth(place).click()


def test_sign_in_under_a_path_and_see_every_page_fit_a_phone(open_page, scene):
    outer = FastAPI()
    outer.mount("/cars", create_app(scene.gallery, token=TOKEN))
    page = open_page(outer, "/cars/find?colour=red")
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_label("Token").fill("wrong")
    follow(page, "button", "Sign in")
    expect(page.get_by_label("Token")).to_have_accessible_description(re.compile("is not this"))
    page.get_by_label("Token").fill(TOKEN)
    follow(page, "button", "Sign in")
    expect(page.locator(".picker strong")).to_have_text([scene.odd, "east", "north"])

    failed = []
    page.on("response", lambda response: response.ok or failed.append(response.url))
    one, other = scene.vehicle(0), scene.vehicle(1)
    for path in [
        *["/", "/find", "/traffic", "/review?sample=true", "/cameras", "/docs"],
        *[f"/vehicles/{one}", f"/vehicles/{one}/compare?other={other}"],
        *["/trips?origin=north&destination=east", f"/search?crop={scene.ids[0, 'north']}"],
    ]:
        page.go("/cars" + path)
        expect(page.locator("[data-pending=true]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        assert page.evaluate(TOO_SMALL) == [], path
        assert page.locator("b", has_text="it's").count() == 0, path
        links = re.findall(r' (?:href|src|\w*action|data-url)="(/[^"]*)', page.content())
        assert [link for link in links if not link.startswith("/cars/")] == [], path
    assert failed == []
    follow(page, "button", "Sign out")
    assert page.go("/cars/cameras").status == 401


def test_find_by_filters_and_see_a_new_track_arrive(open_page, app, scene):
    page = open_page(app, "/find")
    page.get_by_role("checkbox", name="north").check()
    page.get_by_role("checkbox", name="car").check()
    page.get_by_label("From", exact=True).fill("8:10")
    follow(page, "button", "Apply")
    expect(page).to_have_url(re.compile(r"after=2025-03-14\+08%3A10"))
    tracks = ["White car · Track 011", "White car · Track 010"]
    expect(page.locator(".picker .detail")).to_have_text(tracks)
    frames = [BytesIO(scene.photo(40, shot)) for shot in range(3)]
    known = {"camera": "north", "time": "2025-03-14T08:20Z", "vehicle_class": "car"}
    scene.reopened().identify(frames, track="new", **known)
    expect(page.locator(".picker .detail")).to_have_text(["Car · Track new", *tracks])
    expect(page.locator("#total")).to_contain_text("3 tracks")


def test_split_a_vehicle_and_merge_it_again(open_page, app, scene):
    id = scene.vehicle(4)
    page = open_page(app, f"/vehicles/{id}")
    follow(page, "button", "Split here")
    expect(page.locator("h1")).to_have_text("These are now two vehicles")
    new = scene.vehicle(4, "east")
    assert (scene.vehicle(4), scene.vehicle(4, scene.odd), new != id) == (id, new, True)
    follow(page, "button", "Merge them again")
    page.go(f"/vehicles/{new}")
    expect(page.locator("h1")).to_have_text(f"Vehicle {id}")
    expect(page.locator(".steps strong")).to_have_text(["north", "east", scene.odd])
    follow(page, "button", "Take out", 1)
    assert [track.camera for track in scene.gallery.vehicle(id)] == ["north", scene.odd]
    follow(page, "link", f"Back to vehicle {id}")
    with page.expect_navigation():
        page.locator("#similar").get_by_role("link", name="Compare with").first.click()
    expect(page.locator("h1")).to_have_text("Are these one vehicle?")


def test_review_a_random_sample_by_keyboard(open_page, app, scene):
    legs = scene.gallery.random_legs(4)
    page = open_page(app, "/review?sample=true")
    expect(page.locator(".chance")).to_have_count(0)
    page.keyboard.type("ynyyku")
    expect(page.locator("#tally")).to_contain_text("2 of 3 legs")
    together = [len({scene.gallery.track(t.id).vehicle for t in leg[:2]}) == 1 for leg in legs]
    assert together == [True, False, True, True]


def test_traffic_arrives_when_it_is_ready_and_leads_to_pictures_and_tables(
    open_page, app, scene, monkeypatch
):
    journeys, ready = scene.gallery.journeys, threading.Event()
    monkeypatch.setattr(
        scene.gallery, "journeys", lambda *a, **k: ready.wait(60) and journeys(*a, **k)
    )
    page = open_page(app, "/traffic")
    expect(page.get_by_role("status")).to_contain_text("Working out")
    ready.set()
    with page.expect_download() as download:
        page.locator("a[href*='links.csv']").first.click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    matched = {(row["from"], row["to"]): row["matched"] for row in rows}
    assert matched["north", "east"] == "12"

    with page.expect_navigation():
        page.locator("table a[href*='/legs?origin=north&destination=east']").first.click()
    expect(page.locator(".pair .facts strong")).to_have_text(["north", "east"] * 12)
    page.get_by_role("button", name="Different").first.click()
    expect(page.locator(".state").first).to_have_text("Rejected")
    again = page.request.get(download.value.url).text()
    assert "\r\nnorth,east,11," in again


def test_updating_the_journeys_takes_in_a_searchs_verdicts(client, scene):
    scene.gallery.judge(scene.ids[2, "north"], scene.ids[2, "east"], False)
    assert client.post("/traffic?interval=1h").url.params["interval"] == "1h"
    assert scene.vehicle(2, "north") != scene.vehicle(2, "east")


def test_a_cameras_card_names_its_wrong_clock(client, scene, monkeypatch):
    *others, north = scene.gallery.camera_summaries()
    wrong = [*others, replace(north, clock_error=-3600)]
    monkeypatch.setattr(scene.gallery, "camera_summaries", lambda: wrong)
    first_card = client.get("/cameras").text.split('class="card camera"')[1]
    for fact in ["north", "1 h slow", "14 Mar 2025, 08:11:00", "100%"]:
        assert fact in first_card


def test_an_old_address_says_what_became_of_it(client, scene):
    id, as_page = scene.ids[0, "north"], {"Accept": "text/html"}
    scene.gallery.remove(camera="east")
    page = client.get("/search", params={"crop": id, "in_camera": "east"}, headers=as_page)
    assert (page.status_code, "No filter is applied" in page.text) == (200, True)
    scene.gallery.remove(id)
    page = client.get("/search", params={"crop": id}, headers=as_page)
    assert (page.status_code, "no longer here" in page.text, id in page.text) == (404, True, False)


def test_every_page_of_an_empty_gallery_opens(client, scene):
    scene.gallery.remove(list(scene.ids.values()))
    for path in ["/", "/find", "/traffic", "/traffic/links.csv", "/review", "/cameras", "/docs"]:
        assert client.get(path).status_code in ((200, 400) if "csv" in path else (200,)), path
