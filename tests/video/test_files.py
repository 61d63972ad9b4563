import av
import pytest

from samecar.errors import InputError
from samecar.video.decoding import choose_stream
from samecar.video.files import Video
from tests.video.scenes import RATE, SIZE, film, picture, shifted, shown, spoil


def assert_in_step(path, expected=range(1, 61), **options):
    """Each frame's number and time must be those of what it shows."""
    frames = list(Video.open(path, **options).frames())
    assert [frame.number for frame in frames] == list(expected)
    assert [shown(frame) for frame in frames] == list(expected)
    seconds = [frame.seconds for frame in frames]
    assert seconds == pytest.approx([(number - 1) / RATE for number in expected], abs=2e-3)


@pytest.mark.parametrize("b_frames", [0, 2])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.flv", "a.h264"])
def test_numbers_and_times_are_right_in_any_container(tmp_path, name, b_frames):
    assert_in_step(path := film(tmp_path / name, b_frames=b_frames))
    assert Video.open(path).duration == pytest.approx(3, abs=0.11)


@pytest.mark.parametrize("b_frames", [0, 2])
def test_a_frame_with_no_timestamp_follows_the_one_before(tmp_path, b_frames):
    path = film(tmp_path / "a.mpg", b_frames=b_frames, edit=shifted(3600))
    with av.open(str(path)) as file:
        assert sum(packet.pts is None for packet in file.demux()) > 30
    assert_in_step(path)


@pytest.mark.parametrize("b_frames", [0, 2])
@pytest.mark.parametrize("starts", [(0, 60_000), (5000, 0), (100, 99), (0, 3600)])
def test_time_runs_on_across_a_jump_of_the_clock(tmp_path, capsys, starts, b_frames):
    halves = [
        film(tmp_path / f"{n}.ts", range(1 + 30 * n, 31 + 30 * n), b_frames=b_frames, edit=edit)
        for n, edit in enumerate(shifted(start + 1) for start in starts)
    ]
    (path := tmp_path / "a.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    assert_in_step(path)
    assert "clock jumps once" in capsys.readouterr().err
    assert Video.open(path).duration == pytest.approx(3, abs=0.11)


def test_a_segment_that_starts_late_has_its_own_length(tmp_path):
    path = film(tmp_path / "a.mkv", edit=shifted(600))
    assert_in_step(path)
    assert Video.open(path).duration == pytest.approx(3)


def test_the_address_of_a_stream_is_not_repeated():
    with pytest.raises(InputError, match=r"^That is the address of a stream[^@]*$"):
        Video.open("rtsp://admin:secret@127.0.0.1/live")


def test_a_pause_in_the_recording_is_kept_unless_the_user_says_otherwise(tmp_path, capsys):
    path = film(tmp_path / "a.mkv", edit=shifted(900, since=30))
    assert list(Video.open(path).frames())[30].seconds == pytest.approx(901.5)
    assert "pauses for up to 900 seconds" in capsys.readouterr().err
    assert_in_step(path, max_gap=10)


@pytest.mark.parametrize("threads", [1, 2, 8])
@pytest.mark.parametrize(("frame", "b_frames"), [(20, 0), (23, 2), (43, 2)])
def test_a_damaged_frame_is_skipped_and_keeps_its_number(
    tmp_path, capsys, monkeypatch, frame, b_frames, threads
):
    def choose(*arguments):
        # A threaded decoder reports an error some packets late.
        stream = choose_stream(*arguments)
        stream.codec_context.thread_count = threads
        return stream

    monkeypatch.setattr("samecar.video.files.choose_stream", choose)
    path = spoil(film(tmp_path / "a.mp4", b_frames=b_frames), frame)
    assert_in_step(path, [number for number in range(1, 61) if number != frame])
    assert "skipped 1 damaged frame" in capsys.readouterr().err


def test_time_counts_from_the_files_start_and_numbers_from_the_first_key_frame(tmp_path):
    path = film(tmp_path / "a.ts", edit=lambda index, packet: packet if index >= 3 else None)
    first = next(Video.open(path).frames())
    assert (shown(first), first.number, first.seconds) == (11, 1, pytest.approx(7 / RATE))


@pytest.mark.parametrize(("name", "codec"), [("a.h265", "libx265"), ("a.mjpeg", "mjpeg")])
def test_a_bare_stream_with_no_rate_asks_for_one(tmp_path, name, codec):
    path = film(tmp_path / name, codec=codec)
    with pytest.raises(InputError, match="--fps"):
        Video.open(path)
    assert_in_step(path, fps=RATE)


def test_a_rate_never_overrules_timestamps(tmp_path, capsys):
    assert_in_step(film(tmp_path / "a.mp4"), fps=5)
    assert "--fps is not used" in capsys.readouterr().err


def test_several_streams_need_a_choice(tmp_path):
    with av.open(str(path := tmp_path / "both.mkv"), "w") as file:
        streams = [file.add_stream("mpeg4", RATE, width=SIZE[0], height=SIZE[1]) for _ in "ab"]
        for stream, frame in zip(streams, (5, 40), strict=True):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture(frame), "rgb24")))
            file.mux(stream.encode())
    for stream in (None, 2):
        with pytest.raises(InputError, match=r"2 video streams\. Choose with --stream"):
            Video.open(path, stream)
    assert [shown(next(Video.open(path, stream).frames())) for stream in (0, 1)] == [5, 40]


def test_a_sample_is_spread_over_the_file(tmp_path):
    sample = list(Video.open(film(tmp_path / "a.mp4", b_frames=2)).sample(3))
    assert [shown(frame) for frame in sample] == [1, 21, 41]
    assert sample[0].rgb((80, 48)).shape == (48, 80, 3)
