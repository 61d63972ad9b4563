"""These call the application directly. The names in the headers are never looked up."""

import asyncio
import time

import pytest
from fastapi.testclient import TestClient
from opentelemetry import trace

from samecar.errors import InputError
from samecar.web import create_app
from samecar.web.uploads import MAX_BYTES

TOKEN = "correct: horse battery"


def test_without_a_token_only_loopback_names_are_answered(client):
    def status(host):
        return client.get("/api/gallery", headers={"Host": host}).status_code

    assert {status(host) for host in ["LocalHost:80", "127.0.0.1:8000", "[::1]:8000"]} == {200}
    assert {status(host) for host in ["a.invalid", "localhost.invalid", "127.0.0.1.x", ""]} == {400}


def test_other_sites_cannot_record_a_verdict(client, scene):
    verdict = {"query": scene.ids[0, "north"], "crop": scene.ids[1, "north"], "same": True}

    def status(origin):
        return client.put("/api/verdicts", json=verdict, headers={"Origin": origin}).status_code

    assert {status(site) for site in ["http://a.invalid", "http://localhost:9", "null"]} == {403}
    assert scene.gallery.all_verdicts() == []
    assert status("http://localhost") == 204


def test_with_a_token_everything_needs_it(scene):
    client = TestClient(create_app(scene.gallery, token=TOKEN), base_url="http://cameras.invalid")
    for address in ["/", "/docs", "/openapi.json", "/api/crops", f"/images/{scene.ids[0, 'east']}"]:
        assert client.get(address).status_code == 401
        assert client.get(address, auth=("anyone", TOKEN)).status_code == 200
        assert client.get(address, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    for wrong in [b"Bearer ", b"Bearer correct", b"Basic ?", b"Basic \xe9", b"Bearer \xe9"]:
        assert client.get("/", headers={"Authorization": wrong}).status_code == 401


@pytest.mark.parametrize("token", ["", " \n"])
def test_an_empty_token_is_refused(scene, token):
    with pytest.raises(InputError, match="empty"):
        create_app(scene.gallery, token=token)


def test_signing_in_lasts_a_week_for_this_token_and_leads_to_no_other_site(scene, monkeypatch):
    client = TestClient(create_app(scene.gallery, token=TOKEN), base_url="https://cameras.invalid")
    assert client.get("/api/gallery").headers["www-authenticate"].startswith("Basic")
    for next in ["/find", "//a.invalid/find", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid"]:
        form = {"token": TOKEN, "next": next}
        answer = client.post("/sign-in", data=form, follow_redirects=False)
        assert answer.next_request.url.host == "cameras.invalid"
    cookie = answer.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "Secure" in cookie, "horse" in cookie) == (True, True, False)
    assert client.get("/api/gallery").status_code == 200

    other = create_app(scene.gallery, token="another token")
    stranger = TestClient(other, base_url="https://cameras.invalid", cookies=client.cookies)
    assert stranger.get("/api/gallery").status_code == 401
    next_week = time.time() + 7.1 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: next_week)
    old = {"Cookie": cookie.partition(";")[0]}
    assert client.get("/api/gallery", headers=old).status_code == 401


@pytest.mark.parametrize("announced", [True, False], ids=["with its length", "in chunks"])
def test_an_oversized_upload_is_refused_before_it_is_all_read(client, announced):
    chunk, read, sent = b"x" * 2**20, [], []
    start = b'--b\r\nContent-Disposition: form-data; name="images"; filename="a.jpg"\r\n\r\n'
    headers = [(b"host", b"localhost"), (b"content-type", b"multipart/form-data; boundary=b")]
    headers += [(b"content-length", b"%d" % (4 * MAX_BYTES))] * announced

    async def receive():
        read.append(chunk if read else start)
        more = len(read) * len(chunk) < 4 * MAX_BYTES
        return {"type": "http.request", "body": read[-1], "more_body": more}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/api/search", "query_string": b""}
    asyncio.run(client.app(scope | {"headers": headers}, receive, send))
    assert sent[0]["status"] == 413
    assert sum(map(len, read)) <= (0 if announced else MAX_BYTES + len(chunk))


def test_no_request_reaches_a_telemetry_provider(client, monkeypatch):
    asked = []

    class Provider(trace.TracerProvider):
        def get_tracer(self, name, *args, **kwargs):
            asked.append(name)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    assert client.get("/api/gallery").status_code == 200
    assert asked == []
