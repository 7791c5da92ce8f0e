"""Give it a video and a sentence: it says when that happens, how sure it is, or that it does not.

The names in `__all__` are the whole public API. They load on first use, so that importing is instant.
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` takes longer than all else before the program can take Ctrl-C

if TYPE_CHECKING:
    from momentfinder.api import find, load
    from momentfinder.base.counts import Count
    from momentfinder.base.errors import MomentFinderError, VideoError
    from momentfinder.base.moments import Answer, Moment, ReadAs
    from momentfinder.datasets import Example, Prediction, read_annotations
    from momentfinder.library.indexing import IndexReport
    from momentfinder.library.library import Library
    from momentfinder.library.listing import Listing
    from momentfinder.library.marks import Mark, Marks
    from momentfinder.library.results import Hit, Results
    from momentfinder.library.rules import Exclusion
    from momentfinder.metrics import Estimate
    from momentfinder.metrics.scores import Score, Scores
    from momentfinder.models.model import Model
    from momentfinder.papers.training.result import TrainingResult
    from momentfinder.workflow import CalibrationResult, calibrate, predict, score, train
else:
    _HOMES = {
        "api": ("find", "load"),
        "datasets": ("Example", "Prediction", "read_annotations"),
        "base.counts": ("Count",),
        "base.errors": ("MomentFinderError", "VideoError"),
        "library.indexing": ("IndexReport",),
        "library.library": ("Library",),
        "library.listing": ("Listing",),
        "library.marks": ("Mark", "Marks"),
        "library.results": ("Hit", "Results"),
        "library.rules": ("Exclusion",),
        "metrics": ("Estimate",),
        "metrics.scores": ("Score", "Scores"),
        "base.moments": ("Answer", "Moment", "ReadAs"),
        "models.model": ("Model",),
        "papers.training.result": ("TrainingResult",),
        "workflow": ("CalibrationResult", "calibrate", "predict", "score", "train"),
    }

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "Answer",
    "CalibrationResult",
    "Count",
    "Estimate",
    "Example",
    "Exclusion",
    "Hit",
    "IndexReport",
    "Library",
    "Listing",
    "Mark",
    "Marks",
    "Model",
    "Moment",
    "MomentFinderError",
    "Prediction",
    "ReadAs",
    "Results",
    "Score",
    "Scores",
    "TrainingResult",
    "VideoError",
    "calibrate",
    "find",
    "load",
    "predict",
    "read_annotations",
    "score",
    "train",
]
