"""A live RTSP or HTTP stream as frames. Its address may hold a password, so it is never shown."""

import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from samecar.errors import InputError, needs_extra
from samecar.progress import say
from samecar.video.clock import Clock
from samecar.video.decoding import (
    USUAL_RATE,
    Packet,
    choose_stream,
    clocked_packets,
    decode,
    has_timestamps,
)
from samecar.video.frames import Frame
from samecar.wording import plural

with needs_extra("video"):
    import av
    from av.container import InputContainer

_ADDRESS = re.compile(r"(rtsps?|https?)://\S+")
# A playlist may point anywhere, so files and other protocols are ruled out.
_OPTIONS = {"rtsp_transport": "tcp", "protocol_whitelist": "http,https,tcp,tls,rtp,udp,crypto"}
_TIMEOUT_SECONDS = 10.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 15.0
_BUFFER_SECONDS, _BUFFER_PIXELS = 5.0, 80_000_000
_MAX_GAP = 5.0
_MAX_LEAD, _MAX_LAG = 1.0, 20.0
_SLEW = 0.05
_IDLE_SECONDS = 0.5


class LiveStream:
    """Decodes a stream in a thread of its own, and reconnects when it breaks.

    A frame's `seconds` count from `start`, by this computer's clock. Only the last few seconds of
    frames are held: if they are not taken in time, the oldest are dropped.
    """

    def __init__(self, url: str, name: str, stream: int | None = None) -> None:
        if not _ADDRESS.fullmatch(url := url.strip()):
            raise InputError(
                "The stream's address must begin with rtsp://, rtsps://, http:// or https://, and "
                "have no spaces. For a video file, use `samecar crops` or `samecar survey`."
            )
        self.start = time.time()
        self.received = self.dropped = 0
        self._url, self._name, self._stream = url, name, stream
        self._latest = 0.0
        self._buffer: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._failure: BaseException | None = None

    def frames(self) -> Iterator[Frame | None]:
        """Yield the frames, and None twice a second while there are none.

        This ends only if the address is that of a recording, once it has been played.
        """
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while reader.is_alive() or self._buffer:
                with self._changed:
                    self._changed.wait_for(lambda: self._buffer, _IDLE_SECONDS)
                    frame = self._buffer.popleft() if self._buffer else None
                yield frame
        finally:
            self._closed.set()
            reader.join(_TIMEOUT_SECONDS)
        if self._failure:
            raise self._failure

    def _read(self) -> None:
        try:
            self._keep_connected()
        except Exception as error:
            self._failure = error

    def _keep_connected(self) -> None:
        wait = _FIRST_RETRY_SECONDS
        while not self._closed.is_set():
            before = self.received
            if (problem := self._connect()) is None:
                return
            if not self.received:
                raise InputError(
                    f"The stream of {self._name} gives no video: {problem}. Check its address. In "
                    "a password, write characters such as @, / and # as %40, %2F and %23."
                )
            if self.received > before:
                say(f"{self._name}: lost the stream ({problem}). Reconnecting.")
                wait = _FIRST_RETRY_SECONDS
            self._closed.wait(wait)
            wait = min(2 * wait, _LONGEST_RETRY_SECONDS)

    def _connect(self) -> str | None:
        """Play the stream once. Return what went wrong, or None if there is no more to do."""
        try:
            with av.open(
                self._url, options=_OPTIONS, timeout=_TIMEOUT_SECONDS, metadata_errors="ignore"
            ) as container:
                return self._play(container)
        except av.ExitError:
            return f"no answer for {_TIMEOUT_SECONDS:g} seconds"
        except av.FFmpegError as error:
            return str(error.strerror)  # The whole message would quote the address.

    def _play(self, container: InputContainer) -> str | None:
        stream = choose_stream(container, self._stream, f"The stream of {self._name}")
        stream.thread_type = "AUTO"
        clock, rate = Clock(_MAX_GAP), float(stream.average_rate or USUAL_RATE)
        is_stamped, previous = has_timestamps(container), None
        packets = _until_broken(clocked_packets(container, stream, clock, rate))
        for frame in decode(stream, packets, clock):
            seconds = now = time.time() - self.start
            if previous is None and self.received:
                gap = max(0, now - self._latest)
                say(f"{self._name}: the stream is back after {plural(gap, 'second')}.")
            if previous is not None and is_stamped:
                # Timestamps give the spacing, free of the network's jitter. They are steered
                # gently towards our clock, so that the camera's cannot drift from it.
                step = frame.seconds - previous
                error = now - (self._latest + step)
                seconds = self._latest + step * (1 + _SLEW * max(-1, min(1, error)))
            previous = frame.seconds
            if now - seconds > _MAX_LAG:
                self.dropped += round((now - seconds) * rate)
                return f"it fell {now - seconds:.0f} seconds behind"
            if self._closed.wait(max(0, seconds - now - _MAX_LEAD)):
                return None
            self._hand_over(frame, seconds)
        return None if (container.duration or 0) > 0 and self.received else "it stopped sending"

    def _hand_over(self, frame: Frame, seconds: float) -> None:
        self.received += 1
        self._latest = max(seconds, self._latest + 0.001)
        room = _BUFFER_PIXELS // (frame.size[0] * frame.size[1])
        with self._changed:
            held = self._buffer
            while held and (len(held) >= room or held[0].seconds < seconds - _BUFFER_SECONDS):
                held.popleft()
                self.dropped += 1
            held.append(replace(frame, number=self.received, seconds=self._latest))
            self._changed.notify()


def _until_broken(packets: Iterator[Packet]) -> Iterator[Packet]:
    """End quietly when the connection does, so that the decoder gives up the frames it holds."""
    with suppress(av.FFmpegError):
        yield from packets
