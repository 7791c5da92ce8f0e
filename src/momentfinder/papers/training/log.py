"""A run's log: JSON lines, copied on request to TensorBoard or Weights & Biases."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from accelerate.tracking import GeneralTracker, TensorBoardTracker, WandBTracker

from momentfinder.base.errors import MomentFinderError, cause_of

TRACKERS = ("tensorboard", "wandb")

Row = dict[str, Any]


def check_trackers(names: Sequence[str]) -> None:
    for name in names:
        if name not in TRACKERS:
            raise MomentFinderError(f"--log-to {name}: choose {' or '.join(TRACKERS)}.")
        if find_spec(name) is None:
            raise MomentFinderError(f"--log-to {name} needs that package. Run: pip install {name}")


def read_log(path: Path) -> list[Row]:
    """The complete rows of a log. The last one may be cut short if the run was killed."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


class Log:
    def __init__(self, path: Path, keep_bytes: int, trackers: Sequence[str], run: Row) -> None:
        """Rows beyond `keep_bytes` came after the checkpoint, and will be written again."""
        self._path = path
        with path.open("ab") as file:
            file.truncate(min(keep_bytes, file.tell()))
        self._trackers = [_started(name, path.parent, run) for name in trackers]

    @property
    def size(self) -> int:
        return self._path.stat().st_size

    def write(self, row: Row) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        numbers = {f"{row['kind']}/{name}": value for name, value in row.items() if isinstance(value, float)}
        for tracker in self._trackers:
            tracker.log(numbers, step=row["step"])

    def close(self) -> None:
        for tracker in self._trackers:
            tracker.finish()


def _started(name: str, folder: Path, run: Row) -> GeneralTracker:
    try:
        if name == "tensorboard":
            tracker = TensorBoardTracker(name, folder)
        else:
            tracker = WandBTracker(
                "momentfinder",
                name=folder.name,
                dir=folder,
                config=run["recipe"],
                id=run["id"],
                resume="allow",
            )
        tracker.start()
    except Exception as error:  # each service has its own errors, for a missing login or network
        raise MomentFinderError(f"--log-to {name} cannot start: {cause_of(error).rstrip('.')}.") from error
    return tracker
