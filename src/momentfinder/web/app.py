"""The routes. Videos are named by id, never by path."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from momentfinder.errors import MomentFinderError
from momentfinder.library.library import Library
from momentfinder.pipeline.model import Model
from momentfinder.web.guard import OwnPageOnly
from momentfinder.web.media import media_routes
from momentfinder.web.schemas import Curve, FoundMoment, Holdings, Problem, SearchAnswer

STATIC = Path(__file__).with_name("static")
CURVE_POINTS = 1000
PROBLEMS: dict[int | str, dict[str, Any]] = {
    400: {"model": Problem, "description": "Bad input, or an empty library."},
    404: {"model": Problem, "description": "No such video, or its drive is unplugged."},
}

Sentence = Annotated[str, Query(description="What to look for.")]


def build_app(
    library: Library, refiner: Model | None = None, host: str = "127.0.0.1", exposed: bool = False
) -> FastAPI:
    clips = TemporaryDirectory(prefix="momentfinder-", ignore_cleanup_errors=True)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with clips:
            yield

    # FastAPI's own documentation pages load scripts from outside; /openapi.json stays.
    app = FastAPI(title="momentfinder", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(OwnPageOnly, host=host, exposed=exposed)
    app.add_exception_handler(MomentFinderError, _explain)
    app.include_router(_search_routes(library, refiner), prefix="/api", responses=PROBLEMS)
    app.include_router(media_routes(library, Path(clips.name)), prefix="/api", responses=PROBLEMS)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _search_routes(library: Library, refiner: Model | None) -> APIRouter:
    routes = APIRouter()

    @routes.get("/library")
    def holdings() -> Holdings:
        """How much is indexed."""
        durations = library.durations()
        return Holdings(videos=len(durations), seconds=sum(durations.values()))

    @routes.get("/search")
    def search(q: Sentence, top: Annotated[int, Query(ge=1, le=100)] = 10) -> SearchAnswer:
        """The best moments of all videos."""
        results = library.search(q, top=top, model=refiner)
        moments = [
            FoundMoment(
                video_id=hit.video_id,
                video=_valid(hit.video.name),
                duration=hit.duration,
                available=hit.available,
                **hit.moment.to_dict(),
            )
            for hit in results.hits
        ]
        return SearchAnswer(
            query=_valid(q),
            found=results.found,
            presence=round(results.presence, 4),
            level=results.level,
            warnings=list(map(_valid, results.warnings)),
            moments=moments,
        )

    @routes.get("/videos/{video_id}/relevance")
    def relevance(video_id: str, q: Sentence) -> Curve:
        """Relevance over one video. A long one is thinned to its peaks."""
        if (curve := library.relevance(video_id, q)) is None:
            raise HTTPException(404, "No video has that id.")
        stretches = np.array_split(np.arange(len(curve.values)), min(len(curve.values), CURVE_POINTS))
        peaks = [cells[curve.values[cells].argmax()] for cells in stretches]
        return Curve(times=curve.times[peaks].tolist(), values=curve.values[peaks].tolist())

    return routes


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": _valid(str(error))}, 400)


def _valid(text: str) -> str:
    """File names need not be Unicode, and JSON must be."""
    return text.encode(errors="replace").decode()
