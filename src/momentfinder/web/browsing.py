"""The routes that list the library's folders, days and videos. Each takes only as many as a page shows."""

import os
from datetime import date
from itertools import chain, islice
from typing import Annotated, Self

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, Field

from momentfinder.base.period import ALWAYS, Period
from momentfinder.base.wall_clock import iso
from momentfinder.library.contents import Described
from momentfinder.library.library import Library
from momentfinder.library.listing import State
from momentfinder.web.conditions import Hours, Since, Until
from momentfinder.web.schemas import NO_SUCH_VIDEO, IndexedFile, valid
from momentfinder.web.scope import Within, place_of

Ids = Annotated[list[str] | None, Query(alias="id", description="Only those with these ids; repeatable.")]
Words = Annotated[str, Query(alias="name", description="Only those with all these words in their path.")]
Count = Annotated[int, Query(ge=0, le=10**9)]


class ListedFolder(BaseModel):
    id: str
    name: str = Field(description="Its path from the indexed folder above it, that folder's name included.")
    videos: int


class ListedFile(IndexedFile):
    name: str = Field(description="The file's name, after its folder's if another video has that name too.")
    folder: str = Field(description="Its folder's name in /api/folders.")
    folder_id: str
    day: date = Field(description="Of the recording, or of the file's last change if it does not say.")
    at: str | None = Field(description="Its start on its own clock, in ISO 8601, if that is known.")
    state: State

    @classmethod
    def of(cls, file: Described) -> Self:
        return cls(
            video_id=file.video_id,
            video=valid(file.name),
            duration=file.dated.duration,
            available=file.available,
            name=valid(f"{file.folder.name}/{file.name}" if file.has_namesake else file.name),
            folder=valid(file.folder.name),
            folder_id=file.folder.id,
            day=file.dated.day,
            at=iso(file.dated.clock.start) if file.dated.clock else None,
            state=file.state,
        )


class Day(BaseModel):
    day: date
    videos: int
    seconds: float
    files: list[ListedFile] = Field(description="Its first few.")


class Days(BaseModel):
    videos: int = Field(description="On all the days, listed or not.")
    seconds: float
    days: list[Day] = Field(description="The latest first.")
    recorded: tuple[date, date] | None = Field(description="The whole library's first and last day.")
    has_clocks: bool = Field(description="Whether any video of the library knows its time of day.")


def _period(since: Since = None, until: Until = None, hours: Hours = None) -> Period:
    return Period.of(since, until, hours)


def _has_words(name: str, words: str) -> bool:
    return all(word in name.casefold() for word in words.casefold().replace("/", " ").split())


def browsing_routes(library: Library) -> APIRouter:
    routes = APIRouter()

    @routes.get("/folders")
    def folders(ids: Ids = None, words: Words = "", top: Count = 10**9) -> list[ListedFolder]:
        """Those that a search can be confined to."""
        named = (each for each in library.contents().folders.values() if _has_words(each.name, words))
        return [
            ListedFolder(id=each.id, name=valid(each.name), videos=each.videos)
            for each in islice((each for each in named if not ids or each.id in ids), top)
        ]

    @routes.get("/days")
    def days(
        period: Annotated[Period, Depends(_period)], within: Within = None, top: Count = 14, each: Count = 12
    ) -> Days:
        """The latest `top` days with footage, and the first files of `each`."""
        contents = library.contents()
        whole, kept = contents.days(None, ALWAYS), contents.days(place_of(library, within), period)
        seconds = {day: sum(dated.duration for _, dated in files) for day, files in kept.items()}
        shown = dict(islice(kept.items(), top))
        firsts = contents.described([file for files in shown.values() for file, _ in files[:each]])
        return Days(
            videos=sum(map(len, kept.values())),
            seconds=sum(seconds.values()),
            days=[
                Day(
                    day=day,
                    videos=len(files),
                    seconds=seconds[day],
                    files=[ListedFile.of(file) for file in firsts if file.dated.day == day],
                )
                for day, files in shown.items()
            ],
            recorded=(min(whole), max(whole)) if whole else None,
            has_clocks=any(dated.clock for files in whole.values() for _, dated in files[:1]),
        )

    @routes.get("/videos")
    def videos(
        period: Annotated[Period, Depends(_period)],
        within: Within = None,
        day: date | None = None,
        ids: Ids = None,
        words: Words = "",
        top: Count = 100,
        skip: Count = 0,
    ) -> list[ListedFile]:
        """Files in the order of /api/days. Copies of one video share its id, and `id` gives one of them."""
        contents = library.contents()
        if ids:
            return list(map(ListedFile.of, contents.videos(set(ids))))
        kept = contents.days(place_of(library, within), period)
        named = (
            file
            for file, _ in (kept.get(day, []) if day else chain(*kept.values()))
            for folder, name in [os.path.split(file.path)]
            if _has_words(f"{contents.folders[folder].name}/{name}", words)
        )
        return list(map(ListedFile.of, contents.described(list(islice(named, skip, skip + top)))))

    @routes.get("/videos/{video_id}/about")
    def about(video_id: str) -> IndexedFile:
        """One video's name and length."""
        place, duration = library.locate(video_id), library.duration(video_id)
        if place is None or duration is None:
            raise HTTPException(404, NO_SUCH_VIDEO)
        return IndexedFile(
            video_id=video_id, video=valid(place[0].name), duration=duration, available=place[1]
        )

    return routes
