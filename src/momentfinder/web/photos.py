"""The routes for a photo to search by. It is kept in a temporary folder until the server stops."""

import hashlib
import io
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from PIL import Image
from pydantic import BaseModel, Field

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import atomic
from momentfinder.models.examples import as_shown
from momentfinder.web.media import Key, make_room

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
MOST_MEGABYTES = 50
KEPT_SIDE = 768  # more than an encoder sees


class Photo(BaseModel):
    id: str = Field(description="What a search takes as `like`.")


def photo_routes(photos: Path) -> APIRouter:
    routes = APIRouter()

    @routes.post("/photos", status_code=201)
    async def add(request: Request) -> Photo:
        """Take a picture to search by. The request's body is its file."""
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MOST_MEGABYTES * 2**20:
                raise MomentFinderError(f"That file is over {MOST_MEGABYTES} MB. Choose a smaller photo.")
        return Photo(id=await run_in_threadpool(_keep, bytes(content), photos))

    @routes.get("/photos/{photo_id}", response_class=FileResponse)
    def photo(photo_id: str, _: Key = None) -> FileResponse:
        """That picture, upright and made smaller."""
        return FileResponse(photo_named(photos, photo_id))

    return routes


def photo_named(photos: Path, photo_id: str) -> Path:
    if path := next((path for path in photos.glob("*.png") if path.stem == photo_id), None):
        return path
    raise HTTPException(404, "The server no longer has that photo. Choose it again.")


def _keep(content: bytes, photos: Path) -> str:
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
            picture = as_shown(opened)
    except Exception as error:  # a damaged picture surfaces as almost any exception
        raise MomentFinderError("That file cannot be read as a photo. Choose a JPEG, PNG or WebP.") from error
    picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
    make_room(photos)
    photo_id = hashlib.sha256(content).hexdigest()[:32]
    with atomic(photos / f"{photo_id}.png") as draft:
        picture.save(draft, "PNG")
    return photo_id
