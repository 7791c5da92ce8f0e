"""From generated tokens to moments in the video's time."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from momentfinder.grounders.base import Grounding
from momentfinder.grounders.evident.clips import Clip
from momentfinder.grounders.evident.decoding import Generated
from momentfinder.grounders.evident.head import ClipPredictions, judge
from momentfinder.grounders.evident.timestamps import Timeline
from momentfinder.moments import Moment, Relevance

QUOTED_CHARACTERS = 60


def read_answer(generated: Generated, tokenizer: Any, timeline: Timeline, clip: Clip) -> Grounding:
    """Windows in the order written, each scored by the probability of the answer up to its end.

    The model always names a window, so `presence` says nothing here: the shortlist supplies it.
    """
    text = tokenizer.decode(generated.ids)
    moments = []
    for window, end in timeline.read(text).items():
        used = next(
            n for n in range(len(generated.ids) + 1) if len(tokenizer.decode(generated.ids[:n])) >= end
        )
        moments.append(Moment(*window, math.exp(sum(generated.log_probabilities[:used]))))
    warnings = list(clip.warnings)
    if not moments:
        quoted = text.strip()[:QUOTED_CHARACTERS] + "..." * (len(text.strip()) > QUOTED_CHARACTERS)
        warnings.append(f"The model's answer is unreadable: {quoted!r} names no window inside the video.")
    return Grounding(clip.duration, moments, float(bool(moments)), bool(moments), warnings=warnings)


def with_uncertainty(grounding: Grounding, proposals: ClipPredictions, clip: Clip) -> Grounding:
    """The same windows, ranked by the head and carrying its uncertainties."""
    judged = [judge(moment.span, clip.duration, proposals) for moment in grounding.moments]
    judged.sort(key=lambda pair: -pair[0].score)
    relevance = Relevance(np.array(clip.times), proposals.foreground[0].sigmoid().cpu().numpy())
    moments, spreads = [moment for moment, _ in judged], [spread for _, spread in judged]
    return replace(grounding, moments=moments, spreads=spreads, relevance=relevance)


def in_video_time(grounding: Grounding, start: float, top: int) -> Grounding:
    """The best `top` moments of a clip that begins at `start`. The duration becomes the clip's end."""
    relevance = grounding.relevance
    return replace(
        grounding,
        duration=start + grounding.duration,
        moments=[replace(m, start=start + m.start, end=start + m.end) for m in grounding.moments[:top]],
        spreads=grounding.spreads and grounding.spreads[:top],
        relevance=relevance and Relevance(start + relevance.times, relevance.values),
    )
