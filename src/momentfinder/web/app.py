"""The routes. Videos are named by id, never by path."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from fastapi import Depends, FastAPI, Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from momentfinder.base.conditions import ConditionKeywords
from momentfinder.base.errors import MomentFinderError
from momentfinder.library.library import Library
from momentfinder.models.model import Model
from momentfinder.web.access import OwnerOnly, media_key
from momentfinder.web.browsing import browsing_routes
from momentfinder.web.edits import edit_routes
from momentfinder.web.export import export_routes
from momentfinder.web.guard import OwnPageOnly
from momentfinder.web.holdings import holding_routes
from momentfinder.web.marks import mark_routes
from momentfinder.web.media import media_routes
from momentfinder.web.photos import photo_routes
from momentfinder.web.schemas import Problem, valid
from momentfinder.web.search import search_routes

STATIC = Path(__file__).with_name("static")
PROBLEMS: dict[int | str, dict[str, Any]] = {
    400: {"model": Problem, "description": "Bad input, or an empty library."},
    401: {"model": Problem, "description": "The token is missing or wrong."},
    404: {"model": Problem, "description": "No such video, or its drive is unplugged."},
}


def build_app(
    library: Library,
    token: str,
    refiner: Model | None = None,
    host: str = "127.0.0.1",
    exposed: bool = False,
    served: ConditionKeywords | None = None,
) -> FastAPI:
    scratch = TemporaryDirectory(prefix="momentfinder-", ignore_cleanup_errors=True)
    clips, photos = (Path(mkdtemp(dir=scratch.name)) for _ in range(2))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with scratch:
            yield

    # FastAPI's own documentation pages load scripts from outside; /openapi.json stays.
    app = FastAPI(title="momentfinder", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    page = (f"/{file.relative_to(STATIC).as_posix()}" for file in STATIC.rglob("*.*"))
    public = {"/", "/openapi.json", *page}
    app.add_middleware(OwnerOnly, token=token, public=public)
    app.add_middleware(OwnPageOnly, host=host, exposed=exposed)
    app.add_exception_handler(MomentFinderError, _explain)
    app.add_exception_handler(RequestValidationError, _explain_fields)
    bearer = HTTPBearer(auto_error=False)  # only tells /openapi.json what `OwnerOnly` asks for
    checks = [Depends(bearer), Depends(_refuse_unknown_parameters)]
    for routes in (
        holding_routes(library),
        browsing_routes(library),
        search_routes(library, refiner, served or {}, photos),
        photo_routes(photos),
        media_routes(library, clips, media_key(token)),
        mark_routes(library),
        edit_routes(library),
        export_routes(library, clips),
    ):
        app.include_router(routes, prefix="/api", responses=PROBLEMS, dependencies=checks)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would otherwise be ignored, and the answer taken for the filtered one."""
    fields = get_flat_params(request.scope["route"].dependant)
    known = [field.alias for field in fields if isinstance(field.field_info, params.Query)]
    for name in request.query_params:
        if name not in known:
            raise MomentFinderError(
                f"{request.url.path} has no parameter {name!r}. It takes {', '.join(known) or 'none'}."
            )


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": valid(str(error))}, 400)


def _explain_fields(_: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails where that is NaN, which JSON cannot hold."""
    assert isinstance(error, RequestValidationError)
    faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()]
    return JSONResponse({"detail": faults}, 422)
