"""A video file: what it holds, and its frames."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from samecar.data.streaming import read_ahead
from samecar.errors import InputError, needs_extra
from samecar.progress import say
from samecar.video.clock import Clock
from samecar.video.decoding import (
    USUAL_RATE,
    Packet,
    choose_stream,
    clocked_packets,
    decode,
    decode_packet,
    has_timestamps,
)
from samecar.video.frames import Frame, Geometry, Size

with needs_extra("video"):
    import av
    from av.container import InputContainer

_SAMPLED_BYTES = 2**20
_FRAMES_AHEAD = 8
_ADDRESS = re.compile(r"(rtsps?|https?):[/\\]", re.IGNORECASE)
# The clock of an MPEG transport or program stream may restart at any point. Other containers have
# one timeline, in which a gap is a pause, as when a recorder waits for motion.
_MAX_GAP_IN_MPEG, _MAX_GAP = 60.0, 12 * 3600.0


@dataclass(frozen=True)
class Video:
    """One video stream of a file. Make one with `Video.open`."""

    path: Path
    stream: int | None
    size: Size
    """Of the upright picture."""
    rate: float
    """Frames a second, on average."""
    max_gap: float
    created: str | None
    """The creation time in the file's metadata."""
    stated_duration: float | None

    @classmethod
    def open(
        cls,
        path: str | Path,
        stream: int | None = None,
        fps: float | None = None,
        max_gap: float | None = None,
        *,
        needs_times: bool = True,
    ) -> "Video":
        """Read the header and the first frame. `fps` is for a bare stream with no timestamps."""
        path = Path(path)
        if _ADDRESS.match(str(path)):  # It may hold a password, so it is not repeated.
            raise InputError("That is the address of a stream. Follow it with `samecar watch`.")
        if not path.is_file():
            raise InputError(f"{path}: there is no such video file.")
        if not all(value is None or 0 < value < float("inf") for value in (fps, max_gap)):
            raise InputError("--fps and --max-gap must be more than 0.")
        with _opened(path, stream) as (container, chosen):
            rate = _rate(path, container, chosen, fps)
            if rate is None and needs_times:
                raise InputError(
                    f"{path} is a bare stream that states no frame rate, so its times are "
                    "unknown. Give the camera's rate with --fps."
                )
            may_reset = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
            max_gap = max_gap or (_MAX_GAP_IN_MPEG if may_reset else _MAX_GAP)
            rate, clock = rate or USUAL_RATE, Clock(max_gap)
            first = next(decode(chosen, _packets(container, chosen, clock, rate), clock), None)
            if first is None:
                raise InputError(f"{path} cannot be read as a video: none of its frames decodes.")
            stated = (container.duration or 0) / av.time_base
            # Matroska counts its duration from 0, even in a segment that starts later.
            is_from_zero = has_timestamps(container) and (container.start_time or 0) < av.time_base
            is_reliable = is_from_zero and not may_reset and 0 < stated < max_gap
            created = container.metadata.get("creation_time")
            return cls(
                path, stream, first.size, rate, max_gap, created, stated if is_reliable else None
            )

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.stated_duration or self._scanned.elapsed

    @property
    def frame_count(self) -> int:
        """Counted without decoding."""
        return self._scanned.packets

    @cached_property
    def digest(self) -> str:
        """A hash of the file's length and its two ends, which is quick at any size."""
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            head = file.read(_SAMPLED_BYTES)
            file.seek(max(0, size - _SAMPLED_BYTES))
            return hashlib.sha256(b"%d %b%b" % (size, head, file.read())).hexdigest()

    def frames(self) -> Iterator[Frame]:
        """Yield every frame, and then say if any was damaged or the clock jumped."""
        clock = Clock(self.max_gap)
        with _opened(self.path, self.stream) as (container, stream):
            stream.thread_type = "AUTO"
            try:
                packets = _packets(container, stream, clock, self.rate)
                yield from read_ahead(decode(stream, packets, clock), _FRAMES_AHEAD)
            finally:
                for remark in clock.remarks():
                    say(f"{self.path}: {remark}")

    def sample(self, count: int) -> Iterator[Frame]:
        """Yield up to `count` key frames, spread over the file. Only these are decoded.

        Their numbers and times are approximate.
        """
        clock, step, due = Clock(self.max_gap), self.frame_count / count, 0.0
        with _opened(self.path, self.stream) as (container, stream):
            for packet in _packets(container, stream, clock, self.rate):
                timing = clock.receive(packet.pts or 0)
                if timing and packet.is_keyframe and timing[0] > due:
                    due += step
                    pictures = decode_packet(stream, packet) + decode_packet(stream, None)
                    stream.codec_context.flush_buffers()
                    for picture in islice(pictures, 1):
                        yield Frame(*timing, picture, Geometry.of(picture))

    @cached_property
    def _scanned(self) -> Clock:
        clock = Clock(self.max_gap)
        with _opened(self.path, self.stream) as (container, stream):
            for packet in _packets(container, stream, clock, self.rate):
                clock.receive(packet.pts or 0)
        return clock


def _rate(
    path: Path, container: InputContainer, stream: av.VideoStream, fps: float | None
) -> float | None:
    if not has_timestamps(container):
        stated = None if stream.codec_context.name == "mjpeg" else stream.codec_context.framerate
        return fps or float(stated or 0) or None
    rate = float(stream.average_rate or stream.guessed_rate or fps or USUAL_RATE)
    if fps and abs(fps / rate - 1) > 0.01:
        say(f"{path} has timestamps, at {rate:.4g} frames a second, so --fps is not used.")
    return rate


def _packets(
    container: InputContainer, stream: av.VideoStream, clock: Clock, rate: float
) -> Iterator[Packet]:
    # A recording that lost power ends in the middle of a packet.
    with suppress(av.InvalidDataError, av.EOFError):
        yield from clocked_packets(container, stream, clock, rate)


@contextmanager
def _opened(path: Path, stream: int | None) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # FFmpeg would take the start of a relative name such as `08:30.mp4` for a protocol.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            yield container, choose_stream(container, stream, str(path))
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as a video: {error.strerror}.") from error
