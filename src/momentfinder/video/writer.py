"""Writing pictures as an MP4 that any player opens."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.files import atomic
from momentfinder.video.reader import Pixels, Size

TICK = Fraction(1, 360_000)  # 24, 25, 30 and their 1000/1001 rates all last a whole number of these


@contextmanager
def new_mp4(path: Path, tags: Mapping[str, str] | None = None) -> Iterator[OutputContainer]:
    # An absolute name cannot be taken for a protocol.
    with atomic(path.absolute()) as draft:
        try:
            with av.open(str(draft), "w", format="mp4", options={"movflags": "faststart"}) as output:
                output.metadata.update(tags or {})
                yield output
        except av.FFmpegError as error:
            raise MomentFinderError(f"Cannot write {path}: {cause_of(error)}.") from error


class Film:
    """The picture stream of a file being written."""

    def __init__(self, output: OutputContainer, size: Size, rate: Fraction | int) -> None:
        # Without B-frames packets come in the order shown, and the last one's length ends the file exactly.
        options = {"crf": "20", "preset": "veryfast", "bf": "0"}
        self._output = output
        self._stream = output.add_stream("libx264", rate, options)
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"
        codec = self._stream.codec_context
        self._stream.time_base = codec.time_base = TICK
        codec.colorspace, codec.color_primaries = Colorspace.ITU709, ColorPrimaries.BT709
        codec.color_trc = ColorTrc.BT709
        self._lengths: dict[int | None, int] = {}

    def show(self, picture: Pixels, start: float, end: float) -> None:
        first, last = round(start / TICK), round(end / TICK)
        if last <= first:
            return
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range="MPEG",
            threads=1,  # a scaler with threads of its own hangs a forked child, which frees it
        )
        frame.pts, frame.time_base = first, TICK
        self._lengths[first] = last - first
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._lengths.pop(packet.pts)
            self._output.mux(packet)


def write_video(path: Path, pictures: Iterable[Pixels], fps: int) -> None:
    remaining = iter(pictures)
    first = next(remaining)
    with new_mp4(path) as output:
        film = Film(output, (first.shape[1], first.shape[0]), fps)
        for index, picture in enumerate(chain([first], remaining)):
            film.show(picture, index / fps, (index + 1) / fps)
        film.finish()
