"""Searching and judging, in Chromium."""

import csv
import re
from types import SimpleNamespace

import numpy as np
from playwright.sync_api import expect

from tests.gallery.support import photo

HAND_OVER = """([type, bytes, size]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes), new Uint8Array(size)], "query.png"));
    dispatchEvent(type === "drop" ? new DragEvent(type, {dataTransfer: data})
                                  : new ClipboardEvent(type, {clipboardData: data}));
}"""


def choose(page, image):
    file = {"name": "query.png", "mimeType": "image/png", "buffer": image}
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(file)


def follow(page, control):
    with page.expect_navigation():
        control.click()


def expect_timeline(page, cameras):
    expect(page.locator("#timeline strong")).to_have_text(cameras)


def expect_sightings(page, counts):
    """Look-alikes may be possible too, which is for the tests of the probabilities to judge."""
    expect(page.locator("h1")).to_have_text(re.compile(rf"^Sightings: {counts}(, \d+ possible)?$"))


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def verdicts(scene):
    return sorted(verdict.same for verdict in scene.gallery.all_verdicts())


def test_choose_filter_go_back_and_export(open_page, app, scene):
    page = open_page(app)
    choose(page, scene.photo(0, 99))
    expect_sightings(page, "3 likely")
    expect(page.locator(".gap")).to_have_text(["First seen", "2 min later", "3 min later"])

    page.get_by_role("checkbox", name=scene.odd).check()
    page.get_by_label("From", exact=True).fill("8:05")
    page.get_by_label("Until").fill("8:04")
    follow(page, page.get_by_role("button", name="Apply"))
    expect(page.get_by_label("Until")).to_have_accessible_description(
        "This is earlier than From, so it is not applied."
    )
    chips = [f"Cameras: {scene.odd} \N{MULTIPLICATION SIGN}"]
    chips += ["From 2025-03-14 08:05 \N{MULTIPLICATION SIGN}", "Clear all"]
    expect(page.locator(".chips li")).to_have_text(chips)
    expect_timeline(page, [scene.odd])
    assert {row["camera"] for row in exported(page)} == {"'" + scene.odd}

    page.go_back()
    expect_timeline(page, ["north", "east", scene.odd])
    expect(page.get_by_role("checkbox", name=scene.odd)).not_to_be_checked()
    expect(page.get_by_label("From", exact=True)).to_have_value("")


def test_drop_a_stranger_then_paste_a_stored_image_then_too_much(open_page, app, scene):
    page = open_page(app)
    with page.expect_navigation():
        page.evaluate(HAND_OVER, ["drop", list(scene.photo(78, 0)), 0])
    expect(page.locator("h1")).to_have_text(re.compile(r"^(No other .*|Sightings: \d+ possible)$"))
    expect_timeline(page, [])
    with page.expect_navigation():
        page.evaluate(HAND_OVER, ["paste", list(scene.photo(1, 0)), 0])
    expect(page.locator(".query li")).to_have_count(1)
    expect_sightings(page, "2 likely")
    expect(page.locator("#timeline .asked strong")).to_have_text("north")
    page.evaluate(HAND_OVER, ["drop", [], 33 * 2**20])
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 32 MB")


def test_a_verdict_is_given_once_and_taken_back_only_on_purpose(open_page, app, scene):
    page = open_page(app, f"/search?crop={scene.ids[0, 'north']}")
    first, second, third = (page.locator(".hit").nth(place) for place in range(3))
    first.get_by_role("button", name="Confirm").dblclick()
    for _ in range(5):
        page.keyboard.down("y")  # All but the first are repeats.
    page.keyboard.up("y")
    expect(second).to_be_focused()
    page.keyboard.press("n")
    expect_sightings(page, "1 confirmed")
    expect(third).to_be_focused()
    expect(second.get_by_label("Add this view")).to_be_hidden()
    assert verdicts(scene) == [False, True]

    for key in "ku":
        page.keyboard.press(key)
    expect_sightings(page, "1 confirmed, 1 likely")
    page.keyboard.press("e")
    expect(page.get_by_role("dialog").locator("img")).to_have_count(2)
    assert verdicts(scene) == [True]


def test_a_verdict_that_follows_from_others_does_not_seem_undone(open_page, app, scene):
    north, east, odd = (scene.ids[0, camera] for camera in ("north", "east", scene.odd))
    scene.gallery.judge(north, east, True)
    scene.gallery.judge(north, odd, True)
    page = open_page(app, f"/search?crop={east}")
    page.locator(f"#hit-{odd}").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("alert")).to_contain_text("follows from verdicts on other tracks")
    expect(page.locator(f"#hit-{odd} .state")).to_have_text("Confirmed")


def test_quick_verdicts_survive_an_export_and_a_reload(open_page, app, scene):
    page = open_page(app, f"/search?crop={scene.ids[0, 'north']}")
    page.keyboard.type("j" + "n" * 10)
    assert [row["same"] for row in exported(page)].count("False") == 10

    page.route("**/api/verdicts", lambda _: None)  # These never reach the server.
    page.locator(".hit").nth(10).focus()
    page.keyboard.type("n" * 10)
    expect(page.get_by_text("Saving…")).to_have_count(10)
    expect(page.locator(".query img")).to_be_in_viewport()
    address = page.url
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.goto(address)
    expect(page.locator(".state", has_text="Rejected")).to_have_count(20)
    assert verdicts(scene) == [False] * 20


def test_a_failed_save_is_shown_until_it_succeeds(open_page, app, scene):
    page = open_page(app, f"/search?crop={scene.ids[0, 'north']}")
    page.route("**/api/verdicts", lambda route: route.abort(), times=1)
    page.keyboard.type("jy")
    expect(page.get_by_text("Not saved", exact=True)).to_be_visible()
    page.keyboard.press("y")
    expect(page.locator(".hit .state").nth(1)).to_have_text("Confirmed")
    expect(page.get_by_role("alert")).to_contain_text("1 verdict is not saved")
    page.get_by_role("button", name="Try again").click()
    expect_sightings(page, "2 confirmed")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_views_come_and_go_and_removed_crops_go_quietly(open_page, app, scene):
    page = open_page(app, f"/search?crop={scene.ids[0, 'north']}&utm_source=mail")
    choose(page, scene.photo(0, 99))
    follow(page, page.locator(f"#hit-{scene.ids[0, 'east']}").get_by_label("Add this view"))
    expect(page.locator(".query strong")).to_have_text(["Your photo", "north", "east"])
    follow(page, page.get_by_label("Remove this view").first)
    expect_sightings(page, "1 in the search, 1 likely")

    scene.gallery.remove(scene.ids[0, scene.odd])
    page.keyboard.type("jy")
    expect_timeline(page, ["north", "east"])
    expect(page.locator(f"#hit-{scene.ids[0, scene.odd]}")).to_have_count(0)
    expect(page.locator("#unsaved")).to_be_hidden()
    scene.gallery.remove(scene.ids[0, "north"])
    expect(page.locator(".query strong")).to_have_text(["east"])


def test_pick_or_draw_a_vehicle_in_a_frame(open_page, app, scene):
    frame = np.full((400, 800, 3), 128, np.uint8)
    for vehicle, left in [(3, 80), (5, 480)]:
        frame[80:240, left : left + 160] = photo(vehicle, 99, noise=8).repeat(5, 0).repeat(5, 1)
    found = SimpleNamespace(boxes=np.array([[80, 80, 240, 240]]), classes=["car"])
    app.state.service.detector = SimpleNamespace(find=lambda _: found)
    page = open_page(app)
    choose(page, scene.png(frame))
    follow(page, page.get_by_role("button", name="Search for car 1"))
    expect(page.locator("#timeline .detail")).to_have_text(["White car · Track 003"] * 3)

    page.go_back()
    corner = page.locator(".frame").bounding_box()
    page.mouse.move(corner["x"] + 640, corner["y"] + 240)
    page.mouse.down()
    page.mouse.move(corner["x"] + 480, corner["y"] + 80, steps=3)
    page.mouse.up()
    follow(page, page.get_by_role("button", name="Search by this box"))
    expect(page.locator("#timeline .detail")).to_have_text(["White car · Track 005"] * 3)
