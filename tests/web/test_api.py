import csv
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from zoneinfo import ZoneInfo

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from samecar.gallery import Gallery
from samecar.web import create_app


def search(client, *images, **filters):
    files = [("images", ("query.png", image)) for image in images]
    return client.post("/api/search", files=files, params=filters)


def cameras(crops):
    return [crop["camera"] for crop in crops]


def test_an_upload_gives_the_librarys_hits_and_a_timeline(client, scene):
    images = scene.photo(0, 98), scene.photo(0, 99)
    found = search(client, *images).json()
    expected = scene.gallery.search([BytesIO(image) for image in images])
    assert found["hits"] == [hit.as_json() | {"same": None} for hit in expected]
    assert [hit["match"] for hit in found["hits"]] == [True] * 3 + [False] * 2
    assert cameras(found["timeline"]) == ["north", "east", scene.odd]


def test_a_stranger_matches_nothing(client, scene):
    found = search(client, scene.photo(7, 0)).json()
    assert [hit["match"] for hit in found["hits"]] == [False] * 5
    assert found["timeline"] == []


def test_a_stored_crop_is_on_its_timeline_and_not_among_its_hits(client, scene):
    found = client.get("/api/search", params={"crop": scene.ids[0, "east"]}).json()
    assert "east" not in cameras(found["hits"])
    assert cameras(found["timeline"]) == ["north", "east", scene.odd]


def test_a_crop_with_no_time_is_last_on_the_timeline(client, scene):
    scene.gallery.add([BytesIO(scene.photo(0, shot)) for shot in (50, 51)], camera="a")
    timeline = search(client, scene.photo(0, 99)).json()["timeline"]
    assert cameras(timeline) == ["north", "east", scene.odd, "a", "a"]


def test_filters_are_read_in_the_servers_zone_unless_they_have_one(scene):
    app = create_app(scene.gallery, zone=ZoneInfo("Europe/Oslo"))
    client = TestClient(app, base_url="http://localhost")
    for filters, expected in [
        ({"after": "2025-03-14T09:10", "before": "2025-03-14T09:20"}, ["east"]),
        ({"after": "2025-03-14T08:20Z", "before": ""}, [scene.odd]),
        ({"in_camera": [scene.odd, "nowhere"]}, [scene.odd]),
    ]:
        assert cameras(search(client, scene.photo(0, 99), **filters).json()["hits"]) == expected
    assert "14 Mar 2025, 09:12:00" in client.get("/").text


def test_verdicts_outweigh_the_model_and_outlive_the_server(client, scene):
    query = search(client, scene.photo(0, 99)).json()["query"][0]["id"]
    for crop, same in [((0, "east"), False), ((1, "north"), True), ((0, "north"), False)]:
        client.put("/api/verdicts", json={"query": query, "crop": scene.ids[crop], "same": same})
    client.put("/api/verdicts", json={"query": query, "crop": scene.ids[0, "north"], "same": None})

    timeline = client.get("/api/search", params={"upload": query}).json()["timeline"]
    expected = [(0, "north"), (1, "north"), (0, scene.odd)]
    assert [crop["id"] for crop in timeline] == [scene.ids[crop] for crop in expected]

    restarted = TestClient(create_app(Gallery(scene.gallery.folder)), base_url="http://localhost")
    hits = restarted.get("/api/search", params={"upload": query}).json()["hits"]
    judged = {hit["id"]: hit["same"] for hit in hits if hit["same"] is not None}
    assert judged == {scene.ids[0, "east"]: False, scene.ids[1, "north"]: True}


def test_the_csv_has_the_hits_and_no_formula(client, scene):
    asked = {"crop": scene.ids[0, "north"], "after": "2025-03-14T08:20"}
    text = client.get("/api/search.csv", params=asked).content.decode("utf-8-sig")
    [row] = csv.DictReader(text.splitlines())
    assert row["camera"] == "'" + scene.odd
    assert (row["track"], row["time"], row["same"]) == ("000", "2025-03-14T08:30:00Z", "")
    assert float(row["similarity"]) > 0.995


def test_browsing(client, scene):
    counts = {scene.odd: 1, "east": 1, "north": 3}
    assert client.get("/api/gallery").json() == {"crops": 5, "cameras": counts}
    newest = client.get("/api/crops", params={"camera": "north"}).json()
    assert [crop["track"] for crop in newest] == ["002", "001", "000"]
    assert client.get(f"/api/crops/{newest[0]['id']}").json() == newest[0]
    assert client.get("/api/crops", params={"page": 2}).json() == []


def test_images_are_served_only_by_id_and_only_until_removed(client, scene):
    id = scene.ids[1, "north"]
    answer = client.get(f"/images/{id}")
    assert Image.open(BytesIO(answer.content)).size == (80, 64)
    assert answer.headers["cache-control"] == "no-store"
    scene.gallery.remove(id)
    for address in (f"/images/{id}", "/images/gallery.json", "/static/%2E%2E/app.py"):
        assert client.get(address).status_code == 404


def test_bad_requests_are_told_why(client, scene):
    id, photo = scene.ids[0, "north"], scene.photo(0, 99)
    verdict = {"query": id, "same": True}
    for answer, status, cause in [
        (search(client, photo, b"text"), 400, "query.png: not an image"),
        (search(client, *[photo] * 17), 400, "up to 16 images"),
        (search(client, photo, after="2025-03-02", before="2025-03-01"), 400, "No time is both"),
        (search(client, photo, after="soon"), 422, "after"),
        (search(client, photo, in_cameras="north"), 422, "in_cameras"),
        (search(client, photo, top=10**6), 422, "top"),
        (client.get("/api/search"), 400, "one or the other"),
        (client.get("/api/search?crop=x'y"), 404, "has no crop"),
        (client.get("/api/search?upload=gone"), 404, "Upload it again"),
        (client.put("/api/verdicts", json=verdict | {"crop": id}), 400, "two different"),
        (client.put("/api/verdicts", json=verdict | {"crop": "gone"}), 404, "has no crop"),
    ]:
        assert (answer.status_code, cause in str(answer.json()["detail"])) == (status, True), cause


@pytest.mark.parametrize("time", ["0001-01-01T00:00", "1969-12-31T23:59", "9999-12-31T23:59Z"])
def test_any_time_that_can_be_typed_is_answered(client, scene, time):
    asked = {"crop": scene.ids[0, "north"], "after": time}
    assert client.get("/search", params=asked).status_code == 200


def test_twenty_clients_search_while_another_writer_adds(client, scene, strict_model):
    writer = Gallery(scene.gallery.folder, strict_model)

    def add_and_find(vehicle):
        [id] = writer.add(BytesIO(scene.photo(vehicle, 0)), camera="south")
        return search(client, scene.photo(vehicle, 0)).json()["hits"][0]["id"] == id

    with client, ThreadPoolExecutor(20) as pool:
        assert all(pool.map(add_and_find, range(100, 120)))
    assert len(scene.gallery) == 25
