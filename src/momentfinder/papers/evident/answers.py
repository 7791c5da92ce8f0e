"""From generated tokens to moments in the video's time."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Relevance
from momentfinder.papers.evident.config import ErrorFit
from momentfinder.papers.evident.decoding import Generated
from momentfinder.papers.evident.head import FramePredictions, judge_by_frame
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.evident.visual import VisualInput
from momentfinder.papers.evident.window_errors import judge
from momentfinder.search.grounding import Grounding

QUOTED_CHARACTERS = 60


def read_answer(
    generated: Generated, tokenizer: Any, timestamps: Timestamps, visual: VisualInput
) -> Grounding:
    """Windows in the order written, each scored by the probability of the answer up to its end.

    The model always writes a window, so `presence` is only a placeholder until the shortlist replaces it.
    """
    text = tokenizer.decode(generated.ids)
    moments = []
    for window, end in timestamps.read(text).items():
        used = next(
            n for n in range(len(generated.ids) + 1) if len(tokenizer.decode(generated.ids[:n])) >= end
        )
        moments.append(Candidate(*window, math.exp(sum(generated.log_probabilities[:used]))))
    warnings = list(visual.warnings)
    if not moments:
        quoted = text.strip()[:QUOTED_CHARACTERS] + "..." * (len(text.strip()) > QUOTED_CHARACTERS)
        warnings.append(f"The model's answer is unreadable: {quoted!r} names no window inside the video.")
    return Grounding(visual.duration, moments, float(bool(moments)), None, warnings=warnings)


def with_uncertainty(
    grounding: Grounding, predictions: FramePredictions, visual: VisualInput, fit: ErrorFit | None
) -> Grounding:
    """The same windows, ranked by the head and carrying its uncertainties."""
    judged = [
        judge(moment, visual.duration, predictions, fit)
        if fit
        else judge_by_frame(moment.span, visual.duration, predictions)
        for moment in grounding.candidates
    ]
    judged.sort(key=lambda each: -each.score)
    relevance = Relevance(np.array(visual.times), predictions.foreground[0].sigmoid().cpu().numpy())
    return replace(grounding, candidates=judged, relevance=relevance)


def in_video_time(grounding: Grounding, start: float, top: int) -> Grounding:
    """The best `top` moments of a window that begins at `start`. The duration becomes the window's end."""
    relevance = grounding.relevance
    return replace(
        grounding,
        duration=start + grounding.duration,
        candidates=[replace(m, start=start + m.start, end=start + m.end) for m in grounding.candidates[:top]],
        relevance=relevance and Relevance(start + relevance.times, relevance.values),
    )
