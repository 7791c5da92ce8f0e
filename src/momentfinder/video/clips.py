"""Cutting a span out of a video: frame-accurate, and looking and sounding as its source does."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from fractions import Fraction
from heapq import merge
from itertools import accumulate, chain, count, groupby, pairwise, repeat
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from momentfinder.base.files import file_of, same_file
from momentfinder.base.moments import Span, clock
from momentfinder.base.progress import warn
from momentfinder.base.wall_clock import iso
from momentfinder.video.dates import clock_of
from momentfinder.video.pictures import Pixels, Size, filter_graph
from momentfinder.video.reader import Frame, Video
from momentfinder.video.sound import SAMPLE_RATE, decoded_sound, sound_tracks
from momentfinder.video.writer import Film, new_mp4

SLACK = 1e-3  # seconds: times are printed to the millisecond, and Matroska stores them so
SOUND_SLIP = SAMPLE_RATE // 20  # a timestamp this far from where the sound has got to means a real gap
LONGEST_SIDE = 8192
SLUG_LETTERS, SLUG_BYTES = 60, 105  # two slugs must fit in a name of 255 bytes

Sound = tuple[av.AudioStream, Iterator[av.AudioFrame]]


def save_clip(
    parts: Sequence[tuple[Video, Span]],
    folder: Path,
    query: str,
    rank: int,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> Path:
    """Cut a clip into `folder`, under a name that says what it is and that no other file has.

    With `overwrite` it may take an existing file's name, but never that of an input.
    """
    stem = f"{_slug(query)}_{rank}_{clip_label(parts[0][0].path, parts[0][1])}"
    names = (folder / (f"{stem}_{copy}.mp4" if copy > 1 else f"{stem}.mp4") for copy in count(1))
    free = (name for name in names if overwrite or not os.path.lexists(name))
    sources = [video.path for video, _ in parts]
    target = next(name for name in free if not same_file(name, chain(sources, inputs)))
    cut_parts(parts, target)
    return target


def cut_parts(parts: Sequence[tuple[Video, Span]], target: Path, longest_side: int = LONGEST_SIDE) -> None:
    """Of one moment, which may cross files. It is tagged with its time, since its name holds its source's."""
    video, (start, _) = parts[0]
    tags = {"date": iso(source.at(start))} if (source := clock_of(video.path)) else None
    if parts[1:]:
        join_clips(parts, target, longest_side, tags)
    else:
        cut_clip(*parts[0], target, longest_side, tags)


def clip_label(path: Path, span: Span) -> str:
    return f"{_slug(file_of(path).stem)}_{clock(int(span[0]), 0).replace(':', '-')}"


def _slug(text: str) -> str:
    """Safe in a file name on any system, and short enough in any script."""
    letters: list[str] = []  # each with the marks and joiners that belong to it
    for character in unicodedata.normalize("NFC", text.lower()):
        in_word = bool(letters) and letters[-1] != "-"
        if character.isalnum():
            letters.append(character)
        elif in_word and (unicodedata.category(character).startswith("M") or character in "\u200c\u200d"):
            letters[-1] += character
        elif in_word:
            letters.append("-")
    del letters[SLUG_LETTERS:]
    while len("".join(letters).encode()) > SLUG_BYTES:
        letters.pop()
    return "".join(letters).rstrip("-") or "clip"


def cut_clip(
    video: Video,
    span: Span,
    target: Path,
    longest_side: int = LONGEST_SIDE,
    tags: Mapping[str, str] | None = None,
) -> None:
    frames = _deinterlaced(_shown(video, span))
    opening = next(frames)
    size = video.fitted(longest_side, opening)
    with new_mp4(target, tags) as output:
        film = Film(output, size, video.frame_rate or 25)
        sounds = list(_add_sounds(output, video, span))
        steps = (_mux_sound(output, *sound) for sound in sounds)
        # Each writes a little at a time, the one that is furthest behind first, so the file is interleaved.
        deque(merge(_mux_film(film, zip(repeat(video), chain([opening], frames)), size), *steps), maxlen=0)


def join_clips(
    parts: Sequence[tuple[Video, Span]],
    target: Path,
    longest_side: int = LONGEST_SIDE,
    tags: Mapping[str, str] | None = None,
) -> None:
    """One after another, in the first one's shape, with the usual sound track of each."""
    starts = accumulate((end - start for _, (start, end) in parts), initial=0.0)
    placed = list(zip(parts, starts, strict=False))
    frames = (
        (video, replace(frame, time=frame.time + start, end=frame.end + start))
        for (video, span), start in placed
        for frame in _deinterlaced(_shown(video, span))
    )
    first, size = parts[0][0], parts[0][0].fitted(longest_side)
    with new_mp4(target, tags) as output:
        steps = [_mux_film(Film(output, size, first.frame_rate or 25), frames, size)]
        if any(video.layout.sounds for video, _ in parts):
            stream = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
            sounds = (_padded(video, span, round(start * SAMPLE_RATE)) for (video, span), start in placed)
            steps.append(_mux_sound(output, stream, chain.from_iterable(sounds)))
        deque(merge(*steps), maxlen=0)


def _padded(video: Video, span: Span, offset: int) -> Iterator[av.AudioFrame]:
    """Silence makes up what the span lacks, so that the next one's sound starts with its pictures."""
    written, length = 0, round((span[1] - span[0]) * SAMPLE_RATE)
    for frame in _sound_frames(video, span, 0):
        frame.pts, written = offset + written, written + frame.samples
        yield frame
    for start in range(written, length, SAMPLE_RATE):
        yield _sound_frame(np.zeros((2, min(SAMPLE_RATE, length - start)), np.float32), offset + start)


def _mux_film(film: Film, frames: Iterator[tuple[Video, Frame]], size: Size) -> Iterator[float]:
    for video, frame in frames:
        picture = _boxed(video, frame, size)
        # A held still is repeated each second, since players stall on a frame that lasts longer.
        for since, until in pairwise([*np.arange(frame.time, frame.end, 1.0).tolist(), frame.end]):
            yield since
            film.show(picture, since, until)
    film.finish()


def _mux_sound(
    output: OutputContainer, stream: av.AudioStream, frames: Iterator[av.AudioFrame]
) -> Iterator[float]:
    for frame in frames:
        yield frame.time or 0
        output.mux(stream.encode(frame))
    output.mux(stream.encode(None))


def _shown(video: Video, span: Span) -> Iterator[Frame]:
    """The frames on show during the half-open span, timed from its start."""
    start, end = span
    with closing(video.frames(start + SLACK)) as frames:
        begins = start
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            if following is None or following.time >= end - SLACK:
                yield replace(frame, time=begins - start, end=end - start)
                return
            yield replace(frame, time=begins - start, end=following.time - start)
            begins = following.time


def _deinterlaced(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Each field of an interlaced frame becomes a frame, so that motion stays as smooth."""
    runs = groupby(frames, lambda f: (f.raw.interlaced_frame, f.raw.width, f.raw.height, f.raw.format.name))
    for (interlaced, _, height, _), run in runs:
        yield from _fields(run) if interlaced and height >= 16 else run


def _fields(frames: Iterator[Frame]) -> Iterator[Frame]:
    first = next(frames)
    graph = filter_graph(first.raw, "bwdif", "mode=send_field")
    waiting: deque[Frame] = deque()  # the filter answers a frame late
    for frame in chain([first], frames, [None]):
        if frame:
            middle = (frame.time + frame.end) / 2
            waiting += replace(frame, end=middle), replace(frame, time=middle)
        graph.vpush(frame.raw if frame else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while raw := graph.vpull():
                yield replace(waiting.popleft(), raw=raw)


def _boxed(video: Video, frame: Frame, size: Size) -> Pixels:
    """A frame of another shape than the clip's gets black bars."""
    own = np.array(video.size_of(frame))
    width, height = np.maximum(np.rint(own * (size / own).min()), 1).astype(int).tolist()
    if width * height > 0.97 * size[0] * size[1]:  # they differ by rounding
        return video.picture(frame, size)
    bars = [(spare // 2, spare - spare // 2) for spare in (size[1] - height, size[0] - width, 0)]
    return np.pad(video.picture(frame, (width, height)), bars)


def _add_sounds(output: OutputContainer, video: Video, span: Span) -> Iterator[Sound]:
    """Each stays a track of its own: a mix would suit a game and a microphone, but not two languages."""
    for number, track in enumerate(sound_tracks(video)):
        if track.codec is None:
            warn(f"{video.path} has a sound track that cannot be decoded, so the clip lacks it.")
        frames = _sound_frames(video, span, number)
        if (opening := next(frames, None)) is not None:
            stream = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
            stream.metadata["language"] = track.tags.get("language", "und")
            stream.metadata["handler_name"] = track.tags.get("title") or track.tags.get("handler_name", "")
            yield stream, chain([opening], frames)


def _sound_frames(video: Video, span: Span, track: int) -> Iterator[av.AudioFrame]:
    """The span's sound without gaps, timed from its start."""
    length = round((span[1] - span[0]) * SAMPLE_RATE)
    written = 0
    for time, samples in decoded_sound(video, span[0], track):
        offset = round((time - span[0]) * SAMPLE_RATE) - written
        if offset + written >= length:
            return
        if written and abs(offset) < SOUND_SLIP:
            offset = 0
        samples = np.pad(samples, ((0, 0), (offset, 0))) if offset > 0 else samples[:, -offset:]
        samples = np.ascontiguousarray(samples[:, : length - written], dtype=np.float32)
        if samples.size:
            yield _sound_frame(samples, written)
            written += samples.shape[1]


def _sound_frame(samples: NDArray[np.float32], start: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="stereo")
    frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), start
    return frame
