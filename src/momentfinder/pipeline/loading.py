"""From what `--model` names to a model."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import cast

from momentfinder.calibration.rules import CALIBRATION_FILE, FORMAT_VERSION, Calibration
from momentfinder.errors import MomentFinderError
from momentfinder.features.encoder import DEFAULT_ENCODER
from momentfinder.features.encoder_files import family_of
from momentfinder.grounders import default
from momentfinder.grounders.base import Grounder
from momentfinder.grounders.folder import CARD_FILE, read_card, read_versioned_json
from momentfinder.hub import fetch_folder
from momentfinder.pipeline.model import Model
from momentfinder.pipeline.shortlist import Placer, Shortlisted
from momentfinder.progress import warn
from momentfinder.settings import Overrides

DEFAULT = "default"
GROUNDERS = ("similarity", "demr", "evident")
# These settings change how a model runs, not what it says.
KEEP_CALIBRATION = {"runtime", "seed", "batch_size", "answer_batch", "cache"}


def load(
    name: str = DEFAULT,
    device: str = "auto",
    overrides: Overrides | None = None,
    calibrated: bool = True,
    whole_videos: bool = False,
) -> Model:
    """`whole_videos` is for `predict`, where the papers' models have no windows and no shortlist."""
    overrides = overrides or {}
    folder = model_folder(name)
    if family_of(folder):  # an encoder, for the default method
        return replace(load(DEFAULT, device, {"encoder": name, **overrides}, calibrated), name=name)
    calibration = read_calibration(folder)
    grounder = _load_grounder(name, folder, device, settings_with(calibration, overrides))
    if not calibrated:
        calibration = None
    if calibration and (changed := _calibration_breakers(name, calibration, overrides)):
        warn(f"{name} was not calibrated with this {changed[0]}, so its scores only rank. Run `calibrate`.")
        calibration = None
    whole_videos = whole_videos and not calibration  # a calibration holds only for the way it was measured
    if whole_videos and hasattr(grounder, "whole_videos"):
        grounder.whole_videos = True
    if shortlist := getattr(grounder, "shortlist", None):
        wanted = ("always",) if whole_videos else ("always", "except_predict")
        if shortlist.use in wanted:
            scout = _load_scout(shortlist.model, device, overrides)
            grounder = Shortlisted(cast(Placer, grounder), scout, shortlist.window_seconds, shortlist.windows)
    return Model(name, grounder, calibration)


def model_folder(name: str) -> Path:
    """Where the model's JSON files are. No weights are downloaded yet."""
    if name == DEFAULT:
        return default.DEFAULT_FOLDER
    return fetch_folder(name, ["*.json"], needs="*.json")


def read_calibration(folder: Path) -> Calibration | None:
    path = folder / CALIBRATION_FILE
    return (
        Calibration.checked(read_versioned_json(path, FORMAT_VERSION), str(path)) if path.exists() else None
    )


def settings_with(calibration: Calibration | None, overrides: Overrides) -> Overrides:
    return {**(calibration.overrides if calibration else {}), **overrides}


def _load_grounder(name: str, folder: Path, device: str, overrides: Overrides) -> Grounder:
    if (folder / CARD_FILE).exists():
        card = read_card(folder)
        if card.grounder not in GROUNDERS:
            raise MomentFinderError(f"{name} is a {card.grounder!r} model, which this version does not know.")
        whole = folder if name == DEFAULT else fetch_folder(name)
        package = import_module(f"momentfinder.grounders.{card.grounder.replace('similarity', 'default')}")
        return cast(Grounder, package.load(whole, card, device, overrides))
    if family_of(folder):
        return load(name, device, overrides, calibrated=False).grounder
    if (calibration := read_calibration(folder)) and calibration.base not in (None, name):
        base = str(calibration.base)
        return _load_grounder(base, model_folder(base), device, overrides)
    if any((folder / file).exists() for file in ("config.json", "evident_config.json")):
        from momentfinder.grounders.evident import load_foreign

        return load_foreign(name, device, overrides)
    inside = sorted(path.parent.name for path in folder.glob("*/evident_config.json"))
    way_out = f"Add a subfolder: {', '.join(inside)}." if inside else "Name the --out of a finished `train`."
    raise MomentFinderError(f"{name} is not a model: it has no {CARD_FILE} or config.json. {way_out}")


def _load_scout(name: str, device: str, overrides: Overrides) -> Model:
    """The model that shortlists for another, itself without a shortlist."""
    folder = model_folder(name)
    calibration = read_calibration(folder)
    settings = settings_with(calibration, {key: overrides[key] for key in overrides.keys() & {"runtime"}})
    return Model(name, _load_grounder(name, folder, device, settings), calibration)


def _calibration_breakers(name: str, calibration: Calibration, overrides: Overrides) -> list[str]:
    same = (
        dict.fromkeys(("encoder", "encoder.name"), DEFAULT_ENCODER)
        if name == DEFAULT
        else calibration.overrides
    )
    return [
        key
        for key, value in overrides.items()
        if key.rpartition(".")[2] not in KEEP_CALIBRATION and same.get(key, ...) != value
    ]
