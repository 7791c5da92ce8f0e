"""The default grounder: frame-to-sentence similarity and visual change, with no training."""

from collections.abc import Sequence
from pathlib import Path

from momentfinder.encoders import Encoder, EncoderSettings
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.base import Footage, Grounding, StoredFeatures
from momentfinder.grounders.folder import CARD_FILE, ModelCard
from momentfinder.matching.relevance import Matcher
from momentfinder.matching.scenery import Scenery
from momentfinder.matching.spans import find_matches, presence_of
from momentfinder.moments import Floats, Moment, Query, Relevance
from momentfinder.odds import sigmoid
from momentfinder.settings import Overrides, Settings

DEFAULT_FOLDER = Path(__file__).parent / "default"


class Config(Settings):
    encoder: EncoderSettings = EncoderSettings()
    threshold: float = 3.0  # the relevance from which an event counts as found, without a calibration


class SimilarityGrounder:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self.config = config
        self.matcher = Matcher(encoder)

    def ground(self, footage: Footage, queries: Sequence[Query], top: int) -> list[Grounding]:
        if isinstance(footage, StoredFeatures):
            raise MomentFinderError("The default model reads videos. Pass --videos, or a DEMR --model.")
        encoder = self.matcher.encoder
        track = encoder.track(footage)
        scenery = Scenery.of(track)
        curves = (
            self.matcher.queries([query.text for query in queries]) @ self.matcher.frames(track.vectors).T
        )
        return [
            self.read_curve(curve, scenery, top, [*track.warnings, *encoder.query_warnings(query.text)])
            for curve, query in zip(curves, queries, strict=True)
        ]

    def read_curve(
        self, relevance: Floats, scenery: Scenery, top: int, warnings: Sequence[str] = ()
    ) -> Grounding:
        matches = find_matches(relevance, scenery, top)
        margin = presence_of(relevance) - self.config.threshold
        return Grounding(
            duration=float(scenery.edges[-1]),
            moments=[Moment(*match.span, match.score) for match in matches],
            presence=float(sigmoid(margin)),
            found=margin >= 0,
            relevance=Relevance((scenery.edges[:-1] + scenery.edges[1:]) / 2, relevance),
            spreads=[match.spreads for match in matches],
            warnings=warnings,
            changing_seconds=scenery.changing_seconds,
        )


def load(folder: Path, card: ModelCard, device: str, overrides: Overrides) -> SimilarityGrounder:
    config = Config.checked(card.config, str(folder / CARD_FILE))
    config = config.changed({"encoder.name" if key == "encoder" else key: v for key, v in overrides.items()})
    return SimilarityGrounder(config, Encoder(config.encoder, device))
