import pytest

from samecar.web import server


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", "::"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--host", "localhost.invalid", "--token", ""], "needs a token"),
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


def test_a_port_in_use_is_one_message(samecar_cli, scene):
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        done = samecar_cli("serve", "--gallery", scene.gallery.folder, "--port", port)
    assert done.returncode == 2
    assert "Choose another --port" in done.stderr
