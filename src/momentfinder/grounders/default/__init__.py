"""The default grounder: frame-to-sentence similarity and visual change, with no training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from momentfinder.errors import MomentFinderError
from momentfinder.features import Encoder, EncoderSettings, Features
from momentfinder.grounders.base import Grounding, StoredFeatures, VideoSource
from momentfinder.grounders.folder import CARD_FILE, ModelCard
from momentfinder.moments import Moment, Query, Relevance
from momentfinder.odds import sigmoid
from momentfinder.search.proposals import Match, find_matches, presence_of
from momentfinder.search.relevance import Matcher
from momentfinder.search.scene_changes import SceneChanges
from momentfinder.settings import Overrides, Settings

DEFAULT_FOLDER = Path(__file__).parent / "model"


class Config(Settings):
    encoder: EncoderSettings = EncoderSettings()
    threshold: float = 2.0  # the relevance from which an event counts as found, without a calibration


class DefaultGrounder:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self.config = config
        self.matcher = Matcher(encoder)

    def features(self, source: VideoSource) -> Features:
        if isinstance(source, StoredFeatures):
            raise MomentFinderError("The default model reads videos. Pass --videos, or a DEMR --model.")
        return self.matcher.encoder.features(source)

    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        features, encoder = self.features(source), self.matcher.encoder
        scenes = SceneChanges.of(features)
        curves = (
            self.matcher.queries([query.text for query in queries]) @ self.matcher.frames(features.vectors).T
        )
        return [
            replace(
                self.grounding(find_matches(curve, scenes, top), presence_of(curve), features.duration),
                relevance=Relevance(features.centres, curve),
                warnings=[*features.warnings, *encoder.query_warnings(query.text)],
                changing_seconds=scenes.changing_seconds,
            )
            for curve, query in zip(curves, queries, strict=True)
        ]

    def grounding(self, matches: Sequence[Match], evidence: float, duration: float) -> Grounding:
        margin = evidence - self.config.threshold
        moments = [Moment(*match.span, match.score) for match in matches]
        spreads = [match.spreads for match in matches]
        return Grounding(duration, moments, float(sigmoid(margin)), margin >= 0, spreads=spreads)


def load(folder: Path, card: ModelCard, device: str, overrides: Overrides) -> DefaultGrounder:
    config = Config.checked(card.config, str(folder / CARD_FILE))
    named = {"encoder.name" if key == "encoder" else key: value for key, value in overrides.items()}
    named.pop("seed", None)  # every model takes one, and nothing here is random
    config = config.changed(named)
    return DefaultGrounder(config, Encoder(config.encoder, device))
