"""The functions that `import momentfinder` offers."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack, overload

from momentfinder.base.conditions import ConditionKeywords, Conditions
from momentfinder.base.moments import SURE_PRESENCE, Answer, Query, Sentences, sentences_in
from momentfinder.library.library import Library
from momentfinder.models import loading
from momentfinder.models.folder import DEFAULT
from momentfinder.models.model import DEFAULT_TOP, FindOptions, Model
from momentfinder.speech.whisper import Whisper
from momentfinder.video.reader import Video


def load(
    model: str | os.PathLike[str] = DEFAULT,
    *,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """Open `default`, a model folder, or a hub id. `settings` are what `--set` changes."""
    return loading.load(os.fspath(model), device, settings)


class Options(FindOptions, total=False):
    model: str | os.PathLike[str]
    untaught: bool
    export: str | os.PathLike[str] | None
    handles: float
    device: str
    settings: Mapping[str, Any] | None


@overload
def find(video: str | os.PathLike[str], query: str = ..., **_: Unpack[Options]) -> Answer: ...


@overload
def find(video: str | os.PathLike[str], query: Sentences, **_: Unpack[Options]) -> list[Answer]: ...


def find(
    video: str | os.PathLike[str],
    query: str | Sentences = "",
    *,
    model: str | os.PathLike[str] = DEFAULT,
    top: int = DEFAULT_TOP,
    like: str | os.PathLike[str] | None = None,
    every: bool = False,
    careful: bool = False,
    at_least: float = SURE_PRESENCE,
    untaught: bool = False,
    speech: bool | str = False,
    export: str | os.PathLike[str] | None = None,
    handles: float = 0.0,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    **conditions: Unpack[ConditionKeywords],
) -> Answer | list[Answer]:
    """When `query` happens in `video`. A list of queries gets a list of answers.

    For many videos, `load` a model once and call its `find`.
    """
    path, sentences, stated = Path(video).expanduser(), sentences_in(query), Conditions.of(**conditions)
    like or [Query(each, at_least=at_least) for each in sentences], Video(path)  # refuses early
    if export:
        from momentfinder.export.formats import check_export

        check_export(Path(export).expanduser(), Library().inputs(path, like), handles)
    whisper = Whisper.asked(speech)
    loaded = load(model, device=device, settings=settings)
    asked = loaded.queries(sentences, like, every, careful, at_least, stated)
    answers = Library(device=device).answers(loaded, path, asked, top, untaught, whisper)
    if export:
        from momentfinder.export.formats import export_answers

        export_answers(answers, path, Path(export).expanduser(), handles, overwrite=False)
    return answers[0] if isinstance(query, str) else answers
