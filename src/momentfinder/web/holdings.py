"""The routes that say how much the library holds, and how much is still to be indexed."""

import os
import shlex
import sys
from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel, Field

from momentfinder.base.cache import key_of
from momentfinder.library.library import Library
from momentfinder.library.store import usual_folder
from momentfinder.web.schemas import valid

NAMES_LISTED = 4


class Holdings(BaseModel):
    videos: int
    seconds: float
    id: str = Field(description="Tells this library from another that is served at the same address.")
    command: str = Field(description="The command that indexes into this library.")


class Backlog(BaseModel):
    videos: int
    seconds: float
    running: bool = Field(description="False if the `index` that found them was stopped.")
    next: list[str] = Field(description="The names of the first few.")


def library_id(library: Library) -> str:
    return key_of(os.fspath(library.folder))


def holding_routes(library: Library) -> APIRouter:
    routes = APIRouter()

    @routes.get("/library")
    def holdings() -> Holdings:
        """How much is indexed."""
        durations = library.durations()
        return Holdings(
            videos=len(durations),
            seconds=sum(durations.values()),
            id=library_id(library),
            command=valid(_index_command(library.folder)),
        )

    @routes.get("/backlog")
    def backlog() -> Backlog:
        """What `index` has found and not read yet."""
        waiting = library.backlog()
        return Backlog(
            videos=len(waiting),
            seconds=sum(each.duration for each in waiting),
            running=any(each.running for each in waiting),
            next=[valid(each.video.name) for each in waiting[:NAMES_LISTED]],
        )

    return routes


def _index_command(folder: Path) -> str:
    if folder == usual_folder():
        return "momentfinder index"
    if sys.platform == "win32":
        quoted = str(folder).replace("'", "''")
        return f"$env:MOMENTFINDER_LIBRARY = '{quoted}'; momentfinder index"
    return f"MOMENTFINDER_LIBRARY={shlex.quote(str(folder))} momentfinder index"
