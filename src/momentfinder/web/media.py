"""The routes that serve a video's bytes, pictures and clips."""

import asyncio
import io
import os
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response
from PIL import Image

from momentfinder.base.cache import key_of
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import file_of, stream_number
from momentfinder.base.moments import MAX_VIDEO_SECONDS
from momentfinder.library.library import Library
from momentfinder.video.clips import clip_label, cut_parts
from momentfinder.video.reader import Video
from momentfinder.video.sound import sound_tracks
from momentfinder.web.schemas import NO_SUCH_VIDEO, MediaKey

FILES_KEPT = 32
PREVIEW_SIDE, THUMBNAIL_SIDE = 960, 320
MEDIA_TYPES = {".webm": "video/webm", ".mkv": "video/x-matroska", ".ogv": "video/ogg"}
BROWSER_SOUND = ("aac", "flac", "mp3", "opus", "vorbis")

Seconds = Annotated[float, Query(ge=0, le=MAX_VIDEO_SECONDS + 1)]
Key = Annotated[str | None, Query(alias="key", description="From /api/key, in place of the token.")]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    id: str
    path: Path
    duration: float


def media_routes(library: Library, clips: Path, media_key: str) -> APIRouter:
    routes = APIRouter()
    # Each kind of work has a few threads of its own, so that none holds up another, or a search.
    downloads, previews, thumbnails = ThreadPoolExecutor(2), ThreadPoolExecutor(2), ThreadPoolExecutor(4)

    def located(video_id: str, _: Key = None) -> Source:
        path, available = library.locate(video_id) or (None, False)
        if path is None or not available:
            cause = "That video is unplugged, moved or changed." if path else NO_SUCH_VIDEO
            raise HTTPException(404, cause)
        return Source(video_id, path, library.duration(video_id) or 0)

    @routes.get("/key")
    def key() -> MediaKey:
        """What a file, a thumbnail or a clip takes as `key`, in place of the token."""
        return MediaKey(key=media_key)

    @routes.get("/videos/{video_id}/file", response_class=FileResponse)
    def file(source: Annotated[Source, Depends(located)], from_zero: bool = False) -> FileResponse:
        """The video as it is on disk. Supports range requests.

        `from_zero` refuses, with 400, one that a browser would play wrongly and report no error:
        on a clock that starts late, without its sound, or from another of its cameras.
        """
        if from_zero and (flaw := _flaw_in_a_browser(Video(source.path))):
            raise MomentFinderError(f"{flaw} Ask for a clip.")
        path = file_of(source.path)
        return FileResponse(path, media_type=MEDIA_TYPES.get(path.suffix.lower(), "video/mp4"))

    @routes.get("/videos/{video_id}/thumbnail", response_class=Response)
    async def thumbnail(
        request: Request,
        source: Annotated[Source, Depends(located)],
        time: Seconds = 0,
        side: Annotated[
            int, Query(ge=32, le=1920, description="The longer one, in pixels.")
        ] = THUMBNAIL_SIDE,
    ) -> Response:
        """A JPEG of what is on show at that time."""
        if time > source.duration and (parts := library.parts(source.id, (time, time + 1))):
            source, time = Source(parts[0].video_id, parts[0].video, parts[0].duration), parts[0].span[0]
        jpeg = await while_wanted(request, thumbnails, source, lambda video: _jpeg(video, time, side))
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})

    @routes.get("/videos/{video_id}/clip", response_class=FileResponse)
    async def clip(
        request: Request,
        source: Annotated[Source, Depends(located)],
        start: Seconds,
        end: Seconds,
        preview: bool = False,
    ) -> FileResponse:
        """That span as an MP4 to download or, smaller, to preview. Supports range requests.

        It may end after the video does, in the files of the same camera that go on from it.
        """
        if not (parts := await run_in_threadpool(library.parts, source.id, (round(start, 3), round(end, 3)))):
            raise MomentFinderError("A clip must start before it ends, and inside the video.")
        target = clips / f"{key_of([part[1:] for part in parts], preview)}.mp4"

        def cut(video: Video) -> None:
            if not target.exists():  # it may have been cut while this request waited
                make_room(clips)
                videos = [(Video(part.video, part.duration, video.cancelled), part.span) for part in parts]
                cut_parts(videos, target, *([PREVIEW_SIDE] if preview else []))

        if not target.exists():
            await while_wanted(request, previews if preview else downloads, source, cut)
        name = None if preview else f"{clip_label(parts[0].video, parts[0].span)}.mp4"
        return FileResponse(target, media_type="video/mp4", filename=name)

    return routes


async def while_wanted(
    request: Request, threads: ThreadPoolExecutor, source: Source, work: Callable[[Video], Result]
) -> Result:
    """Work on the video in its turn, and stop as soon as the client leaves or the server ends."""
    left = Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        left.set()

    def run() -> Result:
        try:
            return work(Video(source.path, source.duration, left))
        except CancelledError:
            raise HTTPException(499, "The client has left.") from None

    watcher = asyncio.create_task(watch())
    try:
        return await asyncio.wrap_future(threads.submit(run))
    finally:
        left.set()
        watcher.cancel()


def _flaw_in_a_browser(video: Video) -> str | None:
    if video.origin > 0.1:
        return "This file's clock does not start at zero."
    if stream_number(video.path) is not None:
        return "This is one of several videos in its file."
    tracks = sorted(sound_tracks(video), key=lambda track: (not track.is_default, track.index))
    if tracks and tracks[0].codec not in BROWSER_SOUND and any(track.codec for track in tracks):
        return "Not every browser can play this file's sound."
    return None


def _jpeg(video: Video, time: float, side: int) -> bytes:
    frame, jpeg = next(video.frames(time)), io.BytesIO()
    Image.fromarray(video.picture(frame, video.fitted(side, frame))).save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def make_room(folder: Path) -> None:
    """Keep only its latest files, and leave room for one more."""
    with suppress(OSError):  # another request may be doing the same
        for old in sorted(folder.glob("[!.]*"), key=os.path.getmtime)[: 1 - FILES_KEPT]:
            old.unlink()
