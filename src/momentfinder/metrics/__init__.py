"""Measures of accuracy and trust. Each gives one value a query; `estimate` turns those into a figure."""

from momentfinder.metrics.blind import blind_ious, blind_spans
from momentfinder.metrics.bootstrap import Estimate, estimate, estimates, paired_difference
from momentfinder.metrics.retrieval import accuracy, top_ious

__all__ = [
    "Estimate",
    "accuracy",
    "blind_ious",
    "blind_spans",
    "estimate",
    "estimates",
    "paired_difference",
    "top_ious",
]
