"""The routes. Videos are named by id, never by path."""

import io
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, FastAPI, HTTPException, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from PIL import Image

from momentfinder.errors import MomentFinderError
from momentfinder.library.library import Library
from momentfinder.moments import MAX_VIDEO_SECONDS
from momentfinder.pipeline.model import Model
from momentfinder.video.clips import clip_label, cut_clip
from momentfinder.video.reader import Video
from momentfinder.web.guard import OwnPageOnly
from momentfinder.web.schemas import Curve, FoundMoment, Holdings, Problem, SearchAnswer

STATIC = Path(__file__).with_name("static")
CURVE_POINTS = 1000
CLIPS_KEPT = 32
PREVIEW_SIDE = 960
MEDIA_TYPES = {".webm": "video/webm", ".mkv": "video/x-matroska", ".ogv": "video/ogg"}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    400: {"model": Problem, "description": "Bad input, or an empty library."},
    404: {"model": Problem, "description": "No such video, or its drive is unplugged."},
}

Sentence = Annotated[str, Query(description="What to look for.")]
Seconds = Annotated[float, Query(ge=0, le=MAX_VIDEO_SECONDS + 1)]


def build_app(
    library: Library, refiner: Model | None = None, host: str = "127.0.0.1", exposed: bool = False
) -> FastAPI:
    clips = TemporaryDirectory(prefix="momentfinder-")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with clips:
            yield

    # FastAPI's own documentation pages load scripts from outside; /openapi.json stays.
    app = FastAPI(title="momentfinder", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(OwnPageOnly, host=host, exposed=exposed)
    app.add_exception_handler(MomentFinderError, _explain)
    app.include_router(_search_routes(library, refiner), prefix="/api", responses=PROBLEMS)
    app.include_router(_media_routes(library, Path(clips.name)), prefix="/api", responses=PROBLEMS)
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


def _media_routes(library: Library, clips: Path) -> APIRouter:
    routes = APIRouter(prefix="/videos/{video_id}")

    def path_of(video_id: str) -> Path:
        path, available = library.locate(video_id) or (None, False)
        if path is None or not available:
            cause = "That video is unplugged, moved or changed." if path else "No video has that id."
            raise HTTPException(404, cause)
        return path

    @routes.get("/file", response_class=FileResponse)
    def file(video_id: str, from_zero: bool = False) -> FileResponse:
        """The video as it is on disk. Supports range requests.

        A browser keeps a file's own clock, so `from_zero` refuses, with 400, one that starts later.
        """
        path = path_of(video_id)
        if from_zero and Video(path).origin > 0.1:
            raise MomentFinderError("This file's clock does not start at zero. Ask for a clip.")
        return FileResponse(path, media_type=MEDIA_TYPES.get(path.suffix.lower(), "video/mp4"))

    @routes.get("/thumbnail", response_class=Response)
    def thumbnail(video_id: str, time: Seconds = 0) -> Response:
        """A JPEG of what is on show at that time."""
        video, jpeg = Video(path_of(video_id), library.durations().get(video_id)), io.BytesIO()
        Image.fromarray(video.pictures_at([time], video.fitted(320))[0]).save(jpeg, "JPEG", quality=85)
        return Response(
            jpeg.getvalue(), media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"}
        )

    @routes.get("/clip", response_class=FileResponse)
    def clip(video_id: str, start: Seconds, end: Seconds, preview: bool = False) -> FileResponse:
        """That span as an MP4 to download or, smaller, to preview. Supports range requests."""
        path, duration = path_of(video_id), library.durations().get(video_id, 0)
        span = round(start, 3), round(min(end, duration), 3)
        if span[0] >= span[1]:
            raise MomentFinderError("A clip must start before it ends, and inside the video.")
        target = clips / f"{video_id}_{span[0]}_{span[1]}_{preview}.mp4"
        if not target.exists():
            _make_room(clips)
            cut_clip(Video(path, duration), span, target, *([PREVIEW_SIDE] if preview else []))
        name = None if preview else f"{clip_label(path, span)}.mp4"
        return FileResponse(target, media_type="video/mp4", filename=name)

    return routes


def _make_room(clips: Path) -> None:
    with suppress(OSError):  # another request may be doing the same
        for old in sorted(clips.glob("[!.]*"), key=os.path.getmtime)[:-CLIPS_KEPT]:
            old.unlink()


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": _valid(str(error))}, 400)


def _valid(text: str) -> str:
    """File names need not be Unicode, and JSON must be."""
    return text.encode(errors="replace").decode()
