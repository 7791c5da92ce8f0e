"""Cutting a span out of a video: frame-accurate, upright, with its sound."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from heapq import merge
from itertools import chain, count, pairwise
from pathlib import Path

import av
import numpy as np

from momentfinder.moments import Floats, Span, clock
from momentfinder.video.container import Clock, open_container, seek_before
from momentfinder.video.reader import Frame, Video
from momentfinder.video.writer import Film, new_mp4

SAMPLE_RATE = 48_000
SLACK = 1e-3  # seconds: times are printed to the millisecond, and Matroska stores them so
SOUND_SLIP = SAMPLE_RATE // 20  # a timestamp this far from where the sound has got to means a real gap


def save_clip(video: Video, span: Span, folder: Path, query: str, rank: int, overwrite: bool = False) -> Path:
    """Cut a clip into `folder`, under a name that says what it is and that no other file has."""
    stem = f"{_slug(query)}_{rank}_{clip_label(video.path, span)}"
    names = (folder / (f"{stem}_{copy}.mp4" if copy > 1 else f"{stem}.mp4") for copy in count(1))
    target = next(name for name in names if overwrite or not name.exists())
    cut_clip(video, span, target)
    return target


def clip_label(path: Path, span: Span) -> str:
    return f"{_slug(path.stem)}_{clock(int(span[0]), 0).replace(':', '-')}"


def _slug(text: str) -> str:
    """Safe in a file name on any system, and short enough in any script."""
    return "-".join(re.findall(r"[^\W_]+", text.lower())).encode()[:60].decode(errors="ignore") or "clip"


def cut_clip(video: Video, span: Span, target: Path, longest_side: int = 8192) -> None:
    size = video.fitted(longest_side)
    with new_mp4(target) as output:
        film = Film(output, size, video.frame_rate or 25)
        sounds = _sound_frames(video, span)
        opening = next(sounds, None)
        if opening is not None:
            track = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
            sounds = chain([opening], sounds)
        items: Iterator[Frame | av.AudioFrame] = merge(_shown(video, span), sounds, key=lambda i: i.time or 0)
        for item in items:
            if isinstance(item, Frame):
                picture = video.picture(item, size)
                # A held still is repeated each second, since players stall on a frame that lasts longer.
                for since, until in pairwise([*np.arange(item.time, item.end, 1.0).tolist(), item.end]):
                    film.show(picture, since, until)
            else:
                output.mux(track.encode(item))
        film.finish()
        if opening is not None:
            output.mux(track.encode(None))


def _shown(video: Video, span: Span) -> Iterator[Frame]:
    """The frames on show during the half-open span, timed from its start."""
    start, end = span
    with closing(video.frames(start + SLACK)) as frames:
        begins = start
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            if following is None or following.time >= end - SLACK:
                yield Frame(begins - start, end - start, frame.raw)
                return
            yield Frame(begins - start, following.time - start, frame.raw)
            begins = following.time


def _sound_frames(video: Video, span: Span) -> Iterator[av.AudioFrame]:
    """The span's sound without gaps, timed from its start."""
    length = round((span[1] - span[0]) * SAMPLE_RATE)
    written = 0
    for time, samples in _decoded_sound(video, span[0]):
        offset = round((time - span[0]) * SAMPLE_RATE) - written
        if offset + written >= length:
            return
        if written and abs(offset) < SOUND_SLIP:
            offset = 0
        samples = np.pad(samples, ((0, 0), (offset, 0))) if offset > 0 else samples[:, -offset:]
        samples = np.ascontiguousarray(samples[:, : length - written], dtype=np.float32)
        if samples.size:
            frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="stereo")
            frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), written
            written += frame.samples
            yield frame


def _decoded_sound(video: Video, start: float) -> Iterator[tuple[float, Floats]]:
    with open_container(video.path) as container, suppress(av.FFmpegError):
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
            return
        if video.seekable:
            seek_before(container, start - 1)
        player = Clock(container)
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # broadcasts change layout midway
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    time = player.place(frame.time, frame.samples / frame.sample_rate)
                    kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
                    frame.pts = None
                    for piece in resamplers[kind].resample(frame):
                        yield time, piece.to_ndarray().astype(np.float32)
