"""The card that makes a folder a model."""

import json
from pathlib import Path
from typing import Any

from momentfinder.errors import MomentFinderError, cause_of
from momentfinder.files import write_text
from momentfinder.settings import Settings

CARD_FILE = "momentfinder.json"
FORMAT_VERSION = 1


class ModelCard(Settings):
    format_version: int = FORMAT_VERSION
    grounder: str  # a package under `grounders`
    config: dict[str, Any]  # that grounder's settings, encoders and preprocessing included
    trained_on: tuple[str, ...] = ()  # video ids, so that calibration can warn of an overlap

    def save(self, folder: Path) -> None:
        write_text(folder / CARD_FILE, self.model_dump_json(indent=2) + "\n")


def read_card(folder: Path) -> ModelCard:
    path = folder / CARD_FILE
    return ModelCard.checked(read_versioned_json(path, FORMAT_VERSION), str(path))


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise MomentFinderError(f"Cannot read {path}: {cause_of(error)}.") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise MomentFinderError(f"{path} has no format_version, so momentfinder did not write it.")
    if stored["format_version"] > newest:
        raise MomentFinderError(f"{path} comes from a newer momentfinder. Upgrade to open it.")
    return stored
