"""Brings the model files of earlier releases up to date as they are read. None is ever rewritten.

`omitted.json` holds the value that each setting has in such a file if the file leaves it out. When you add
a setting, add there the value with which older models behave as they did.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from momentfinder.base.files import read_json
from momentfinder.base.settings import flattened, merged

Stored = dict[str, Any]

OLD_DEFAULTS = ("default-1", "default-2")  # names under which the default model was once kept
OLD_RULES = ("search", "span_weights", "still", "confidence", "rivalry", "plain_match")  # of their spans
OWN_OF_CAREFUL = ("backbone", "moments")


def card(stored: Stored) -> Stored:
    """Up to version 2. A copy of the default model has no weights, so it becomes today's."""
    if stored["format_version"] > 2 or not isinstance(stored.get("config"), dict):
        return stored
    stored.pop("default_model", None)
    if stored.get("grounder") != "similarity":
        return stored | {"config": _model(str(stored.get("grounder")), stored["config"])}
    own = {key: value for key, value in stored["config"].items() if key not in OLD_RULES}
    own["matcher"] = stored["config"].get("search", {}).get("matcher", {})
    # The second look's weights were fitted to the old rules too.
    own["careful"] = {key: value for key, value in own.get("careful", {}).items() if key in OWN_OF_CAREFUL}
    today = read_json(Path(__file__).parent / "default/momentfinder.json")["config"]
    return stored | {"config": merged(today, own)}


def recipe(stored: Stored) -> Stored:
    """As a run of version 1 saved it."""
    training = _omitted()["training"] | stored["training"]
    return stored | {
        "model": _model(stored["grounder"], stored["model"]),
        "training": training | {"baseline": _model_name(training["baseline"])},
        "stages": {name: _omitted()["stage"] | stage for name, stage in stored["stages"].items()},
    }


def calibration(stored: Stored) -> Stored:
    """Up to version 2. It fits nothing until `fitted_to` is filled in from what `digest_fits` says."""
    overrides = {
        key.removeprefix("search."): _model_name(value)
        for key, value in stored.get("overrides", {}).items()
        if "matcher" in key or set(OLD_RULES).isdisjoint(key.split("."))
    }
    kept = {key: value for key, value in stored.items() if key not in ("default_model", "still_presence")}
    return kept | {"overrides": overrides, "fitted_to": {}}


def digest_fits(stored: Stored, kind: str, settings: Mapping[str, Any]) -> bool:
    """Whether a calibration up to version 2 was fitted to a model with these `Settings.meaning`."""
    # Version 1 holds no digest.
    return kind != "similarity" and stored.get("fitted_to") in (None, _digest(kind, settings))


def _digest(kind: str, settings: Mapping[str, Any]) -> str:
    usual = flattened(_omitted()[kind])
    unusual = {
        path.replace("guide.", "fitted.search."): value
        for path, value in settings.items()
        if value != usual.get(path, ...)
    }
    return hashlib.sha256(json.dumps(unusual, sort_keys=True).encode()).hexdigest()[:16]


def _model(kind: str, config: Stored) -> Stored:
    omitted = {
        key: value for key, value in _omitted().get(kind, {}).items() if key != "fitted" or key in config
    }
    if "search" in config.get("fitted", {}):  # DEMR's own proposer was then the default model's
        config["guide"] = config["fitted"].pop("search")
        config["guide"].pop("rivalry", None)
    whole: Stored = merged(omitted, config)
    if "shortlist" in whole:
        whole["shortlist"] = whole["shortlist"] | {"model": _model_name(whole["shortlist"]["model"])}
    return whole


def _model_name(value: Any) -> Any:
    return "default" if value in OLD_DEFAULTS else value


@cache
def _omitted() -> Stored:
    return read_json(Path(__file__).with_name("omitted.json"))
