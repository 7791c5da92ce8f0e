"""The `--out` folder: which run it belongs to, and whether that has finished."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypedDict
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic_core import to_json

from momentfinder.base.cache import key_of
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import require_folder, write_text
from momentfinder.base.progress import warn
from momentfinder.base.settings import Overrides, flattened
from momentfinder.base.versions import versions
from momentfinder.models import migrations
from momentfinder.models.folder import read_versioned_json
from momentfinder.papers.trainable import Sample
from momentfinder.papers.training.recipe import Recipe, read_recipe, recipe_of
from momentfinder.search.grounding import StoredFeatures

FORMAT_VERSION = 2
RUN_FILE, LOG_FILE, LOCK_FILE = "run.json", "log.jsonl", ".lock"
# These depend on the machine or affect only the report, so they may change when a run resumes.
ADJUSTABLE = {f"training.{key}" for key in ("micro_batch_size", "workers", "checkpoint_seconds", "baseline")}
DRAFTS = ".*.partial*"  # what a kill leaves of an atomic write


class Origin(TypedDict):
    """The recipe that the command named, before any `--set`."""

    name: str
    digest: str


class RunFolder:
    def __init__(
        self,
        path: Path,
        recipe: Recipe[Any],
        train: Sequence[Sample],
        val: Sequence[Sample],
        origin: Origin | None = None,
    ) -> None:
        """Refuses a folder that holds anything but this run. Writes nothing."""
        self.path = path
        self.checkpoint = path / "checkpoint.safetensors"
        self.log = path / LOG_FILE
        self._file, self._lock = path / RUN_FILE, path / LOCK_FILE
        identity = {"recipe": recipe.model_dump(mode="json"), "train": _digest(train), "val": _digest(val)}
        self.record: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "finished": False,
            "origin": origin,
            **identity,
        }
        if begun := _begun_in(path):
            self.record = begun
            self._refuse_another(identity)
        elif not self._file.exists() and (path.is_file() or _contents(path)):
            raise MomentFinderError(f"{path} is not empty and holds no training run. Choose another --out.")
        else:
            require_folder(path)

    @property
    def finished(self) -> bool:
        return bool(self.record.get("finished"))

    @contextmanager
    def claimed(self, **machine: Any) -> Iterator[None]:
        """Keep other runs out, and record what this one runs on."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(timeout=0)
        except Timeout as error:
            raise MomentFinderError(
                f"Another run is writing to {self.path}. Choose another --out."
            ) from error
        with lock:
            for draft in self.path.glob(DRAFTS):
                with suppress(OSError):
                    draft.unlink()
            self._update(id=self.record.get("id") or uuid4().hex, versions=versions(), machine=machine)
            yield

    def finish(self, **outcome: Any) -> None:
        self._update(finished=True, **outcome)
        self.checkpoint.unlink(missing_ok=True)
        with suppress(OSError):
            self._lock.unlink()

    def _update(self, **values: Any) -> None:
        self.record |= values
        write_text(self._file, to_json(self.record, indent=2, inf_nan_mode="strings").decode() + "\n")

    def _refuse_another(self, identity: Mapping[str, Any]) -> None:
        differences = _differences(self.record["recipe"], identity["recipe"])
        differences += [
            f"other --{key} data" for key in ("train", "val") if self.record.get(key) != identity[key]
        ]
        if differences:
            raise MomentFinderError(
                f"{self.path} holds a different run, with {differences[0]}. "
                "Repeat that run's command to resume it, or choose another --out."
            )


def recipe_for(path: Path, name: str, overrides: Overrides | None) -> tuple[Recipe[Any], Origin | None]:
    """The named recipe or, if that has changed or gone since an unfinished run began, the run's own."""
    begun = _begun_in(path)
    asked = begun.get("origin") if begun else None
    # A run of an earlier release does not record its recipe's name.
    resumes = begun and not begun.get("finished") and (not asked or asked["name"] == Path(name).name)
    try:
        plain = read_recipe(name)
    except MomentFinderError:
        if not (begun and resumes):
            raise
        warn(f"The recipe {name} is gone or unreadable. The run in {path} continues with its saved settings.")
        return recipe_of(begun["recipe"], str(path / RUN_FILE), overrides), None
    origin = Origin(name=Path(name).name, digest=key_of(plain.model_dump(mode="json")))
    if not (begun and resumes) or asked == origin or plain.grounder != begun["recipe"]["grounder"]:
        return recipe_of(plain.model_dump(), name, overrides), origin
    adjusted = {key: value for key, value in flattened(plain.model_dump()).items() if key in ADJUSTABLE}
    saved = recipe_of(begun["recipe"], str(path / RUN_FILE), adjusted | dict(overrides or {}))
    if changed := _differences(begun["recipe"], plain.changed(overrides or {}).model_dump(mode="json")):
        warn(
            f"The recipe {name} has changed. The run in {path} continues with its saved settings, "
            f"such as {changed[0]}. To use the new ones, choose another --out."
        )
    return saved, origin


def _begun_in(path: Path) -> dict[str, Any] | None:
    """The contents of run.json, or None if the run there failed before it saved any weights."""
    if not (file := path / RUN_FILE).is_file():
        return None
    record = read_versioned_json(file, FORMAT_VERSION)
    if not _contents(path) - {file, path / LOG_FILE}:
        return None
    try:
        values = migrations.recipe(record["recipe"]) if record["format_version"] == 1 else record["recipe"]
    except (KeyError, TypeError, AttributeError) as error:
        raise MomentFinderError(
            f"{file} is damaged: its recipe is incomplete. Choose another --out."
        ) from error
    recipe = recipe_of(values, str(file)).model_dump(mode="json")
    return record | {"format_version": FORMAT_VERSION, "recipe": recipe}


def _contents(path: Path) -> set[Path]:
    return set(path.glob("*")) - {*path.glob(DRAFTS), path / LOCK_FILE}


def _differences(begun: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    """The saved run's settings that differ from the requested ones."""
    theirs, ours = flattened(begun), flattened(asked)
    changed = [key for key in theirs if key not in ADJUSTABLE and ours.get(key) != theirs[key]]
    added = [name for name in asked["stages"] if name not in begun["stages"]]
    return [*(f"{key}={json.dumps(theirs[key])}" for key in changed), *(f"no stage {name}" for name in added)]


def _digest(samples: Sequence[Sample]) -> dict[str, Any]:
    """Hashes the labels and the kind of footage, but no path, so that a run can move to another machine."""
    source = samples[0].source
    kind = None
    if isinstance(source, StoredFeatures):
        streams = [stream.resolve().parent.name for stream in source.streams]
        kind = [streams, source.text_folder is None, float(source.clip_seconds or 0)]
    labels = [(s.vid, s.query.text, s.query.concepts, s.windows, s.ratings) for s in samples]
    return {"queries": len(samples), "digest": key_of(labels, kind)}
