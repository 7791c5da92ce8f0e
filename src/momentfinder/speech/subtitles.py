"""Reading a video's subtitles, inside it and beside it. The parsers load only if there are any."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.subtitles.subtitle import AssSubtitle

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.timecode import LABEL
from momentfinder.speech.cues import Timing, lines_of
from momentfinder.text.transcript import Line, Transcript
from momentfinder.video.container import film_stream, open_container, stated_end

VERSION = 2  # of this reading. Libraries read their subtitles again when it rises
USUAL_RATE = Fraction(25)


def read_subtitles(video: Path, files: Sequence[Path]) -> tuple[Transcript, list[str]]:
    """Of every stream and file, with a warning for each thing that is left out."""
    with open_container(video) as container:
        film = film_stream(container, video)
        rate, duration = film.guessed_rate or USUAL_RATE, stated_end(container, film) or math.inf
        timing = Timing(duration, _start_timecode(container, rate))
        tracks = {f"Track {index} of {video}": cues for index, cues in _embedded(container)}
        warnings = _unread_tracks(container, video)
    for file in files:
        from momentfinder.speech.parsing import parse_file

        try:
            tracks[str(file)], untimed = parse_file(file, rate)
        except MomentFinderError as error:
            warnings.append(f"{error} These subtitles are not searched.")
        else:
            warnings += [
                f"{file} has cues whose times cannot be read, and which are not searched: {untimed:,}."
            ] * bool(untimed)
    read = {name: lines_of(cues, timing) for name, cues in tracks.items()}
    warnings += [f"{name} {remark}." for name, (_, remarks) in read.items() for remark in remarks]
    return Transcript.of(*(lines for lines, _ in read.values())), warnings


def _start_timecode(container: InputContainer, rate: Fraction) -> float:
    for part in (container, *container.streams):
        if label := LABEL.fullmatch(part.metadata.get("timecode") or part.metadata.get("TIMECODE", "")):
            return float(3600 * int(label[1]) + 60 * int(label[2]) + int(label[3]) + int(label[5]) / rate)
    return 0.0


def _embedded(container: InputContainer) -> Iterator[tuple[int, list[Line]]]:
    if not (streams := list(filter(_is_text, container.streams.subtitles))):
        return
    from pysubs2 import SSAEvent

    tracks, origin = defaultdict[int, list[Line]](list), (container.start_time or 0) / av.time_base
    with suppress(av.FFmpegError):
        for packet in container.demux(streams):
            if packet.pts is None:
                continue
            start = float(packet.pts * packet.time_base - origin)
            end = start + float((packet.duration or 0) * packet.time_base)
            with suppress(av.FFmpegError):
                for cue in packet.decode():
                    if isinstance(cue, AssSubtitle):  # FFmpeg turns every kind of text into this
                        event = SSAEvent(text=cue.ass.decode(errors="replace").split(",", 8)[-1])
                        tracks[packet.stream_index] += [Line(start, end, event.plaintext)] * event.is_text
    yield from tracks.items()


def _unread_tracks(container: InputContainer, video: Path) -> list[str]:
    numbers = ", ".join(str(stream.index) for stream in container.streams.subtitles if not _is_text(stream))
    return [f"{video} has subtitles that are not text, and are not searched: track {numbers}."] * bool(
        numbers
    )


def _is_text(stream: av.stream.Stream) -> bool:
    return bool(stream.codec_context and stream.codec_context.codec.text_sub)
