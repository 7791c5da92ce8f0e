"""The routes that teach. They alone write, so beyond loopback they need the server's token."""

import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException

from momentfinder.library.library import Library
from momentfinder.library.marks import Mark
from momentfinder.web.schemas import FoundMoment, NewMark, Sentence, StoredMark, valid
from momentfinder.web.scope import Day, Within, scope_of

NO_TOKEN = "To mark or export moments, open the address that momentfinder serve printed. It ends in a token."


def token_check(token: str | None) -> Any:
    def require_token(authorization: Annotated[str, Header()] = "") -> None:
        if token and not secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            raise HTTPException(401, NO_TOKEN, {"WWW-Authenticate": "Bearer"})

    return Depends(require_token)


def mark_routes(library: Library, token: str | None) -> APIRouter:
    def shown(*marks: Mark | None) -> list[StoredMark]:
        durations = library.durations()
        places = {mark.video_id: library.locate(mark.video_id) for mark in marks if mark}
        return [
            StoredMark(
                **{name: value for name, value in vars(mark).items() if name != "video"},
                video=valid(mark.video.name),
                duration=durations.get(mark.video_id),
                available=(places[mark.video_id] or (None, False))[1],
            )
            for mark in marks
            if mark
        ]

    routes, writing = APIRouter(), [token_check(token)]

    @routes.get("/marks")
    def marks(q: str | None = None) -> list[StoredMark]:
        """The marks of one query, or of all, oldest first."""
        return shown(*library.marks.of(q))

    @routes.get("/question")
    def question(
        q: Sentence, within: Within = None, since: Day = None, until: Day = None
    ) -> FoundMoment | None:
        """The moment whose mark would teach most."""
        hit = library.question(q, **scope_of(library, within, since, until))
        return FoundMoment.of(hit) if hit else None

    @routes.post("/marks", status_code=201, dependencies=writing)
    def add(mark: NewMark) -> StoredMark:
        """Mark a span as right or wrong for a query."""
        spans = {"right" if mark.right else "wrong": [(mark.start, mark.end)]}
        return shown(*library.marks.add(mark.query, mark.video_id, **spans))[0]

    @routes.delete("/marks", dependencies=writing)
    def forget(q: Sentence) -> list[StoredMark]:
        """Remove all of a query's marks, and return them."""
        return shown(*library.marks.forget(q))

    @routes.delete("/marks/latest", dependencies=writing)
    def undo(q: Sentence) -> list[StoredMark]:
        """Take back a query's latest mark, if it has one, and return it."""
        return shown(library.marks.undo(q))

    @routes.delete("/marks/{mark_id}", dependencies=writing)
    def remove(mark_id: int) -> list[StoredMark]:
        """Remove one mark, if it is still there, and return it."""
        return shown(library.marks.remove(mark_id))

    return routes
