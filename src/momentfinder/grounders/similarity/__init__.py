"""The default grounder: frame-to-sentence similarity and visual change, with no training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from momentfinder.encoders import Encoder, EncoderSettings, Track
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.base import Footage, Grounding, StoredFeatures
from momentfinder.grounders.folder import CARD_FILE, ModelCard
from momentfinder.matching.relevance import Matcher
from momentfinder.matching.scenery import Scenery
from momentfinder.matching.spans import Match, find_matches, presence_of
from momentfinder.moments import Moment, Query, Relevance
from momentfinder.odds import sigmoid
from momentfinder.settings import Overrides, Settings

DEFAULT_FOLDER = Path(__file__).parent / "default"


class Config(Settings):
    encoder: EncoderSettings = EncoderSettings()
    threshold: float = 2.0  # the relevance from which an event counts as found, without a calibration


class SimilarityGrounder:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self.config = config
        self.matcher = Matcher(encoder)

    def track(self, footage: Footage) -> Track:
        if isinstance(footage, StoredFeatures):
            raise MomentFinderError("The default model reads videos. Pass --videos, or a DEMR --model.")
        return self.matcher.encoder.track(footage)

    def ground(self, footage: Footage, queries: Sequence[Query], top: int) -> list[Grounding]:
        track, encoder = self.track(footage), self.matcher.encoder
        scenery = Scenery.of(track)
        curves = (
            self.matcher.queries([query.text for query in queries]) @ self.matcher.frames(track.vectors).T
        )
        return [
            replace(
                self.grounding(find_matches(curve, scenery, top), presence_of(curve), track.duration),
                relevance=Relevance(track.centres, curve),
                warnings=[*track.warnings, *encoder.query_warnings(query.text)],
                changing_seconds=scenery.changing_seconds,
            )
            for curve, query in zip(curves, queries, strict=True)
        ]

    def grounding(self, matches: Sequence[Match], evidence: float, duration: float) -> Grounding:
        margin = evidence - self.config.threshold
        moments = [Moment(*match.span, match.score) for match in matches]
        spreads = [match.spreads for match in matches]
        return Grounding(duration, moments, float(sigmoid(margin)), margin >= 0, spreads=spreads)


def load(folder: Path, card: ModelCard, device: str, overrides: Overrides) -> SimilarityGrounder:
    config = Config.checked(card.config, str(folder / CARD_FILE))
    named = {"encoder.name" if key == "encoder" else key: value for key, value in overrides.items()}
    named.pop("seed", None)  # every model takes one, and nothing here is random
    config = config.changed(named)
    return SimilarityGrounder(config, Encoder(config.encoder, device))
