"""The library as programs use it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, cast

from momentfinder.cache import content_key
from momentfinder.errors import MomentFinderError
from momentfinder.features import EncoderSettings
from momentfinder.grounders.default import DefaultGrounder
from momentfinder.library.indexing import IndexReport, index_folders
from momentfinder.library.ranking import Shelf
from momentfinder.library.reels import Reel
from momentfinder.library.results import Hit, Results, refined
from momentfinder.library.store import Store, library_folder
from momentfinder.moments import Floats, Query, Relevance
from momentfinder.pipeline.loading import DEFAULT, load
from momentfinder.pipeline.model import Model
from momentfinder.progress import progress
from momentfinder.search.relevance import Matcher


class Library:
    """Videos indexed once and searched together. Its first `index` settles which encoder it uses."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._store = Store(_absolute(folder) if folder else library_folder())
        self._device, self._settings = device, dict(settings or {})
        self._shelf = Shelf([])
        self._loading, self._refining = Lock(), Lock()

    def index(self, *folders: str | os.PathLike[str]) -> IndexReport:
        """Add the videos under these folders, and drop those that were deleted from them."""
        return index_folders(self._store, list(map(_absolute, folders)), lambda: self._recorded_matcher)

    def forget(self, *folders: str | os.PathLike[str]) -> list[Path]:
        """Drop the videos under these folders from the library. Their files are not touched."""
        roots = list(map(_absolute, folders))
        files = [file for file in self._store.files() if any(map(file.path.is_relative_to, roots))]
        if files:
            self._store.drop(files)
        return [file.path for file in files]

    def search(self, query: str, *, top: int = 10, model: Model | None = None) -> Results:
        """The best moments of all videos.

        A trained `model` places their boundaries again. The default one, calibrated anew, judges them.
        """
        if top < 1:
            raise MomentFinderError(f"top is {top}; ask for at least one moment.")
        shelf, vector, warnings = self._prepare(Query(query))
        judge = model if model and self._shares_encoder(model) else self._model
        ranking = shelf.rank(vector, top)
        hits = []
        for reel, match in ranking.matches:
            grounder = cast(DefaultGrounder, judge.grounder)
            grounding = grounder.grounding([match], ranking.evidence, reel.duration)
            answer = judge.present("", query, replace(grounding, changing_seconds=shelf.changing_seconds))
            if place := self.locate(reel.content):
                hits.append(Hit(place[0], reel.content, reel.duration, place[1], answer.moments[0]))
                warnings += reel.warnings if place[1] else [f"{place[0]} is unplugged, moved or changed."]
        unique = tuple(dict.fromkeys(warnings))
        results = Results(query, answer.found, answer.presence, answer.level, unique, tuple(hits))
        if model is None or model is judge:
            return results
        with self._refining:
            return refined(results, model)

    def durations(self) -> dict[str, float]:
        """The seconds of each video, by its id."""
        return self._store.durations()

    def locate(self, video_id: str) -> tuple[Path, bool] | None:
        """The file with that id, and whether it is there now as it was indexed."""
        files = self._store.files(video_id)
        for file in files:
            if file.is_unchanged() or (os.path.isfile(file.path) and content_key(file.path) == video_id):
                return file.path, True
        return (files[0].path, False) if files else None

    def relevance(self, video_id: str, query: str) -> Relevance | None:
        shelf, vector, _ = self._prepare(Query(query))
        for reel in shelf.reels:
            if reel.content == video_id:
                return Relevance((reel.scenes.edges[:-1] + reel.scenes.edges[1:]) / 2, reel.frames @ vector)
        return None

    def _shares_encoder(self, model: Model) -> bool:
        theirs, ours = model.grounder, self._grounder
        return isinstance(theirs, DefaultGrounder) and theirs.matcher.fingerprint == ours.matcher.fingerprint

    def _prepare(self, query: Query) -> tuple[Shelf, Floats, list[str]]:
        with self._loading:
            contents = list(self._store.durations())
            if not contents:
                raise MomentFinderError("The library is empty. Add videos with: momentfinder index FOLDER")
            matcher = self._grounder.matcher
            if contents != [reel.content for reel in self._shelf.reels]:
                self._shelf = self._shelf_of(contents, matcher)
            return self._shelf, matcher.queries([query.text])[0], matcher.encoder.query_warnings(query.text)

    def _shelf_of(self, contents: list[str], matcher: Matcher) -> Shelf:
        reels = {reel.content: reel for reel in self._shelf.reels}
        with progress("Opening the library", len(contents)) as advance:
            for content in contents:
                if content not in reels and (arrays := self._store.arrays(content)):
                    reels[content] = Reel.unpacked(content, arrays, matcher)
                advance(1)
        return Shelf([reels[content] for content in contents if content in reels])

    @cached_property
    def _model(self) -> Model:
        facts = self._store.facts()
        usual = EncoderSettings().model_dump()
        stored = {key: facts[key] for key in usual if facts.get(key, usual[key]) != usual[key]}
        model = load(DEFAULT, self._device, stored | self._settings)
        self._require_same_encoder(cast(DefaultGrounder, model.grounder).matcher)
        return model

    @property
    def _grounder(self) -> DefaultGrounder:
        return cast(DefaultGrounder, self._model.grounder)

    @cached_property
    def _recorded_matcher(self) -> Matcher:
        matcher = self._grounder.matcher
        self._store.settle_facts(matcher.encoder.settings.model_dump() | _identity(matcher))
        self._require_same_encoder(matcher)  # another process may have been first
        return matcher

    def _require_same_encoder(self, matcher: Matcher) -> None:
        facts = self._store.facts()
        if facts and any(facts[key] != value for key, value in _identity(matcher).items()):
            raise MomentFinderError(
                f"{self._store.path} holds vectors from {facts['name']} as it was then, on the "
                f"{facts['runtime']} path. For others, set MOMENTFINDER_LIBRARY to a new folder."
            )


def _identity(matcher: Matcher) -> dict[str, str]:
    return {"weights": matcher.encoder.files.fingerprint, "runtime": matcher.encoder.settings.runtime}


def _absolute(folder: str | os.PathLike[str]) -> Path:
    """Links stay as they are, so that a folder keeps its name while its drive is away."""
    return Path(os.path.abspath(Path(folder).expanduser()))
