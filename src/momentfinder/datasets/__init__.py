"""Annotation files, prediction files and folders of videos."""

from momentfinder.datasets.annotations import Annotations, LabelSource, as_annotations, read_annotations
from momentfinder.datasets.example import Example
from momentfinder.datasets.predictions import Prediction, match_predictions, read_predictions
from momentfinder.datasets.videos import VideoFolder, video_id

__all__ = [
    "Annotations",
    "Example",
    "LabelSource",
    "Prediction",
    "VideoFolder",
    "as_annotations",
    "match_predictions",
    "read_annotations",
    "read_predictions",
    "video_id",
]
