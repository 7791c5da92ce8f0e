"""The routes that search."""

import re
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Query

from momentfinder.base.conditions import ConditionKeywords
from momentfinder.base.counts import Unit
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import SURE_PRESENCE, Floats
from momentfinder.library.library import Library
from momentfinder.models.model import Model
from momentfinder.web.conditions import GivenConditions
from momentfinder.web.schemas import (
    Counted,
    Curve,
    FoundMoment,
    Holdings,
    IndexedFile,
    SearchAnswer,
    Sentence,
    valid,
)
from momentfinder.web.scope import Within, places_of

CURVE_POINTS = 1000
NO_SUCH_VIDEO = "No video has that id."

Example = Annotated[str | None, Query(description="An example to look for: VIDEO_ID@START-END, in seconds.")]
Untaught = Annotated[bool, Query(description="Ignore the query's marks.")]
Every = Annotated[bool, Query(alias="all", description="Every occurrence, in time order, and no guesses.")]
CountBy = Annotated[Unit | None, Query(description="Also count the occurrences in each hour or day.")]
AtLeast = Annotated[float, Query(ge=0, le=1, description="The presence that `found` needs.")]
Careful = Annotated[bool, Query(description="A multimodal LLM looks again at the best moments.")]


def search_routes(library: Library, refiner: Model | None, served: ConditionKeywords) -> APIRouter:
    """`served` names the server for careful searches, which no request can."""
    routes = APIRouter()

    def frames(like: str | None) -> Floats | None:
        """Never a path: a page may only point at what is indexed."""
        if not like:
            return None
        if not (parts := re.fullmatch(r"(\w+)@(\d+\.?\d*)-(\d+\.?\d*)", like)):
            raise MomentFinderError("An example is written as VIDEO_ID@START-END.")
        if (vectors := library.frames(parts[1], (float(parts[2]), float(parts[3])))) is None:
            raise HTTPException(404, "The example's video is not in the library.")
        return vectors

    @routes.get("/library")
    def holdings() -> Holdings:
        """How much is indexed."""
        durations = library.durations()
        return Holdings(videos=len(durations), seconds=sum(durations.values()))

    @routes.get("/search")
    def search(
        conditions: GivenConditions,
        q: Sentence = "",
        top: Annotated[int, Query(ge=1, le=100)] = 10,
        like: Example = None,
        untaught: Untaught = False,
        within: Within = None,
        every: Every = False,
        count_by: CountBy = None,
        careful: Careful = False,
        at_least: AtLeast = SURE_PRESENCE,
    ) -> SearchAnswer:
        """The best moments of all videos."""
        conditions["count_by"] = count_by
        results = library.search(
            q,
            top=top,
            model=refiner,
            like=frames(like),
            untaught=untaught,
            every=every,
            careful=careful,
            at_least=at_least,
            within=places_of(library, within),
            **(conditions | served if careful else conditions),
        )
        return SearchAnswer(
            query=valid(q),
            reading=results.reading,
            **results.summary(),
            warnings=list(map(valid, results.warnings)),
            counts=None if results.counts is None else [Counted(**row.to_dict()) for row in results.counts],
            moments=list(map(FoundMoment.of, results.hits)),
        )

    @routes.get("/videos/{video_id}/about")
    def about(video_id: str) -> IndexedFile:
        """One video's name and length."""
        place, duration = library.locate(video_id), library.durations().get(video_id)
        if place is None or duration is None:
            raise HTTPException(404, NO_SUCH_VIDEO)
        return IndexedFile(
            video_id=video_id, video=valid(place[0].name), duration=duration, available=place[1]
        )

    @routes.get("/videos/{video_id}/relevance")
    def relevance(
        video_id: str,
        conditions: GivenConditions,
        q: Sentence = "",
        like: Example = None,
        untaught: Untaught = False,
    ) -> Curve:
        """Relevance over one video. A long one is thinned to its peaks."""
        if (
            curve := library.relevance(video_id, q, like=frames(like), untaught=untaught, **conditions)
        ) is None:
            raise HTTPException(404, NO_SUCH_VIDEO)
        stretches = np.array_split(np.arange(len(curve.values)), min(len(curve.values), CURVE_POINTS))
        peaks = [cells[curve.values[cells].argmax()] for cells in stretches]
        return Curve(times=curve.times[peaks].tolist(), values=curve.values[peaks].tolist())

    return routes
