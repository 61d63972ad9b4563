import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import httpx
import pytest

from samecar.web import server
from tests.browsing import running

# The command itself, with the tests' model, which has no files to load.
SERVE = """
import functools, samecar.cli, samecar.web.server as server
from tests.gallery.support import Blocks
server.Gallery = functools.partial(server.Gallery, model=Blocks())
samecar.cli.main()
"""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", "::"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--host", "localhost.invalid"], "needs a token"),
        (["--token", ""], "has none"),
        (["--site", "nowhere.toml"], "no such file"),
        (["--host", "0.0.0.0", "--token", "short"], "16 characters"),
        (["--zone", "Europe"], "time zone"),
        ([], "is not a gallery"),
    ],
)
def test_bad_options_are_refused_before_listening(
    samecar_cli, monkeypatch, tmp_path, options, cause
):
    monkeypatch.delenv("SAMECAR_TOKEN", raising=False)
    monkeypatch.setattr(server, "listen", lambda *_: pytest.fail("It would have listened."))
    done = samecar_cli("serve", "--gallery", tmp_path, *options)
    assert done.returncode == 2
    assert cause in done.stderr


def test_an_empty_token_in_the_environment_is_refused(samecar_cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SAMECAR_TOKEN", "")
    assert "has none" in samecar_cli("serve", "--gallery", tmp_path).stderr


def test_a_port_in_use_is_one_message(samecar_cli, scene):
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        done = samecar_cli("serve", "--gallery", scene.gallery.folder, "--port", port)
    assert done.returncode == 2
    assert "Choose another --port" in done.stderr


def test_sigterm_stops_it_though_an_upload_has_stalled(scene):
    command = [sys.executable, "-c", SERVE, "serve", "--gallery", scene.gallery.folder, "--port=0"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = next(m[1] for line in process.stderr if (m := re.search(r"0\.1:(\d+)", line)))
            with socket.create_connection(("127.0.0.1", int(port))) as stalled:
                stalled.sendall(
                    b"POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
                    b"Expect: 100-continue\r\nContent-Type: multipart/form-data; boundary=b\r\n\r\n"
                )
                assert b"100 Continue" in stalled.recv(100)
                process.terminate()
                process.wait(30)
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_thirty_clients_share_four_threads_while_another_writer_adds(app, scene, monkeypatch):
    writer, search, threads = scene.reopened(), scene.gallery.search_stored, set()

    def watched(*args, **kwargs):
        threads.add(threading.current_thread())
        return search(*args, **kwargs)

    def add_and_find(vehicle):
        [id] = writer.add(BytesIO(photo := scene.photo(vehicle, 0)), camera="south")
        return http.post("/api/search", files={"images": photo}).json()["hits"][0]["id"] == id

    monkeypatch.setattr(scene.gallery, "search_stored", watched)
    with running(app) as address, ThreadPoolExecutor(30) as clients:
        http = httpx.Client(base_url=address, timeout=120, trust_env=False)
        assert all(clients.map(add_and_find, range(100, 130)))
    assert (len(scene.gallery), 0 < len(threads) <= 4) == (66, True)
