"""The evidential likelihood and its two regularisers."""

import math
from typing import Literal

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from momentfinder.base.settings import Settings
from momentfinder.papers.evidential.head import Belief


class EvidentialSettings(Settings):
    """Eqs. 5 and 15, with flat weights. `objective` names the four settings of Figure 6."""

    objective: Literal["none", "nll", "vanilla", "geom"] = "geom"
    nll_weight: NonNegativeFloat = 1e-3
    regulariser_weight: NonNegativeFloat = 1e-2
    geom_factor: NonNegativeFloat = 2.0  # of both terms, with Geom: Eq. 16 has 2/N where Eq. 6 has 1/N


def student_nll(belief: Belief, truth: Tensor) -> Tensor:
    """Eq. 2: minus the log density of a Student-t with 2α degrees of freedom."""
    alpha = belief.alpha
    width = 2 * belief.beta * (1 + belief.nu) / belief.nu
    normaliser = 0.5 * (math.pi * width).log() + alpha.lgamma() - (alpha + 0.5).lgamma()
    return normaliser + (alpha + 0.5) * ((truth - belief.gamma).square() / width).log1p()


def vanilla_regulariser(error: Tensor, evidence: Tensor) -> Tensor:
    """Eq. 3: penalise evidence in proportion to the error."""
    return error * evidence


def geom_regulariser(error: Tensor, evidence: Tensor) -> Tensor:
    """Eq. 13: scaled error and scaled evidence should sum to 1. Only the evidence is trained."""
    return (min_max(error.detach()) + min_max(evidence) - 1).square()


def min_max(values: Tensor) -> Tensor:
    """Values scaled to [0, 1] by their extremes, which get no gradient. Equal values become one half."""
    low, high = values.detach().aminmax()
    return 0.5 + (values - (low + high) / 2) / torch.where(high - low > 1e-6, high - low, 1.0)


def evidential_losses(
    belief: Belief, truth: Tensor, shares: Tensor, settings: EvidentialSettings
) -> dict[str, Tensor]:
    """Eq. 5 or 15 as weighted terms, over chosen cells [cells, 2] whose `shares` [cells] sum to 1."""
    if settings.objective == "none":
        return {}
    terms = {"nll": settings.nll_weight * student_nll(belief, truth)}
    if settings.objective != "nll":
        regulariser = geom_regulariser if settings.objective == "geom" else vanilla_regulariser
        error = (truth - belief.gamma).abs()
        terms[settings.objective] = settings.regulariser_weight * regulariser(error, belief.evidence)
    factor = settings.geom_factor if settings.objective == "geom" else 1.0
    return {name: factor * (term.mean(-1) * shares).sum() for name, term in terms.items()}
