"""Annotation files, prediction files and folders of videos."""

from momentfinder.datasets.annotations import Annotations, read_annotations
from momentfinder.datasets.example import Example
from momentfinder.datasets.predictions import Prediction, match_predictions, read_predictions
from momentfinder.datasets.videos import VideoFolder, video_id

__all__ = [
    "Annotations",
    "Example",
    "Prediction",
    "VideoFolder",
    "match_predictions",
    "read_annotations",
    "read_predictions",
    "video_id",
]
