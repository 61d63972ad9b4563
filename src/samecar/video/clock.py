"""The one clock of a video: a number and a time for every frame, whatever its timestamps do."""

from dataclasses import dataclass

from samecar.wording import plural

_MAX_REORDER = 32
"""No codec holds a frame back for more packets than this."""
_TICK = 0.001
_NOTABLE_GAP = 60.0


@dataclass
class _Packet:
    index: int
    stamp: float | None
    duration: float


class Clock:
    """Follows packets into a decoder and frames out of it.

    A frame with no timestamp follows the one before. Where timestamps go back, or leap further than
    `max_gap` seconds, the recorder's clock was reset, and time runs on. A packet that gives no
    frame still takes up its time and its number.
    """

    def __init__(self, max_gap: float) -> None:
        self.max_gap = max_gap
        self.packets = 0
        self.damaged = 0
        self.resets = 0
        self.longest_gap = 0.0
        self._pending: dict[int, _Packet] = {}
        self._offset = 0.0
        self._last_dts: float | None = None
        self._since_dts = 0.0
        self._last_pts = -float("inf")
        self._frames_are_reordered = self._stamps_are_reordered = False
        self._number = 0
        self._origin: float | None = None
        self._now = -_TICK
        self._next = 0.0

    @property
    def elapsed(self) -> float:
        """Seconds from the start of the video to the end of the latest frame."""
        return self._next

    def send(self, pts: float | None, dts: float | None, duration: float) -> int:
        """Note a packet, in the order of the file. Return the index that its frame must carry."""
        if dts is not None:
            self._bridge_reset(dts)
        self._since_dts += duration
        if pts is not None:
            pts += self._offset
            self._stamps_are_reordered |= pts < self._last_pts
            self._last_pts = pts
        self.packets += 1
        self._pending[self.packets] = _Packet(self.packets, pts, duration)
        return self.packets

    def receive(
        self, index: int, *, is_key: bool = False, is_b: bool = False, is_interlaced: bool = False
    ) -> tuple[int, float] | None:
        """Return a decoded frame's number and time, or None if it was given up for lost."""
        if (shown := self._pending.pop(index, None)) is None:
            return None
        self._frames_are_reordered |= is_b
        lost = [each for each in self._pending.values() if self._is_before(each, shown, is_key)]
        for packet in sorted(lost, key=lambda each: each.stamp or 0.0):
            self._advance(self._pending.pop(packet.index))
        # Trackers count from the first frame that decodes. An interlaced frame may be two packets.
        if self._number and not is_interlaced:
            self._number += len(lost)
            self.damaged += len(lost)
        # AVI stamps packets in the order of the file, so each frame takes the earliest stamp.
        for other in self._pending.values():
            if shown.stamp is not None and other.stamp is not None and other.stamp < shown.stamp:
                shown.stamp, other.stamp = other.stamp, shown.stamp
        self._number += 1
        return self._number, self._advance(shown)

    def remarks(self) -> list[str]:
        """What a user should know about the frames so far."""
        remarks = []
        if self.damaged:
            remarks.append(f"skipped {plural(self.damaged, 'damaged frame')}.")
        if self.resets:
            remarks.append(
                f"its clock jumps {'once' if self.resets == 1 else f'{self.resets:,} times'}, and "
                "time is taken to run on. If the recording really paused, raise --max-gap."
            )
        if self.longest_gap > _NOTABLE_GAP:
            remarks.append(
                f"the recording pauses for up to {self.longest_gap:,.0f} seconds. If it is only "
                "the clock that jumps, lower --max-gap."
            )
        return remarks

    def _bridge_reset(self, dts: float) -> None:
        if self._last_dts is not None:
            gap = dts - self._last_dts - self._since_dts
            if dts < self._last_dts or gap > self.max_gap:
                self._offset -= gap
                self.resets += 1
            else:
                self.longest_gap = max(self.longest_gap, gap)
        self._last_dts, self._since_dts = dts, 0.0

    def _is_before(self, packet: _Packet, shown: _Packet, is_key: bool) -> bool:
        """Whether this packet's frame should have left the decoder by now."""
        if self._stamps_are_reordered and packet.stamp is not None and shown.stamp is not None:
            return packet.stamp < shown.stamp
        slack = _MAX_REORDER if self._frames_are_reordered and not is_key else 0
        return packet.index < shown.index - slack

    def _advance(self, packet: _Packet) -> float:
        seconds = self._next
        if packet.stamp is not None:
            if self._origin is None:
                self._origin = packet.stamp - seconds
            seconds = packet.stamp - self._origin
        self._now = max(seconds, self._now + _TICK)
        self._next = self._now + packet.duration
        return self._now
