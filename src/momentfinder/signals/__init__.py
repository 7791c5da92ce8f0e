"""Each signal turns a video into tracks, and a query and those tracks into evidence."""

from typing import Any

from momentfinder.signals.base import Signal
from momentfinder.signals.example import Example
from momentfinder.signals.marks import Marks
from momentfinder.signals.pictures import Pictures
from momentfinder.signals.regions import Moving
from momentfinder.signals.screen import Screen
from momentfinder.signals.speech import Speech
from momentfinder.signals.tracks import Track

SIGNALS: list[type[Signal]] = [
    Pictures,
    Example,
    Moving,
    Marks,
    Speech,
    Screen,
]


def all_tracks() -> list[type[Track[Any]]]:
    return list(dict.fromkeys(track for signal in SIGNALS for track in signal.tracks))
