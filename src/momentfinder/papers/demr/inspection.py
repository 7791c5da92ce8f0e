"""Evidence and uncertainty against boundary error (Figures 6 and 7)."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

from momentfinder.base.moments import Floats
from momentfinder.features import Features
from momentfinder.papers.demr.config import DecodingSettings
from momentfinder.papers.demr.decoding import ClipPredictions, ranked
from momentfinder.papers.fusion.targets import clip_targets
from momentfinder.papers.trainable import Sample

BINS = 5


class Errors(NamedTuple):
    """One value for each span, averaged over its start and end. All but `evidence` are in seconds."""

    error: Floats
    evidence: Floats
    aleatoric: Floats
    epistemic: Floats


class Inspection(NamedTuple):
    top: Errors  # of each query's first moment
    foreground: Errors  # of every clip inside a true moment


def boundary_errors(
    surveyed: Iterable[tuple[Sample, Features, ClipPredictions]], decoding: DecodingSettings
) -> Inspection:
    top, foreground = [], []
    for sample, clips, proposals in surveyed:
        windows = np.array(sample.windows)
        beliefs = np.stack([proposals.evidence, proposals.aleatoric, proposals.epistemic]).mean(-1).T
        inside, truth = clip_targets(clips.centres, windows)
        foreground.append(np.column_stack([np.abs(proposals.spans - truth).mean(1), beliefs])[inside])
        (first,) = ranked(proposals, decoding, clips, 1)
        top.append([np.abs(windows - first.span).mean(1).min(), *beliefs[first.clip]])
    return Inspection(Errors(*np.array(top).T), Errors(*np.vstack(foreground).T))


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's, or 0 where either side is constant."""
    return float(spearmanr(first, second).statistic) if np.ptp(first) > 0 and np.ptp(second) > 0 else 0.0


def evidence_by_error(inspection: Inspection) -> dict[str, Any]:
    """For the log: mean evidence in five bins of error, and each uncertainty's correlation with error."""
    top, clips = inspection
    bins = np.array_split(np.argsort(clips.error), min(BINS, len(clips.error)))
    return {
        "error_bins": [float(clips.error[members].mean()) for members in bins],
        "evidence_bins": [float(clips.evidence[members].mean()) for members in bins],
        "evidence_vs_error": rank_correlation(clips.evidence, clips.error),
        "aleatoric_vs_error": rank_correlation(top.aleatoric, top.error),
        "epistemic_vs_error": rank_correlation(top.epistemic, top.error),
    }
