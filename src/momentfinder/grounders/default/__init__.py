"""The default grounder: frame-to-sentence similarity and visual change, with no training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from momentfinder.features import Encoder, EncoderSettings, Features
from momentfinder.grounders.base import Grounding, Stages, VideoSource, video_file
from momentfinder.grounders.folder import read_config
from momentfinder.moments import Floats, Moment, Query, Relevance
from momentfinder.odds import sigmoid
from momentfinder.search.indexed import IndexedVideo
from momentfinder.search.likeness import likeness
from momentfinder.search.relevance import Matcher
from momentfinder.search.retrieval import retrieve
from momentfinder.search.settings import SearchSettings
from momentfinder.settings import RunOptions, Settings


class Config(Settings):
    encoder: EncoderSettings = EncoderSettings()
    threshold: float = 2.0  # the relevance from which an event counts as found, without a calibration
    search: SearchSettings = SearchSettings()


class DefaultGrounder:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self.config, self.encoder = config, encoder
        self.matcher = Matcher(encoder, config.search.matcher)

    def features(self, source: VideoSource) -> Features:
        return self.encoder.features(video_file(source))

    def ground(
        self, source: VideoSource, queries: Sequence[Query], top: int, features: Features | None = None
    ) -> list[Grounding]:
        """An analysis may give altered `features`."""
        video = self.matcher.index(features or self.features(source))
        self.matcher.queries([query.text for query in queries])  # read together, which is quicker
        found = (self.search([video], query, top) for query in queries)
        return [replace(each, warnings=[*video.features.warnings, *each.warnings]) for each in found]

    def relevance(self, videos: Sequence[IndexedVideo], query: Query) -> list[Floats]:
        if query.like:
            example = np.array(query.like, np.float32)
            words = self.relevance(videos, Query(query.text)) if query.text.strip() else [None] * len(videos)
            return [likeness(video, example, curve) for video, curve in zip(videos, words, strict=True)]
        [vector] = self.matcher.queries([query.text])
        return [video.relevance(vector) for video in videos]

    def search(self, videos: Sequence[IndexedVideo], query: Query, top: int) -> Grounding:
        """The best moments of all these videos. `duration` and `relevance` are of the best one's."""
        curves = self.relevance(videos, query)
        found = retrieve(curves, [video.scenes for video in videos], top, self.config.search)
        best, margin = found.videos[0], found.evidence - self.config.threshold
        return Grounding(
            duration=videos[best].features.duration,
            moments=[Moment(*proposal.span, proposal.score) for proposal in found.proposals],
            presence=float(sigmoid(margin)),
            found=margin >= 0,
            relevance=Relevance(videos[best].features.centres, curves[best]),
            spreads=[proposal.spreads for proposal in found.proposals],
            warnings=self.encoder.query_warnings(query.text),
            changing_seconds=sum(video.scenes.changing_seconds for video in videos),
            videos=[videos[number] for number in found.videos],
        )


def stored_config(name: str, folder: Path) -> Config:
    return read_config(folder, Config)


def load(name: str, config: Config, options: RunOptions) -> Stages:
    encoder = config.encoder.changed({"runtime": options.runtime or config.encoder.runtime})
    return Stages(DefaultGrounder(config, Encoder(encoder, options.device)))
