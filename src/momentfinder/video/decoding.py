"""Decoding one stream, of picture or sound, as a player does: past damage, and on one steady clock."""

import math
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Event
from typing import Any

import av
from av.container import InputContainer

from momentfinder.video.container import LONGEST_REAL_GAP, clock_may_jump

Decoded = av.VideoFrame | av.AudioFrame

UNREAD_BYTES, UNREAD_SHARE = 1 << 20, 0.05  # a file's end is worth a word if it is more than both
RECOVERY = 50  # frames that must decode, at most, before a run of failures is over
NEAR = 1.0  # seconds by which the streams of a file may lead one another


class Decoding:
    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream | av.AudioStream,
        programme: list[int],
        cancelled: Event,
    ) -> None:
        self.lost = 0  # packets that failed just before the latest frame
        self._container, self._stream, self._cancelled = container, stream, cancelled
        self._clock = Clock(container) if clock_may_jump(container) else None
        self._demuxed = programme if self._clock else [stream.index]
        self._read_bytes = 0  # up to the last point at which decoding went well

    @property
    def has_unread_end(self) -> bool:
        """Formats whose clock may jump state no length, against which missing frames would show."""
        size = self._container.size or 0
        return bool(self._clock) and 0 < self._read_bytes < size - max(UNREAD_BYTES, UNREAD_SHARE * size)

    def frames(self, usual_duration: float = 0.0) -> Iterator[tuple[float, float, Decoded]]:
        """Each frame, after the time at which a player comes to it and the seconds that it lasts."""
        origin, tick = (self._container.start_time or 0) / av.time_base, float(self._stream.time_base or 0)
        in_decoding_order = self._container.format.name == "avi"  # its pts are out of order with B-frames
        time, following = -math.inf, 0.0
        for frame in self._surviving_frames():
            if isinstance(frame, av.AudioFrame):
                stamp, duration = frame.pts, frame.samples / frame.sample_rate
            else:
                stamp = frame.dts if in_decoding_order else frame.pts
                duration = (frame.duration or 0) * tick or usual_duration
            time = max(time, following if stamp is None else stamp * tick - origin)
            following = time + duration
            yield round(time, 6), duration, frame

    def _surviving_frames(self) -> Iterator[Decoded]:
        decoder, failing = _decoder(self._stream), 0
        for packet in self._packets():
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                self.lost, failing = self.lost + 1, min(failing + 1, RECOVERY)
                continue
            for frame in frames:
                failing = max(failing - 1, 0)
                if packet and not failing:
                    self._read_bytes = max(self._read_bytes, packet.pos or 0)
                yield frame
                self.lost = 0

    def _packets(self) -> Iterator[Any]:
        # An FFmpegError: the file stops making sense. A failing disk raises Python's own OSError.
        # An IndexError: PyAV's, at the end of a file in which streams appeared after it was opened.
        with suppress(av.FFmpegError, IndexError):
            for packet in self._container.demux(self._demuxed):
                if self._cancelled.is_set():
                    raise CancelledError
                if self._clock:
                    self._clock.retime(packet)
                if packet.size and packet.stream is self._stream:
                    yield packet
        yield None  # for the frames that the decoder still holds


def _decoder(stream: av.VideoStream | av.AudioStream) -> Any:
    """FFmpeg's own decoders ignore WebM's transparency."""
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)
    transparent = "1" in (stream.metadata.get("alpha_mode"), stream.metadata.get("ALPHA_MODE"))
    if name and transparent and name in av.codecs_available:
        return av.CodecContext.create(name, "r")
    return stream.codec_context


class Clock:
    """Takes the jumps out of the timestamps of joined or interrupted recordings.

    All streams are moved alike, so that they stay in step, and a gap in one is real if another runs on.
    """

    def __init__(self, container: InputContainer) -> None:
        # Ogg stores a still picture as a gap.
        self._longest_gap = math.inf if container.format.name == "ogg" else LONGEST_REAL_GAP
        self._shifts = [0.0]  # the newest, and the one before: a lone stray packet must not move the rest
        self._streams: dict[int, tuple[float, float, float]] = {}  # each one's shift, latest time and end

    def retime(self, packet: Any) -> None:
        tick, index = float(packet.time_base), packet.stream.index
        if packet.dts is not None:
            stamp = packet.dts * tick
            shift = self._shift(index, stamp, packet.stream.type == "video")
            self._streams[index] = shift, stamp + shift, stamp + shift + (packet.duration or 0) * tick
        if index in self._streams and (ticks := round(self._streams[index][0] / tick)):
            packet.dts, packet.pts = (None if t is None else t + ticks for t in (packet.dts, packet.pts))

    def _shift(self, index: int, stamp: float, is_picture: bool) -> float:
        own, last, end = self._streams.get(index, (self._shifts[0], -math.inf, -math.inf))
        now = max((end for _, _, end in self._streams.values()), default=stamp)
        known = min(self._shifts, key=lambda shift: abs(stamp + shift - now))
        fits = abs(stamp + known - now) < min(abs(stamp + own - now) - NEAR, self._longest_gap)
        if fits and abs(stamp + own - end) > NEAR:  # this jump has been made before
            shift = known
        elif last - (0.1 if is_picture else NEAR) <= stamp + own <= now + self._longest_gap:
            follows_picture = not is_picture and abs(self._shifts[0] - own) < NEAR
            return self._shifts[0] if follows_picture else own
        else:
            shift = now - stamp
            self._shifts = [shift, self._shifts[0]]
        if is_picture and abs(stamp + shift - end) < NEAR:  # it goes on without a break
            shift = self._shifts[0] = end - stamp
        return shift
