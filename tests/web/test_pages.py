import csv
import re
from datetime import timedelta
from io import BytesIO

import pytest
from playwright.sync_api import expect

from samecar.web import create_app
from samecar.web.pages import span
from tests.browsing import chromium, running

HAND_OVER = """([type, bytes, size]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes), new Uint8Array(size)], "query.png"));
    dispatchEvent(type === "drop" ? new DragEvent(type, {dataTransfer: data})
                                  : new ClipboardEvent(type, {clipboardData: data}));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, scene):
    """The home page, behind a token. No test may raise in a script or ask another site."""
    token, faults = "0123456789abcdef", []
    with running(create_app(scene.gallery, token=token)) as address:
        page = browser.new_page(
            base_url=address, http_credentials={"username": "", "password": token}
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto("/")
        yield page
        page.context.close()
    assert faults == []


def choose(page, image, name="query.png"):
    file = {"name": name, "mimeType": "image/png", "buffer": image}
    page.locator("input[type=file]").set_input_files(file)


def expect_timeline(page, cameras):
    expect(page.get_by_role("list", name="Timeline").locator("strong")).to_have_text(cameras)


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_choose_filter_and_export(page, scene):
    choose(page, scene.photo(0, 99))
    expect(page.locator("h1")).to_have_text("3 sightings on 3 cameras")
    expect_timeline(page, ["north", "east", scene.odd])
    expect(page.locator(".gap")).to_have_text(["First seen", "12 min later", "18 min later"])
    page.wait_for_load_state()
    assert page.locator(".query img").evaluate("image => image.decode().then(() => true)")

    page.get_by_role("checkbox", name="north").check()
    page.get_by_role("checkbox", name=scene.odd).check()
    page.get_by_label("From", exact=True).fill("2025-03-14T08:10")
    page.get_by_role("button", name="Apply").click()
    expect_timeline(page, [scene.odd])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["id"] for row in rows] == [scene.ids[0, scene.odd]]

    page.get_by_role("link", name="Clear").click()
    expect_timeline(page, ["north", "east", scene.odd])


def test_drop_a_stranger_then_paste_a_known_vehicle_then_too_much(page, scene):
    page.evaluate(HAND_OVER, ["drop", list(scene.photo(7, 0)), 0])
    expect(page.locator("h1")).to_have_text("No match")
    expect(page.get_by_role("region", name="Nearest others").locator("li")).to_have_count(5)
    page.wait_for_load_state()
    page.evaluate(HAND_OVER, ["paste", list(scene.photo(1, 99)), 0])
    expect(page.locator("h1")).to_have_text("1 sighting on 1 camera")
    page.wait_for_load_state()
    page.evaluate(HAND_OVER, ["drop", [], 33 * 2**20])
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 32 MB")


def test_pick_and_judge_by_keyboard_alone(page, scene):
    query = scene.ids[0, scene.odd]
    tab_to(page, "input[type=file]")
    tab_to(page, f"a[href$='{query}']")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    first, second = (hit.id for hit in scene.gallery.search_stored(query, top=2))
    tab_to(page, ".hit button")
    page.keyboard.press("y")
    page.keyboard.press("n")
    expect(page.locator(".hit .badge")).to_have_text(["Confirmed", "Rejected"])
    expect(page.locator("h1")).to_have_text("1 sighting on 1 camera")
    assert scene.gallery.verdicts(query) == {first: True, second: False}

    page.locator(f"#no-{second}").focus()
    page.keyboard.press("Space")
    expect(page.locator(".hit .badge")).to_have_text(["Confirmed", "Match"])
    expect(page.locator(f"#no-{second}")).to_be_focused()
    assert scene.gallery.verdicts(query) == {first: True}


def test_add_a_view_and_then_fail_to_judge_a_removed_crop(page, scene):
    page.goto(f"/search?crop={scene.ids[0, 'north']}")
    with page.expect_navigation():
        page.locator(f"#hit-{scene.ids[0, 'east']}").get_by_label("Add this view").click()
    expect(page.locator(".query strong")).to_have_text(["north", "east"])
    expect_timeline(page, ["north", "east", scene.odd])
    scene.gallery.remove(camera=scene.odd)
    page.get_by_role("button", name="Confirm").first.click()
    expect(page.get_by_role("alert")).to_contain_text("has no crop")


def test_every_screen_fits_a_narrow_one_and_keeps_text_as_text(page, scene):
    page.set_viewport_size({"width": 320, "height": 640})
    page.get_by_label("Camera").select_option(scene.odd)
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".picker strong")).to_have_text([scene.odd])
    page.wait_for_load_state()
    choose(page, b"text", "<b>x.png")
    expect(page.locator(".notice")).to_have_text(re.compile("^<b>x.png: not an image"))
    for address in ["/", f"/search?crop={scene.ids[0, 'north']}", "/search?crop=<b>", "/docs"]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
        assert page.locator("b").count() == 0
    expect(page.get_by_role("heading", name="PUT /api/verdicts")).to_be_visible()


def test_the_home_page_offers_a_track_once(client, scene):
    scene.gallery.add(BytesIO(scene.photo(1, 50)), camera="north", track="001")
    assert (len(scene.gallery), client.get("/").text.count("/search?crop=")) == (6, 5)


def test_spans():
    spans = [span(timedelta(seconds=s)) for s in (0.4, 59.6, 75, 3601, 90_061)]
    assert spans == ["0 s", "1 min", "1 min 15 s", "1 h", "1 d 1 h"]
