"""The default model's settings. The values that are not here stand in models/default/momentfinder.json."""

from typing import Annotated

from pydantic import PositiveFloat, PositiveInt

from momentfinder.base.settings import KEEPS_CALIBRATION, Settings
from momentfinder.features import EncoderSettings
from momentfinder.features.matcher import MatcherSettings


class CarefulSettings(Settings):
    """The weights are from `python -m benchmarks.careful`."""

    backbone: str = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    moments: PositiveInt = 3  # how many are looked at again
    prior_weight: float = 0.44  # of the log-odds of presence before the second look
    agreement_weight: float = 1.82
    bias: float = 0.01
    found_from: float = 0.35
    lag_weight: float = 1.0  # log-odds that a moment loses for each unit of agreement below the best
    vlm_moments: PositiveInt = 5  # how many a served model looks at
    requests: PositiveInt = 4  # how many it is asked about at once
    timeout: PositiveFloat = 180  # seconds that it may take over one


class SpanWeights(Settings):
    """Log-odds for each unit of a span's terms."""

    sharp: dict[str, float]
    broad: dict[str, float]


class Config(Settings):
    encoder: EncoderSettings = EncoderSettings()
    threshold: float = 2.0  # the relevance at which presence is one half, before calibration
    matcher: MatcherSettings = MatcherSettings()
    spans: SpanWeights
    score: dict[str, float]  # log-odds that a moment is right, for each unit of its signs
    spread: dict[str, float]  # the logarithm of a range's reach in seconds, likewise
    presence: dict[str, float]  # what each unit of a sign adds to the evidence that the event occurs
    screen_text: Annotated[bool, KEEPS_CALIBRATION] = True  # whether the words on screen are read
    careful: Annotated[CarefulSettings, KEEPS_CALIBRATION] = CarefulSettings()
