"""The library's own model: the default, with the encoder that its first `index` settled on."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.progress import warn
from momentfinder.features import EncoderSettings
from momentfinder.features.matcher import Matcher
from momentfinder.library.store import Store
from momentfinder.models.folder import DEFAULT
from momentfinder.models.loading import load
from momentfinder.models.model import Model
from momentfinder.models.stored import fitting_calibration, read_model
from momentfinder.search.span_model import SpanModel


class Encoding:
    """Nothing is loaded until it is asked for."""

    def __init__(self, store: Store, device: str, settings: Mapping[str, Any]) -> None:
        self._store, self._device, self._settings = store, device, dict(settings)

    @cached_property
    def model(self) -> Model:
        calibration = fitting_calibration(DEFAULT, read_model(DEFAULT), self._overrides)
        return replace(self._uncalibrated, calibration=calibration)

    def span_model(self) -> SpanModel:
        """Without a word about calibration, of which indexing and another model's search have no need."""
        assert isinstance(self._uncalibrated.grounder, SpanModel)
        return self._uncalibrated.grounder

    def matcher(self) -> Matcher:
        return self.span_model().matcher

    def recorded_matcher(self) -> Matcher:
        """For encoding videos, which settles the encoder for good."""
        return self._recorded

    def warm_up(self) -> None:
        """So that the first new video takes no longer than the others."""
        encoder = self.matcher().encoder
        encoder.pictures(np.zeros((1, encoder.files.side, encoder.files.side, 3), np.uint8))

    def on_cpu(self) -> "Encoding":
        """For a cluster's workers, whose path must not depend on whether this machine has a GPU."""
        return Encoding(self._store, "cpu", self._settings)

    def check_settings(self) -> None:
        """Refuse those that the library was not made with, such as `--exact`, even if no video is new."""
        if self._settings and self._store.facts():
            self.matcher()

    def screen_text(self) -> bool | None:
        """None unless the settings name it."""
        return self.span_model().config.screen_text if "screen_text" in self._settings else None

    def suits(self, matcher: Matcher) -> bool:
        """Whether its vectors can be compared with the library's."""
        return self._store.facts().get("weights") == matcher.encoder.files.fingerprint

    @cached_property
    def _overrides(self) -> dict[str, Any]:
        facts = self._store.facts()
        usual = EncoderSettings().model_dump(include={"name", "runtime"})
        return {key: facts[key] for key in usual if facts.get(key, usual[key]) != usual[key]} | self._settings

    @cached_property
    def _uncalibrated(self) -> Model:
        model = load(DEFAULT, self._device, self._overrides, calibrated=False)
        assert isinstance(model.grounder, SpanModel)
        self._require_same(model.grounder.matcher)
        if any(key.endswith("stride") for key in self._settings) and self._store.durations():
            warn("The stride applies only to new videos. Those in the library are not encoded again.")
        return model

    @cached_property
    def _recorded(self) -> Matcher:
        matcher = self.matcher()
        self._store.settle_facts({"name": matcher.encoder.settings.name} | _identity(matcher))
        self._require_same(matcher)  # another process may have been first
        return matcher

    def _require_same(self, matcher: Matcher) -> None:
        facts = self._store.facts()
        if facts and any(facts[key] != value for key, value in _identity(matcher).items()):
            raise MomentFinderError(
                f"{self._store.path} was indexed with other encoder weights or settings ({facts['name']}, "
                f"{facts['runtime']} path). "
                "A library cannot mix encoders: set MOMENTFINDER_LIBRARY to a new folder."
            )


def _identity(matcher: Matcher) -> dict[str, str]:
    return {"weights": matcher.encoder.files.fingerprint, "runtime": matcher.encoder.settings.runtime}
