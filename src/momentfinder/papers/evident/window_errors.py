"""The evidential head's last step: estimating the error of a window that the language model wrote.

The belief's γ is the written window, so it learns that window's error. Times are shares of the duration.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from momentfinder.base.candidate import Candidate
from momentfinder.papers.evident.config import ErrorFit
from momentfinder.papers.evident.head import FramePredictions, backing, in_seconds
from momentfinder.papers.evidential.head import Belief


class Judged(NamedTuple):
    belief: Belief  # [..., 2]
    overlap: Tensor  # [...], the logit of the expected IoU with the true moment


def cues_of(written: Candidate, duration: float, predictions: FramePredictions) -> Tensor:
    """The two predictors of the error: the answer's probability, and the head's support for the window."""
    support = backing((written.start / duration, written.end / duration), predictions).max()
    return torch.tensor([written.score, float(support)]).clamp(min=1e-6).log()


def judge(written: Candidate, duration: float, predictions: FramePredictions, fit: ErrorFit) -> Candidate:
    """A written window, in seconds, with its expected IoU as the score and its boundaries' uncertainty."""
    cues, window = cues_of(written, duration, predictions), torch.tensor(written.span) / duration
    belief, overlap = read_cues(cues, window, *map(torch.tensor, (fit.weights, fit.bias, fit.alpha_excess)))
    aleatoric, epistemic, spreads = in_seconds(belief, duration)
    return replace(
        written, score=float(overlap.sigmoid()), aleatoric=aleatoric, epistemic=epistemic, spreads=spreads
    )


def read_cues(cues: Tensor, windows: Tensor, weights: Tensor, bias: Tensor, alpha_excess: Tensor) -> Judged:
    """The cues scale both boundaries' β alike. A few hundred answers are too few to learn more.

    The likelihood cannot tell ν from β, so ν is 2α, as if both counted the same observations.
    """
    scale, overlap = (cues @ weights).unbind(dim=-1)
    excess, beta = alpha_excess.expand_as(windows), (scale[..., None] + bias[:2]).exp()
    return Judged(Belief(windows, 2 * (excess + 1), excess, beta), overlap + bias[2])
