"""The one video reader: frames in order, on a player's clock, upright and in standard colours."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from momentfinder.errors import VideoError, cause_of
from momentfinder.moments import MAX_VIDEO_SECONDS, Floats, clock
from momentfinder.video.container import Clock, can_seek, film_stream, open_container, seek_before, stated_end

Pixels = NDArray[np.uint8]  # RGB, with height, width and channel as the last axes
Size = tuple[int, int]  # width, height

MAX_PIXELS = 8192 * 4320
WORTH_SEEKING = 8.0  # seconds ahead; a nearer frame comes sooner by decoding on
NOTICEABLE_LOSS = 5  # frames in a row
RARE_MATRICES = (8, *range(10, 18))  # YCgCo, ICtCp and others that FFmpeg's scaler refuses
HDR_TRANSFERS = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)


@dataclass(frozen=True)
class Frame:
    time: float
    end: float
    raw: av.VideoFrame


@dataclass(frozen=True)
class Scan:
    times: Floats  # of every frame
    duration: float
    warnings: list[str]


class Video:
    """A local video file. Making one checks that it can be used; nothing stays open."""

    def __init__(self, path: Path, duration: float | None = None) -> None:
        """Knowing the true `duration` lets a broadcast stream be sought rather than read from its start."""
        self.path = path
        self.damaged_at: float | None = None  # the first place at which frames were lost, once read
        self._reformatters: dict[tuple[Size, str], VideoReformatter] = {}
        with open_container(path) as container:
            stream = film_stream(container, path)
            if stream.width * stream.height > MAX_PIXELS:
                raise VideoError(
                    f"{path} is {stream.width} x {stream.height}; the limit is 8K. Scale it down."
                )
            self.stated_duration = stated_end(container, stream)
            self._check_length(self.stated_duration or 0)
            self.frame_rate = stream.guessed_rate or stream.average_rate
            self.seekable = can_seek(container, duration)
            self.origin = (container.start_time or 0) / av.time_base
            self.rough_duration = self.stated_duration or (container.duration or 0) / av.time_base or None
            aspect = float(stream.sample_aspect_ratio or 1)
            opening = list(islice(self._decode(container, stream), 2))
        if len(opening) < 2:
            holds = "a single picture, not a video" if opening else "no frame that can be decoded"
            raise VideoError(f"{path} holds {holds}.")
        first = opening[0].raw
        self._mirrored = _is_mirrored(first)
        size = (round(first.width * aspect), first.height)
        self.size: Size = size[::-1] if _quarter_turns(first) % 2 else size

    def frames(self, start: float = 0.0, *, thinned: bool = False) -> Generator[Frame]:
        """Frames from the one on show at `start`. `thinned` may drop those that no other depends on."""
        if start > 0 and self.seekable:
            with closing(self._read(start, thinned, seek=True)) as frames:
                first = next(frames, None)
                if first is not None and first.time <= start:
                    yield first
                    yield from frames
                    return
        yield from self._read(start, thinned, seek=False)

    def picture(self, frame: Frame, size: Size, interpolation: str = "BICUBIC") -> Pixels:
        """The frame upright, squashed to `size`."""
        turns = _quarter_turns(frame.raw)
        width, height = size[::-1] if turns % 2 else size
        # A reformatter's first call is slow, and a call with other settings is a first call again.
        reformatter = self._reformatters.setdefault((size, interpolation), VideoReformatter())
        hdr = frame.raw.color_trc in HDR_TRANSFERS
        matrix = Colorspace.ITU709 if frame.raw.colorspace in RARE_MATRICES else None
        try:
            converted = reformatter.reformat(
                frame.raw,
                width,
                height,
                "rgb24",
                src_colorspace=matrix,
                dst_colorspace=matrix,
                interpolation=interpolation,
                dst_color_trc=ColorTrc.BT709 if hdr else None,
                dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
                threads=1,
            ).to_ndarray()
        except av.FFmpegError as error:
            raise VideoError(f"Cannot convert the colours of {self.path}: {cause_of(error)}.") from error
        return np.array(np.rot90(converted[:: -1 if self._mirrored else 1], turns), dtype=np.uint8, order="C")

    def pictures_at(self, times: Sequence[float] | Floats, size: Size) -> Pixels:
        """What a player shows at each time."""
        pictures = np.empty((len(times), size[1], size[0], 3), np.uint8)
        frames: Iterator[Frame] = iter(())
        shown = coming = None
        for index in np.argsort(times):
            time = float(times[index])
            if shown is None or (self.seekable and coming and time - coming.time > WORTH_SEEKING):
                frames = self.frames(time)
                shown, coming = next(frames), next(frames, None)
            while coming and coming.time <= time + 1e-6:
                shown, coming = coming, next(frames, None)
            pictures[index] = self.picture(shown, size)
        return pictures

    def scan(self) -> Scan:
        """Decode everything, to learn what the header cannot be trusted for."""
        times, duration = [], 0.0
        for frame in self.frames():
            times.append(frame.time)
            duration = frame.end
        return Scan(np.array(times), duration, self.warnings(duration))

    def warnings(self, duration: float) -> list[str]:
        """What to tell the user, given where decoding ended."""
        warnings = []
        if self.stated_duration is not None and duration < self.stated_duration - 1:
            warnings.append(
                f"{self.path} ends early, at {clock(duration)} of {clock(self.stated_duration)}. "
                "It may be an unfinished copy; only that part was searched."
            )
        if self.damaged_at is not None:
            warnings.append(
                f"{self.path} is damaged after {clock(self.damaged_at)}, so times there may be wrong."
            )
        return warnings

    def fitted(self, longest_side: int) -> Size:
        """The upright size in square pixels, shrunk to fit, and even as codecs need."""
        scale = min(1.0, longest_side / max(self.size))
        width, height = (max(2, 2 * round(side * scale / 2)) for side in self.size)
        return width, height

    def _read(self, start: float, thinned: bool, seek: bool) -> Generator[Frame]:
        with open_container(self.path) as container:
            stream = film_stream(container, self.path)
            stream.thread_type = "AUTO"
            if thinned and _is_steady_and_fast(stream):
                stream.codec_context.skip_frame = "NONREF"
            if seek and not seek_before(container, start):
                return
            shown = None
            for frame in dropwhile(lambda f: seek and not f.raw.key_frame, self._decode(container, stream)):
                if frame.time <= start + 1e-6:
                    shown = frame
                    continue
                if shown:
                    yield shown
                    shown = None
                yield frame
            if shown:
                yield shown

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Frame]:
        player = Clock(container)
        tick = float(stream.time_base or 0)
        usual = 1 / float(self.frame_rate or 25)
        in_decoding_order = container.format.name == "avi"  # its pts are out of order with B-frames
        time = None
        for raw, lost in _surviving_frames(container, stream):
            if lost >= NOTICEABLE_LOSS and self.damaged_at is None:
                self.damaged_at = time
            stamp = raw.dts if in_decoding_order else raw.pts
            duration = (raw.duration or 0) * tick or usual
            time = player.place(None if stamp is None else stamp * tick, duration)
            self._check_length(time)
            yield Frame(max(time, 0.0), round(time + duration, 6), raw)

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_VIDEO_SECONDS + 1:
            raise VideoError(f"{self.path} is longer than the limit of 24 hours. Split it into parts.")


def _surviving_frames(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[tuple[av.VideoFrame, int]]:
    """As a player does, pass over damaged packets. Each frame comes with the number lost just before it."""
    lost = 0
    try:
        for packet in container.demux(stream):
            try:
                for frame in packet.decode():
                    yield frame, lost
                    lost = 0
            except av.FFmpegError:
                lost += 1
    except av.FFmpegError:  # the file stops making sense; a failing disk raises Python's own OSError
        return


def _is_mirrored(frame: av.VideoFrame) -> bool:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return matrix is not None and bool(
        np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)) < 0
    )


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _is_steady_and_fast(stream: av.VideoStream) -> bool:
    """Whether every frame is brief. At a variable rate, a dropped one might have been on show for minutes."""
    average, base = stream.average_rate, stream.base_rate
    counted = stream.container.format.name.startswith("mov") and stream.frames  # others state a nominal rate
    return bool(counted and average and base and average >= 20 and abs(average / base - 1) < 0.01)
