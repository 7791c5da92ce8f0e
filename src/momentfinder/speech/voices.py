"""The separate sounds in a video's channels. A downmix would cancel some voices, and drop others."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from momentfinder.base.moments import Floats, Span

RATE = 16_000
PIECE_SECONDS = 120  # the most that a stopped run loses
LULL_SECONDS, LULL_WITHIN = 0.25, 10  # a piece ends at the quietest such stretch of its last seconds
SILENCE = 1e-4  # of full scale; a channel that never passes it has nothing plugged in
SAME_SOUND = 0.3  # the correlation from which two channels are mixed
BEAT, SAME_RHYTHM = 0.05, 0.9  # loudness is taken for so many seconds, and correlates so well in a copy


def pieces_of(sounds: Iterable[tuple[float, Floats]]) -> Iterator[tuple[float, Floats]]:
    """Stretches of unbroken [channel, sample] sound with their start times, parted at lulls."""
    held: list[Floats] = []
    start, count = 0.0, 0
    for time, samples in sounds:
        if held and (abs(time - start - count / RATE) > LULL_SECONDS or len(samples) != len(held[0])):
            yield start, np.hstack(held)
            held = []
        if not held:
            start, count = time, 0
        held.append(samples)
        count += samples.shape[1]
        if count >= PIECE_SECONDS * RATE:
            sound, lull = np.hstack(held), int(LULL_SECONDS * RATE)
            loudness = np.square(sound[:, -LULL_WITHIN * RATE :]).sum(axis=0).reshape(-1, lull).sum(axis=1)
            cut = count - LULL_WITHIN * RATE + int(loudness.argmin()) * lull + lull // 2
            yield start, sound[:, :cut]
            held, start, count = [sound[:, cut:]], start + cut / RATE, count - cut
    if held:
        yield start, np.hstack(held)


def separate_sounds(channels: Floats) -> Iterator[tuple[int, Floats]]:
    """Each under its first channel's number. Channels that carry one sound are mixed, in phase."""
    left = [number for number, channel in enumerate(channels) if np.ptp(channel) > SILENCE]
    while left:
        alike = {n: _correlation(channels[left[0]], channels[n]) for n in left}
        signs = {n: np.float32(np.sign(each)) for n, each in alike.items() if abs(each) >= SAME_SOUND}
        yield left[0], np.mean([sign * channels[n] for n, sign in signs.items()], axis=0)
        left = [n for n in left[1:] if n not in signs]


class Heard:
    """The rhythm of the speech that has been transcribed, by which its copy on another track is known."""

    def __init__(self) -> None:
        self._rhythms: list[tuple[int, Floats]] = []  # from which beat; NaN where nobody speaks

    def add(self, start: float, sound: Floats, spoken: Sequence[Span]) -> None:
        first, loudness = _rhythm(start, sound)
        times = (first + np.arange(len(loudness))) * BEAT
        is_spoken = np.any([(a <= times) & (times < b) for a, b in spoken], axis=0)
        self._rhythms += [(first, np.where(is_spoken, loudness, np.nan))] if spoken else []

    def has(self, start: float, sound: Floats) -> bool:
        """Whether it rises and falls with speech that was heard, and has little besides."""
        first, loudness = _rhythm(start, sound)
        known = np.full(len(loudness), np.nan)
        for other_first, other in self._rhythms:
            shift = other_first - first
            here = known[max(shift, 0) : max(shift + len(other), 0)]
            np.copyto(here, other[max(-shift, 0) :][: len(here)], where=np.isnan(here))
        is_spoken = ~np.isnan(known)
        if is_spoken.sum() < 2 or _correlation(known[is_spoken], loudness[is_spoken]) < SAME_RHYTHM:
            return False
        return bool(np.sum(loudness[~is_spoken] > np.median(loudness[is_spoken]) / 2) * BEAT < 0.5)


def _rhythm(start: float, sound: Floats) -> tuple[int, Floats]:
    first, size = int(np.ceil(start / BEAT)), int(BEAT * RATE)
    sound = sound[round((first * BEAT - start) * RATE) :]
    return first, sound[: len(sound) // size * size].reshape(-1, size).std(axis=1)


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-20))
