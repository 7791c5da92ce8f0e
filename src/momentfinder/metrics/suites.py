"""Which measures of accuracy apply to an annotation file, under the names that its benchmark gives them."""

import numpy as np

from momentfinder.datasets import Annotations, Prediction
from momentfinder.datasets.example import CLIP_SECONDS
from momentfinder.metrics.blind import blind_saliency, blind_spans
from momentfinder.metrics.bootstrap import mean
from momentfinder.metrics.didemo import CHUNK_EDGES, frequency_prior, official_measures
from momentfinder.metrics.highlights import highlight_measures
from momentfinder.metrics.precision import (
    AP_THRESHOLDS,
    LENGTH_BUCKETS,
    MAX_WINDOWS,
    average_precisions,
    by_score,
    of_length,
)
from momentfinder.metrics.retrieval import (
    Measures,
    Windows,
    accuracy,
    discounted_recalls,
    hits,
    occurrence_f1,
    recalls,
    top_ious,
)
from momentfinder.metrics.trust import RIGHT_EVENT_IOU

_ALL_RECALL_THRESHOLDS = (0.3, 0.35, 0.4, 0.45, *AP_THRESHOLDS)
_BRIEF_MEASURES = ("R1@0.3", "R1@0.5", "R1@0.7", "mIoU", "mAP", "mAP@0.5", "mAP@0.75")


def accuracy_suites(
    annotations: Annotations, predictions: list[Prediction], detailed: bool
) -> dict[str, Measures]:
    """Measures under their titles. `predictions` has one for each example."""
    truths, spans = annotations.truths, [prediction.spans for prediction in predictions]
    chunks = [example.chunks for example in annotations if example.chunks]
    ratings = [example.ratings for example in annotations]
    title = "Moments, against the annotators' mean span (%)" if chunks else "Moments (%)"
    suites = {title: accuracy(top_ious(spans, truths)) | recalls(top_ious(spans, truths, 5), 5)}
    if all(annotations.durations):
        durations = np.array(annotations.durations, dtype=float)
        suites["Discounted recall (%)"] = discounted_recalls(spans, truths, durations)
    repeated = np.array([len(windows) > 1 for windows in truths])
    if repeated.any() and any(prediction.count is not None for prediction in predictions):
        f1 = 100 * occurrence_f1([p.spans[: p.count or 0] for p in predictions], truths, RIGHT_EVENT_IOU)
        suites["Every occurrence (%)"] = {"F1@0.3": f1, "F1@0.3-repeats": np.where(repeated, f1, np.nan)}
    if chunks:
        suites["DiDeMo's official protocol (%)"] = official_measures(spans, chunks)
    several = all(annotations.durations) and any(len(windows) > 1 for windows in truths)
    if detailed or several or any(ratings):
        ranked = by_score(spans, [prediction.scores for prediction in predictions])
        suites["QVHighlights' moment retrieval (%)"] = _moment_retrieval(spans, ranked, truths, detailed)
    if any(ratings) and any(saliency := [prediction.saliency for prediction in predictions]):
        suites["QVHighlights' highlight detection (%)"] = highlight_measures(
            saliency, ratings, _clips(annotations)
        )
    return suites


def blind_baselines(annotations: Annotations, detailed: bool) -> dict[str, float]:
    """What a fixed answer scores on each measure. On DiDeMo, the better of ours and the benchmark's own."""
    guesses = [_blind_predictions(annotations)]
    if prior := frequency_prior([example.chunks or () for example in annotations]):
        guesses.append([Prediction(example.qid, spans=prior) for example in annotations])
    best: dict[str, float] = {}
    for predictions in guesses:
        for measures in accuracy_suites(annotations, predictions, detailed).values():
            best |= {name: max(mean(values), best.get(name, 0)) for name, values in measures.items()}
    return best


def _blind_predictions(annotations: Annotations) -> list[Prediction]:
    edges = CHUNK_EDGES if annotations[0].chunks else None
    spans = blind_spans(annotations.truths, annotations.durations, MAX_WINDOWS, edges)
    ratings = [example.ratings for example in annotations]
    saliency = blind_saliency(ratings, max(_clips(annotations))) if any(ratings) else ()
    return [
        Prediction(
            example.qid, spans=tuple(ranked), saliency=saliency[:clips], count=len(example.windows or ())
        )
        for example, ranked, clips in zip(annotations, spans, _clips(annotations), strict=True)
    ]


def _clips(annotations: Annotations) -> list[int]:
    return [int((duration or 0) / CLIP_SECONDS) for duration in annotations.durations]


def _moment_retrieval(listed: Windows, ranked: Windows, truths: Windows, detailed: bool) -> Measures:
    """The official evaluator's `brief` keys, or with `detailed` every threshold in every length bucket."""
    buckets = {"full": truths} | {name: of_length(truths, *limits) for name, limits in LENGTH_BUCKETS.items()}
    measures: Measures = {}
    for bucket, windows in buckets.items():
        ious, precisions = top_ious(listed, windows), average_precisions(ranked, windows)
        found = {f"R1@{threshold}": hits(ious, threshold) for threshold in _ALL_RECALL_THRESHOLDS}
        found |= {"mIoU": ious, "mAP": precisions.mean(axis=1)}
        found |= {f"mAP@{threshold}": precisions[:, at] for at, threshold in enumerate(AP_THRESHOLDS)}
        names = found if detailed else _BRIEF_MEASURES if bucket == "full" else ["mAP"]
        measures |= {f"MR-{bucket}-{name}": 100 * found[name] for name in names}
    return measures
