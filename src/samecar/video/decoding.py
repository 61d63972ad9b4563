"""From an open file or stream to frames with numbers and times."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import TypeAlias

from samecar.errors import InputError, needs_extra
from samecar.video.clock import Clock
from samecar.video.frames import Frame, Geometry
from samecar.wording import plural

with needs_extra("video"):
    import av
    from av.container import InputContainer
    from av.video.frame import PictureType

USUAL_RATE = 25.0
Packet: TypeAlias = "av.Packet[av.VideoStream]"


def choose_stream(container: InputContainer, number: int | None, name: str) -> av.VideoStream:
    """Return the video stream that the user chose, or the only one."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
    ]
    if not streams:
        raise InputError(f"{name} has no video in it.")
    if number is None and len(streams) == 1:
        return streams[0]
    if number is None or not 0 <= number < len(streams):
        choices = "; ".join(
            f"{index} is {stream.width} x {stream.height}, {stream.codec_context.name}"
            for index, stream in enumerate(streams)
        )
        count = plural(len(streams), "video stream")
        raise InputError(f"{name} has {count}. Choose with --stream: {choices}.")
    return streams[number]


def has_timestamps(container: InputContainer) -> bool:
    """A bare stream, such as a .h265 or .mjpeg file, has none. FFmpeg makes some up."""
    name, flags = container.format.name, av.format.Flags(container.format.flags)
    is_stills = name.endswith("_pipe") or name in ("mpjpeg", "image2")
    return not (is_stills or av.format.Flags.no_timestamps in flags)


def clocked_packets(
    container: InputContainer, stream: av.VideoStream, clock: Clock, rate: float
) -> Iterator[Packet]:
    """Yield the packets, each with the clock's index in place of its timestamp."""
    is_stamped, unit = has_timestamps(container), float(stream.time_base or 0)
    for packet in container.demux(stream):
        if not packet.size:
            continue
        if packet.is_discard:  # Cut off by an edit list, but later frames may refer to it.
            packet.pts = 0
        elif is_stamped:
            pts, dts = (None if each is None else each * unit for each in (packet.pts, packet.dts))
            packet.pts = clock.send(pts, dts, (packet.duration or 0) * unit or 1 / rate)
        else:
            packet.pts = clock.send(None, None, 1 / rate)
        yield packet


def decode(stream: av.VideoStream, packets: Iterator[Packet], clock: Clock) -> Iterator[Frame]:
    """Yield every frame that can be decoded from `clocked_packets`."""
    geometry = None
    for packet in chain(packets, [None]):
        for picture in decode_packet(stream, packet):
            timing = clock.receive(
                picture.pts or 0,
                is_key=picture.key_frame,
                is_b=picture.pict_type == PictureType.B,
                is_interlaced=picture.interlaced_frame,
            )
            if timing:
                geometry = geometry or Geometry.of(picture)
                yield Frame(*timing, picture, geometry)


def decode_packet(stream: av.VideoStream, packet: "Packet | None") -> list[av.VideoFrame]:
    """Return the pictures that are ready, or none if the packet is damaged. None flushes."""
    with suppress(av.FFmpegError):
        return stream.codec_context.decode(packet)
    return []
