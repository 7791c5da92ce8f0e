"""Reading the text and times of subtitles."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import av
import pysubs2
from av.container import InputContainer
from av.subtitles.subtitle import AssSubtitle

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.base.progress import warn
from momentfinder.datasets.text import read_text
from momentfinder.text.transcript import Line

MOST_BYTES = 50 * 10**6
TELEMETRY_DIGITS = 0.15  # drones and dash cameras log their readings as subtitles


def read_file(path: Path) -> list[Line]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise MomentFinderError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB.")
        return _passages(str(path), pysubs2.SSAFile.from_string(read_text(path)).events)
    except (OSError, ValueError, LookupError, pysubs2.exceptions.Pysubs2Error) as error:
        raise MomentFinderError(f"Cannot read {path} as SRT, VTT or ASS: {cause_of(error)}.") from error


def read_tracks(container: InputContainer, path: Path) -> list[list[Line]]:
    streams = [s for s in container.streams.subtitles if s.codec_context and s.codec_context.codec.text_sub]
    if not streams:
        warn(f"{path} has subtitles as pictures only, and those are not searched.")
        return []
    tracks, origin = defaultdict(list), (container.start_time or 0) / av.time_base
    with suppress(av.FFmpegError):
        for packet in container.demux(streams):
            if packet.pts is None or not packet.duration:
                continue
            start = round(1000 * (packet.pts * packet.time_base - origin))
            end = start + round(1000 * packet.duration * packet.time_base)
            with suppress(av.FFmpegError):
                for cue in packet.decode():
                    if isinstance(cue, AssSubtitle):  # FFmpeg turns every kind of text into this
                        text = cue.ass.decode(errors="replace").split(",", 8)[-1]
                        tracks[packet.stream_index].append(pysubs2.SSAEvent(start, end, text))
    return [_passages(f"Track {index} of {path}", events) for index, events in tracks.items()]


def _passages(name: str, events: Iterable[pysubs2.SSAEvent]) -> list[Line]:
    lines = _tidied(events)
    text = "".join(line.text for line in lines)
    if len(lines) >= 5 and sum(map(str.isdigit, text)) > TELEMETRY_DIGITS * len(text):
        warn(f"{name} looks like a camera's readings rather than speech, and is not searched.")
        return []
    return lines


def _tidied(events: Iterable[pysubs2.SSAEvent]) -> list[Line]:
    """Without styles, and without the rows that rolling captions carry over from the cue before."""
    lines: list[Line] = []
    before: list[str] = []
    for event in sorted(event for event in events if event.is_text and event.end > max(event.start, 0)):
        plain = html.unescape(re.sub(r"<[^<>\s][^<>]*>", "", event.plaintext))
        rows = [" ".join(row.split()) for row in plain.splitlines() if row.strip()]
        rolled = bool(lines and rows) and rows[:1] == before[-1:] and event.start / 1000 < lines[-1].end + 0.1
        if text := " ".join(rows[rolled:]):
            lines.append(Line(max(event.start, 0) / 1000, event.end / 1000, text))
        elif rolled:
            lines[-1] = lines[-1]._replace(end=max(lines[-1].end, event.end / 1000))
        before = rows
    return lines
