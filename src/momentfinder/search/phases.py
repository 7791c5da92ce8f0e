"""From the match with a sentence to the curve in which its event is looked for."""

from collections.abc import Callable

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.reading.parts import PERSON, Parts
from momentfinder.search.spans import BACKGROUND_SHARE, Curve

USUAL_SECONDS, CHANGE_SECONDS = 8.0, 2.5  # how long an event takes, and an entering or a leaving
STATE_SHARE = 0.7  # of the say that "a woman" has in "a woman enters"
PERSON_SLACK = 1.0  # relevance by which "a person" may lie below its best, at no cost
LEAST_RANGE = 0.5  # a video whose likeness to an example varies less is all of one likeness
UNSEEN = 0.5  # what is left of a change that the video's start or end hides
ON_TRAJECTORY = 0.5  # what a trajectory's end is worth, where the relevance around it does not change


def event_curve(
    parts: Parts, sentence: Floats, match: Callable[[str], Floats], ends: Callable[[str], Floats | None]
) -> Curve:
    """It peaks as the `sentence` does. `match` and `ends` give other words' relevance and trajectories."""
    values = STATE_SHARE * match(parts.state) + (1 - STATE_SHARE) * sentence if parts.state else sentence
    if parts.is_of_person:  # on any region, or an empty table is the best "someone at the table"
        person = match(PERSON)
        values = values - np.maximum(person.max() - person - PERSON_SLACK, 0)
    if parts.phase == "lasts":
        return Curve(values - values.max() + sentence.max(), USUAL_SECONDS)
    way, trajectories = 1 if parts.phase == "begins" else -1, ends(parts.state or PERSON)
    arrivals = None if trajectories is None else trajectories[int(way < 0), ::way]
    # Where an action does not plainly switch on and off, no second of it is known to be its first.
    plain = 1.0 if parts.is_passage else Curve(values, USUAL_SECONDS).sharpness
    values = plain * _rises(values[::way], arrivals)[::way] + (1 - plain) * values
    seconds = CHANGE_SECONDS**plain * USUAL_SECONDS ** (1 - plain)
    return Curve(values - values.max() + sentence.max(), seconds, plain > 0.5)


def example_curve(match: Floats) -> Curve:
    """Every frame of a still camera is much like every other. So the peak stays, and the rest falls to 0."""
    low, peak = np.quantile(match, [0.15, 1])
    stretch = max(peak / max(peak - low, LEAST_RANGE), 1)
    return Curve(peak - (peak - match) * stretch, USUAL_SECONDS)


def _rises(state: Floats, arrivals: Floats | None) -> Floats:
    """How far each cell lies above the two before it. A second person who enters shows only as an arrival."""
    low = np.quantile(state, BACKGROUND_SHARE)
    before = np.append([state[0] - UNSEEN * (state[0] - low)] * 2, state[:-1])
    rises = np.maximum(state - np.minimum(before[:-1], before[1:]), 0)
    if arrivals is not None:
        entering = np.fmax(arrivals, np.append(np.nan, arrivals[:-1]))  # it takes two seconds
        rises = np.fmax(rises, ON_TRAJECTORY * (np.minimum(entering, state.max()) - low))
    return np.asarray((rises + 0.1 * (state - low)) * _staying(state - low))


def _staying(height: Floats) -> Floats:
    """From 0 to 1: how high the state stays from each cell on. Anyone half in view resembles anyone else."""
    padded = np.pad(height, (1, 2), "edge")
    held = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0).clip(min=0)
    held = np.maximum(held[:-1], held[1:])
    return np.asarray(held / max(held.max(), 1e-6))
