import csv
import html
import os
import re
import shutil
import subprocess
from io import BytesIO
from zoneinfo import ZoneInfo

import httpx
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from samecar.web import create_app
from tests.browsing import running


def post(client, path, *images, data=None, **parameters):
    files = [("images", ("query.png", image)) for image in images]
    return client.post(path, files=files, data=data, params=parameters)


def search(client, *images, **filters):
    return post(client, "/api/search", *images, **filters)


def judge(client, query, crop, same):
    answer = client.put("/api/verdicts", json={"query": query, "crop": crop, "same": same})
    assert answer.status_code == 204, answer.text


def cameras(crops):
    return [crop["camera"] for crop in crops]


def ids(crops):
    return [crop["id"] for crop in crops]


def table(answer):
    return list(csv.DictReader(answer.content.decode("utf-8-sig").splitlines()))


def test_an_upload_gives_the_librarys_hits_and_a_timeline(client, scene):
    images, known = (scene.photo(0, 98), scene.photo(0, 99)), {"camera": "east"}
    known["time"] = "2025-03-14T08:02:00Z"
    found = search(client, *images, **known).json()
    expected = scene.gallery.search([BytesIO(image) for image in images], top=24, **known)
    assert found["hits"] == [hit.as_json() for hit in expected]
    assert search(client, *images, data=known).json() == found
    timeline = search(client, *images).json()["timeline"]
    assert ids(timeline) == [scene.ids[0, camera] for camera in ("north", "east", scene.odd)]


def test_a_stranger_matches_nothing(client, scene):
    found = search(client, scene.photo(77, 0)).json()
    assert [hit["match"] for hit in found["hits"]] == [False] * 24
    assert found["timeline"] == []


def test_a_stored_crop_is_on_its_timeline_and_not_among_its_hits(client, scene):
    found = client.get("/api/search", params={"crop": scene.ids[0, "east"]}).json()
    assert scene.ids[0, "east"] not in ids(found["hits"])
    assert cameras(found["timeline"]) == ["north", "east", scene.odd]
    assert found["hits"][0]["vehicle"] == scene.vehicle(0)


def test_a_crop_with_no_time_is_last_on_the_timeline(client, scene):
    [timeless] = scene.gallery.add(BytesIO(scene.photo(0, 50)), camera="a")
    judge(client, scene.ids[0, "north"], timeless, True)
    found = client.get("/api/search", params={"crop": scene.ids[0, "north"]}).json()
    assert cameras(found["timeline"]) == ["north", "east", scene.odd, "a"]


def test_times_are_read_in_the_servers_zone_unless_they_have_one(scene):
    app = create_app(scene.gallery, zone=ZoneInfo("Europe/Oslo"))
    client = TestClient(app, base_url="http://localhost")
    for filters, expected in [
        ({"after": "2025-03-14T09:00", "before": "2025-03-14T09:01"}, (0, "north")),
        ({"after": "2025-03-14T08:16Z", "before": ""}, (11, scene.odd)),
    ]:
        hits = search(client, scene.photo(0, 99), **filters).json()["hits"]
        assert ids(hits) == [scene.ids[expected]]
    assert "14 Mar 2025, 09:17:06" in client.get("/").text
    new = post(client, "/api/tracks", scene.photo(50, 0), time="2025-03-14T10:00").json()
    assert client.get(f"/api/crops/{new['ids'][0]}").json()["time"] == "2025-03-14T09:00:00Z"


def test_a_verdict_is_about_a_track_whatever_the_views(client, scene):
    north, east, odd = (scene.ids[0, camera] for camera in ("north", "east", scene.odd))
    judge(client, north, odd, False)
    scene.gallery.add(BytesIO(scene.photo(0, 7)), camera=scene.odd, track="000", time=1741939501)
    for views in ([north], [north, east], [east, north]):
        found = client.get("/api/search", params={"crop": views}).json()
        assert scene.odd not in cameras(found["timeline"])


def test_a_confirmed_hit_stays_whatever_the_filters(client, scene):
    query, far = scene.ids[0, "north"], scene.ids[9, "east"]
    judge(client, query, far, True)
    asked = {"crop": query, "top": 1, "in_camera": "north", "with_query": True}
    rows = table(client.get("/api/search.csv", params=asked))
    assert (rows[0]["id"], rows[0]["is_query"]) == (query, "True")
    assert [row["id"] for row in rows if row["same"] == "True"] == [far]


def test_a_judged_search_by_uploads_is_the_same_after_a_restart(client, scene):
    uploads = ids(search(client, scene.photo(0, 98), scene.photo(0, 99)).json()["query"])
    judge(client, uploads[0], scene.ids[0, "east"], False)
    before = client.get("/api/search", params={"upload": uploads}).json()
    assert cameras(before["timeline"]) == ["north", scene.odd]

    restarted = TestClient(create_app(scene.reopened()), base_url="http://localhost")
    assert restarted.get("/api/search", params={"upload": uploads}).json() == before
    judge(restarted, uploads, scene.ids[0, "east"], None)
    after = restarted.get("/api/search", params={"upload": uploads}).json()
    assert cameras(after["timeline"]) == ["north", "east", scene.odd]


def test_a_photo_that_joins_a_judged_search_lasts_too(client, scene):
    judge(client, scene.ids[0, "north"], scene.ids[0, "east"], True)
    address = post(client, "/search", scene.photo(0, 99), crop=scene.ids[0, "north"]).url
    restarted = TestClient(create_app(scene.reopened()), base_url="http://localhost")
    assert restarted.get(f"/images/{address.params['upload']}").status_code == 200
    assert len(scene.gallery.all_verdicts()) == 1


def test_the_csv_has_the_released_columns_first_and_no_formula(client, scene):
    asked = {"crop": scene.ids[11, "north"], "after": "2025-03-14T08:16"}
    [row] = table(client.get("/api/search.csv", params=asked))
    assert ",".join(row).startswith("id,path,camera,recording,track,time,similarity,match,same,")
    assert row["camera"] == "'" + scene.odd
    assert (row["track"], row["time"], row["same"]) == ("011", "2025-03-14T08:17:06Z", "")
    assert float(row["probability"]) > 0.5


def test_new_tracks_get_the_id_of_their_vehicle(client, scene):
    first = {"camera": "north", "time": "2025-03-14T08:13:00", "track": "a", "colour": "blue"}
    new = post(client, "/api/tracks", scene.photo(50, 0), scene.photo(50, 1), data=first).json()
    assert (new["is_new"], len(new["ids"])) == (True, 2)
    later = {"camera": "east", "time": "2025-03-14T08:15:01", "track": "a"}
    again = post(client, "/api/tracks", scene.photo(50, 2), **later).json()
    assert (again["vehicle"], again["is_new"]) == (new["vehicle"], False)
    journey = client.get(f"/api/vehicles/{new['vehicle']}").json()
    assert [(each["camera"], each["crop_count"]) for each in journey] == [("north", 2), ("east", 1)]
    assert client.get("/api/tracks", params={"colour": "blue"}).json() == journey[:1]


def test_browsing(client, scene):
    counts = {scene.odd: 12, "east": 12, "north": 12}
    assert client.get("/api/gallery").json() == {"crops": 36, "cameras": counts}
    newest = client.get("/api/crops", params={"camera": "north"}).json()
    assert [crop["track"] for crop in newest[:3]] == ["011", "010", "009"]
    assert client.get(f"/api/crops/{newest[0]['id']}").json() == newest[0]
    assert client.get("/api/crops", params={"page": 2}).json() == []


def test_a_removed_crop_is_not_served_even_if_it_was_also_uploaded(client, scene):
    id = scene.ids[1, "north"]
    assert ids(search(client, scene.photo(1, 0)).json()["query"]) == [id]
    answer = client.get(f"/images/{id}")
    assert Image.open(BytesIO(answer.content)).size == (32, 32)
    assert answer.headers["cache-control"] == "no-store"
    scene.gallery.remove(id)
    for address in (f"/images/{id}", "/images/gallery.json", "/static/%2E%2E/app.py"):
        assert client.get(address).status_code == 404


def test_bad_requests_are_told_why(client, scene):
    id, photo = scene.ids[0, "north"], scene.photo(0, 99)

    def verdict(text):
        body = f'{{"query": "{id}", "same": true, {text}}}'
        return client.put(
            "/api/verdicts", content=body, headers={"Content-Type": "application/json"}
        )

    for answer, status, cause in [
        (search(client, photo, b"text"), 400, "query.png: not an image"),
        (search(client, *[photo] * 17), 400, "up to 16 images"),
        (search(client, photo, after="2025-03-02", before="2025-03-01"), 400, "No time is both"),
        (search(client, photo, after="soon"), 422, "after"),
        (search(client, photo, after="0001-01-01T00:00+01:00"), 422, "before 1970"),
        (search(client, photo, in_camera="NORTH"), 400, "no camera 'NORTH'"),
        (search(client, photo, in_cameras="north"), 422, "in_cameras"),
        (search(client, photo, data={"in_cameras": "north"}), 422, "in_cameras"),
        (search(client, photo, top=10**6), 422, "top"),
        (post(client, "/api/tracks", b"text", camera="north"), 400, "query.png: not an image"),
        (post(client, "/api/tracks", photo, time="9999-01-01T00:00"), 422, "time"),
        (client.get("/api/search"), 400, "stored crop"),
        (client.get("/api/search?crop=x'y"), 404, "has no crop"),
        (client.get("/api/search?upload=gone"), 404, "Upload it again"),
        (client.get("/api/crops?camera=NORTH"), 400, "no camera 'NORTH'"),
        (client.get("/api/crops?after=2025-03-14"), 422, "after"),
        (client.get("/api/crops?page=999999999"), 422, "page"),
        (client.get("/api/tracks?in_camera=NORTH"), 400, "no camera 'NORTH'"),
        (client.get("/api/gallery?camera=north"), 422, "camera"),
        (client.get("/api/vehicles/999"), 404, "999"),
        (client.get(f"/api/vehicles/{10**30}"), 422, "id"),
        (verdict(f'"crop": "{id}"'), 400, "two different"),
        (verdict('"crop": "gone"'), 404, "has no crop"),
        (verdict(r'"crop": "\ud800"'), 422, "unicode"),
        (verdict(r'"crop": "a", "\ud800": 1'), 422, "unicode"),
    ]:
        assert (answer.status_code, cause in str(answer.json()["detail"])) == (status, True), cause
    assert len(scene.gallery) == 36


@pytest.mark.parametrize("token", [None, "0123456789abcdef"])
def test_the_apis_page_declares_the_token_and_its_examples_work(scene, tmp_path, token):
    if not shutil.which("curl"):
        pytest.skip("needs curl on PATH")
    environment = {"PATH": os.environ["PATH"], "SAMECAR_TOKEN": token or ""}
    with running(create_app(scene.gallery, token=token)) as address:
        http = httpx.Client(base_url=address, auth=("", token or ""), trust_env=False)
        operation = http.get("/openapi.json").json()["paths"]["/api/tracks"]["post"]
        assert operation.get("security") == ([{"token": []}] if token else None)
        examples = re.findall(r"<pre[^>]*>(.*?)</pre>", http.get("/docs").text)
        script = " && ".join(f"{html.unescape(example)} -fsS" for example in examples)
        subprocess.run(["sh", "-c", script], cwd=tmp_path, env=environment, check=True)
    assert (len(examples), scene.gallery.cameras()["gate"]) == (8, 1)
