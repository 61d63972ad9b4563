import time
import traceback
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.video.live import LiveStream
from tests.video.scenes import RATE, film, shown
from tests.video.streaming import PASSWORD, http_camera, rtsp_camera


def frames_until(stream, last):
    """Take frames until the scene's `last` has been shown."""
    taken, deadline = [], time.monotonic() + 30
    with closing(stream.frames()) as frames:
        for frame in frames:
            assert time.monotonic() < deadline
            taken += [frame] if frame else []
            if frame and shown(frame) >= last:
                return taken
    return taken


def assert_runs_on_across_a_break(stream, capsys):
    frames = frames_until(stream, 55)
    assert shown(frames[0]) <= 30
    assert [frame.number for frame in frames] == list(range(1, len(frames) + 1))
    assert (np.diff([frame.seconds for frame in frames]) > 0).all()
    assert stream.start + frames[-1].seconds == pytest.approx(time.time(), abs=3)
    said = capsys.readouterr().err
    assert "lost the stream" in said
    assert "is back" in said
    assert PASSWORD not in said


@pytest.mark.parametrize("mjpeg", [False, True])
def test_an_http_stream_is_picked_up_again_after_a_break(capsys, mjpeg):
    with http_camera(range(11, 31), range(41, 61), mjpeg=mjpeg) as url:
        assert_runs_on_across_a_break(LiveStream(url, "north"), capsys)


def test_an_rtsp_stream_is_picked_up_again_after_a_break(tmp_path, capsys):
    with rtsp_camera(tmp_path, range(1, 31), [*range(31, 61), *[60] * 200]) as url:
        assert_runs_on_across_a_break(LiveStream(url, "north"), capsys)


def test_frames_that_are_not_taken_in_time_are_dropped_oldest_first(monkeypatch):
    monkeypatch.setattr("samecar.video.live._BUFFER_SECONDS", 4.5 / RATE)
    with http_camera(range(1, 41)) as url:
        stream, numbers = LiveStream(url, "north"), []
        with closing(stream.frames()) as frames:
            for frame in islice(filter(None, frames), 3):
                numbers.append(frame.number)
                assert stream.received - frame.number < 10
                time.sleep(0.5)
    assert stream.dropped >= numbers[-1] - len(numbers) > 0


def test_a_recording_behind_an_address_is_played_once_at_its_own_pace(tmp_path):
    content = film(tmp_path / "a.mkv", range(1, 41)).read_bytes()
    with http_camera(content, content) as url:
        frames = frames_until(LiveStream(url, "north"), 99)
    assert [shown(frame) for frame in frames] == list(range(1, 41))
    assert frames[-1].seconds - frames[0].seconds == pytest.approx(39 / RATE, rel=0.06)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda url: url.replace("admin", "guest"), "401 Unauthorized"),
        (lambda url: url, "5XX"),
        (lambda url: url.replace("http", "htp"), "must begin with"),
    ],
)
def test_a_stream_that_cannot_be_opened_is_refused_without_its_password(capfd, spoil, message):
    with http_camera() as url, pytest.raises(InputError, match=message) as caught:
        frames_until(LiveStream(spoil(url), "north"), 1)
    assert PASSWORD not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])
