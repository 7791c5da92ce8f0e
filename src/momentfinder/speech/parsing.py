"""A subtitle file's cues, whatever its format."""

import re
from fractions import Fraction
from io import StringIO
from itertools import pairwise
from pathlib import Path

import pysubs2
import webvtt
from pysubs2.formats.subrip import SubripFormat

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.datasets.text import read_text
from momentfinder.speech.sidecars import UNREAD_EXTENSIONS
from momentfinder.text.transcript import Line

MOST_BYTES = 50 * 10**6
WAY_OUT = "Convert it to SRT."
# Hours, minutes, seconds, and a fraction or a frame. Writers leave out the first or the last.
TIME = r"(?:(\d+):)?(\d{1,2}):(\d{1,2})(?:([.,:;])(\d+))?"
TIMING = re.compile(
    rf"^[ \t]*(?:\d+[ \t]+)?{TIME}[ \t]*(?:-+ ?>|[\u2013\u2014]>|\u2192)[ \t]*{TIME}.*$", re.MULTILINE
)
SBV_TIMING = re.compile(rf"^{TIME},{TIME}[ \t]*$", re.MULTILINE)  # YouTube's
BROKEN_TIMING = re.compile(r"^(?=.*-->)(?=.*\d:\w).*$", re.MULTILINE)
SAMI_SYNC = re.compile(r"<sync\s+start", re.IGNORECASE)
STATED_RATE = re.compile(r"\s*\{[01]\}\{[01]\}([1-9]\d*(?:[.,]\d+)?)\s*$", re.MULTILINE)  # MicroDVD's
NEVER = "99:00:00.000 --> 99:00:00.000"  # stands for a timing line that cannot be read


class Subrip(SubripFormat):
    """Only a whole timing line starts a cue. pysubs2 would take any line with two times for one."""

    TIMESTAMP = re.compile(r"(?:^(?=.{12,13} --> )|(?<=\d --> ))(\d+):(\d\d):(\d\d)\.(\d{3})")


def parse_file(path: Path, frame_rate: Fraction) -> tuple[list[Line], int]:
    """The cues, with their markup and line breaks, and how many others had times that could not be read."""
    if path.suffix.lower() in UNREAD_EXTENSIONS:
        raise MomentFinderError(f"{path} is in a format that cannot be read. {WAY_OUT}")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise MomentFinderError(f"{path} is over the limit of {MOST_BYTES // 10**6} MB.")
        cues = _cues(read_text(path), path.suffix.lower(), frame_rate)
    except MomentFinderError:
        raise
    except Exception as error:  # each parser has its own
        raise MomentFinderError(f"Cannot read {path} as subtitles: {cause_of(error)}. {WAY_OUT}") from error
    timed = [cue for cue in cues if cue.start != 99 * 3600]
    return timed, len(cues) - len(timed)


def _cues(text: str, extension: str, frame_rate: Fraction) -> list[Line]:
    timing = SBV_TIMING if extension == ".sbv" else TIMING
    if not timing.search(text):
        if extension == ".sub" and text.lstrip().startswith("{"):
            return _micro_dvd(text, frame_rate)
        if SAMI_SYNC.search(text):
            return _sami(text)
        return _events(pysubs2.SSAFile.from_string(text))
    text = BROKEN_TIMING.sub(lambda line: line[0] if timing.match(line[0]) else NEVER, text)
    text = timing.sub(lambda line: f"{_clock(line, 0, frame_rate)} --> {_clock(line, 5, frame_rate)}", text)
    if extension != ".vtt" and not text.lstrip().startswith("WEBVTT"):
        Subrip.from_file(subtitles := pysubs2.SSAFile(), StringIO(text), "srt", keep_unknown_html_tags=True)
        return _events(subtitles)
    captions = webvtt.from_string(f"WEBVTT\n\n{text}")
    return [Line(_seconds(each.start), _seconds(each.end), each.raw_text) for each in captions.captions]


def _micro_dvd(text: str, frame_rate: Fraction) -> list[Line]:
    """It counts frames, and its first cue may state their rate."""
    stated = STATED_RATE.match(text)
    rate = float(stated[1].replace(",", ".") if stated else frame_rate)
    return _events(pysubs2.SSAFile.from_string(text[stated.end() if stated else 0 :], "microdvd", fps=rate))


def _sami(text: str) -> list[Line]:
    """A blank cue ends the one before it. pysubs2 guesses every end from the length of the text."""
    cues = _events(pysubs2.SSAFile.from_string(text, "sami"))
    ended = [cue if later.text else cue._replace(end=later.start) for cue, later in pairwise(cues)]
    return ended + cues[-1:]


def _events(subtitles: pysubs2.SSAFile) -> list[Line]:
    return [Line(e.start / 1000, e.end / 1000, e.plaintext) for e in subtitles.events if e.is_text]


def _clock(timing: re.Match[str], first: int, frame_rate: Fraction) -> str:
    """A time as both parsers expect it."""
    hours, minutes, seconds, mark, digits = timing.groups("0")[first : first + 5]
    is_frame = mark in ":;" and len(digits) < 3
    fraction = int(digits) / frame_rate if is_frame else float(f"0.{digits}")
    total = round(1000 * (3600 * int(hours) + 60 * int(minutes) + int(seconds) + fraction))
    return f"{total // 3_600_000:02}:{total // 60_000 % 60:02}:{total // 1000 % 60:02}.{total % 1000:03}"


def _seconds(clock: str) -> float:
    hours, minutes, seconds = map(float, clock.split(":"))
    return round(3600 * hours + 60 * minutes + seconds, 3)
