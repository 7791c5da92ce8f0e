"""Confining the page's searches. A folder is named by an id, so that a page never supplies a path."""

from pathlib import Path
from typing import Annotated

from fastapi import HTTPException, Query

from momentfinder.library.folders import Folder
from momentfinder.library.library import Library

Within = Annotated[str | None, Query(alias="in", description="The id of a folder, or of a video.")]


def place_of(library: Library, within: str | None) -> Folder | str | None:
    """The folder with that id, or the id itself if it is a video's."""
    if not within or library.duration(within) is not None:
        return within or None
    for folder in library.contents().folders.values():
        if folder.id == within:
            return folder
    raise HTTPException(404, "That folder or video is no longer in the library.")


def places_of(library: Library, within: str | None) -> list[Path]:
    if isinstance(place := place_of(library, within), Folder):
        return [Path(place.path)]
    return [video[0]] if place and (video := library.locate(place)) else []
