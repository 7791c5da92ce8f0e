"""The library as programs use it."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack, overload

from momentfinder.base.conditions import ConditionKeywords, Conditions
from momentfinder.base.files import absolute
from momentfinder.base.moments import SURE_PRESENCE, Answer, Floats, Part, Query, Relevance, Sentences, Span
from momentfinder.base.period import Period, When
from momentfinder.library.alerts import Alert
from momentfinder.library.backlog import Backlog, Waiting
from momentfinder.library.backup import back_up
from momentfinder.library.contents import Contents
from momentfinder.library.dates import Dates
from momentfinder.library.edits import Edits
from momentfinder.library.encoding import Encoding
from momentfinder.library.indexing import IndexReport
from momentfinder.library.inputs import Inputs
from momentfinder.library.listing import Listing, listings
from momentfinder.library.marks import Mark, Marks
from momentfinder.library.marks.following import Following
from momentfinder.library.request import Request
from momentfinder.library.results import Hit, Results
from momentfinder.library.rules import Exclusion
from momentfinder.library.scope import Places, Scope
from momentfinder.library.searching import Searcher, SearchOptions
from momentfinder.library.selects import Selects
from momentfinder.library.store import Store, library_folder
from momentfinder.library.timelines import parts_at_hand
from momentfinder.library.upkeep import Upkeep
from momentfinder.library.vector_index import VectorIndex
from momentfinder.models.examples import Like
from momentfinder.models.model import Model
from momentfinder.speech.whisper import Whisper


class Library:
    """Videos indexed once and searched together. Its first `index` settles which encoder it uses."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.folder = absolute(folder or library_folder())
        self._store = Store(self.folder)
        self._encoding = encoding = Encoding(self._store, device, settings or {})
        vectors = VectorIndex(self._store, encoding.matcher)
        following = Following(self._store, lambda video: encoding.matcher().encoder.features(video))
        self.marks = Marks(self._store, self.index, following)
        self.selects = Selects(self._store, following)
        self.edits = Edits(self._store, following)
        self._contents = Contents(self._store)
        self._upkeep = Upkeep(self._store, vectors, encoding)
        self._searcher = Searcher(self._store, encoding, vectors, self.marks)

    def index(
        self,
        *folders: str | os.PathLike[str],
        exclude: str | Sequence[str] = (),
        include: str | Sequence[str] = (),
        speech: bool | str | None = None,
        ray: str | None = None,
    ) -> IndexReport:
        """Add the videos under these folders, or under all given before, and drop those that were deleted.

        What `exclude` matches stays out until `include` names it. `speech` transcribes from now on, and may
        name a Whisper; False stops that. `ray` is the address of a cluster to encode on.
        """
        return self._upkeep.index(Request.of(folders, exclude, include, speech), ray)

    def watch(
        self,
        *folders: str | os.PathLike[str],
        exclude: str | Sequence[str] = (),
        include: str | Sequence[str] = (),
        speech: bool | str | None = None,
        ray: str | None = None,
    ) -> Iterator[IndexReport]:
        """`index` now and after every change, without end. A file that is still being written waits."""
        return self._upkeep.watch(Request.of(folders, exclude, include, speech), ray)

    def forget(self, *folders: str | os.PathLike[str]) -> list[Path]:
        """Drop the videos under these folders, and keep them out from now on. Their files are not touched."""
        return self._upkeep.forget(folders)

    def exclusions(self) -> list[Exclusion]:
        """What was excluded or forgotten, and has not been lifted."""
        return self._upkeep.exclusions()

    @overload
    def search(self, query: str = ..., **_: Unpack[SearchOptions]) -> Results: ...

    @overload
    def search(self, query: Sentences, **_: Unpack[SearchOptions]) -> list[Results]: ...

    def search(
        self,
        query: str | Sentences = "",
        *,
        top: int = 10,
        model: Model | None = None,
        like: Like | None = None,
        untaught: bool = False,
        within: Places = (),
        export: str | os.PathLike[str] | None = None,
        handles: float = 0.0,
        every: bool = False,
        careful: bool = False,
        at_least: float = SURE_PRESENCE,
        **conditions: Unpack[ConditionKeywords],
    ) -> Results | list[Results]:
        """The best moments of all videos, corrected by the query's marks unless `untaught`.

        A list of queries gets a list of results. A trained `model` places the moments' boundaries again.
        """
        stated = Conditions.of(**conditions)
        scope = Scope(within, stated.period)
        return self._searcher.search(
            query, scope, top, model, like, untaught, every, careful, at_least, export, handles, stated
        )

    def alerts(
        self,
        query: str,
        *folders: str | os.PathLike[str],
        model: Model | None = None,
        like: Like | None = None,
        untaught: bool = False,
        careful: bool = False,
        at_least: float = SURE_PRESENCE,
        **conditions: Unpack[ConditionKeywords],
    ) -> Generator[Results]:
        """Results with one hit for each new occurrence in these folders, without end.

        What they hold at the first call is left out. A later call goes on where the last one stopped.
        """
        stated, paths = Conditions.of(**conditions), list(dict.fromkeys(map(absolute, folders)))
        like is not None or Query(query, at_least=at_least)  # refuses early
        search = partial(self._searcher.along, model=model, untaught=untaught)
        options = {"like": like, "untaught": untaught, "careful": careful, "at_least": at_least}
        # It stays the same alert if its server moves, and no part of an address is stored.
        served = {"vlm": bool(stated.vlm), "vlm_model": None}
        alert = Alert(self._store, self._upkeep, search, query, {**options, **conditions, **served})
        alert.begin(paths)  # before the model loads, which takes a while
        [asked] = (model or self._encoding.model).queries([query], like, True, careful, at_least, stated)
        self._encoding.warm_up()
        return alert.follow(asked, paths)

    def teach(
        self,
        query: str,
        video: str | os.PathLike[str],
        *,
        right: Sequence[Span] = (),
        wrong: Sequence[Span] = (),
    ) -> list[Mark]:
        """Mark spans of a video as right or wrong for a query. A video that is new is indexed first."""
        return self.marks.teach(query, video, right, wrong)

    def question(
        self, query: str, *, within: Places = (), **conditions: Unpack[ConditionKeywords]
    ) -> Hit | None:
        """The moment whose mark would teach most. None if only remote guesses are left."""
        stated = Conditions.of(**conditions)
        return self._searcher.question(query, Scope(within, stated.period), stated)

    def answers(
        self,
        model: Model,
        video: Path,
        queries: Sequence[Query],
        top: int,
        untaught: bool,
        whisper: Whisper | None,
    ) -> list[Answer]:
        """What `find` says of one video, which need not be indexed, with this library's marks."""
        return self._searcher.answers(model, video, queries, top, untaught, whisper)

    def videos(
        self, *, within: Places = (), since: When | None = None, until: When | None = None
    ) -> list[Listing]:
        """Each indexed file, and its state."""
        files = Scope(within, Period.of(since, until)).listed(dates := Dates(self._store))
        return listings(files, self._store, dates.of_files(files))

    def contents(self) -> Contents:
        """Its files by folder and by day. This is quick for as long as they stay the same."""
        self._contents = contents = self._contents.updated()
        return contents

    def backlog(self) -> list[Waiting]:
        """The videos that `index` has found and not read yet, in this process or another."""
        return Backlog(self._store).waiting()

    def folders(self) -> dict[Path, list[Path]]:
        """The outermost folders that hold its videos, each with its files."""
        return self._upkeep.folders()

    def backup(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Copy the whole library to one file. Other programs may be using it."""
        back_up(self._store, Path(file).expanduser(), overwrite)

    def inputs(self, video: Path | None = None, like: Like | None = None) -> Inputs:
        """The files that a search of `video`, or else of the whole library, reads."""
        return Inputs(self._store.path.parent, video, like)

    def durations(self) -> dict[str, float]:
        """The seconds of each video, by its id."""
        return self._store.durations()

    def duration(self, video_id: str) -> float | None:
        """None if no file holds that video."""
        return self._store.duration(video_id)

    def locate(self, video_id: str, preferred: Path | None = None) -> tuple[Path, bool] | None:
        """The file with that id, and whether it is there now as it was indexed."""
        return self._store.locate(video_id, preferred)

    def parts(self, video_id: str, span: Span) -> list[Part]:
        """What to play for a span that starts in that video. It ends early where no file is at hand."""
        return parts_at_hand(self._store, video_id, span)

    def relevance(
        self,
        video_id: str,
        query: str,
        *,
        like: Like | None = None,
        untaught: bool = False,
        **conditions: Unpack[ConditionKeywords],
    ) -> Relevance | None:
        return self._searcher.relevance(video_id, query, like, untaught, Conditions.of(**conditions))

    def frames(self, video_id: str, span: Span) -> Floats | None:
        """The vectors of a stretch of an indexed video, which `like` takes."""
        return self._searcher.frames(video_id, span)
