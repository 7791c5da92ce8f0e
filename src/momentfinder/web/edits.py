"""The routes for the user's work: reading the selects, and every change that the page makes.

An edit is a list of steps. `static/model/steps.js` applies the same steps to what the page shows.
"""

from pathlib import Path
from typing import Annotated, Literal, Self

from fastapi import APIRouter, BackgroundTasks, HTTPException
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from momentfinder.library.library import Library
from momentfinder.library.marks import Mark
from momentfinder.library.selects import KeptSelect
from momentfinder.web.holdings import library_id
from momentfinder.web.schemas import valid

Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Text = Annotated[str, BeforeValidator(lambda text: valid(text) if isinstance(text, str) else text)]
Before = Annotated[Id | None, Field(description="The id of the select that follows it; null for the end.")]


class Timed(BaseModel):
    start: float = Field(ge=0, allow_inf_nan=False)
    end: float = Field(allow_inf_nan=False)

    @model_validator(mode="after")
    def _is_a_span(self) -> Self:
        if self.start >= self.end:
            raise ValueError("it must start before it ends")
        return self


class Placed(Timed):
    video_id: Id
    video: Text = Field("", description="The file's name, which is kept if the video has left the library.")
    query: Text = ""


class PageMark(Placed):
    right: bool

    def as_mark(self) -> Mark:
        return Mark(0, video=Path(self.video), **self.model_dump(exclude={"video"}))


class PageSelect(Placed):
    id: Id
    said: Text | None = None
    shown: Text | None = None


class AddMark(BaseModel):
    do: Literal["mark"]
    mark: PageMark

    def apply(self, library: Library) -> None:
        library.marks.put(self.mark.as_mark())


class RemoveMark(BaseModel):
    """The mark is named by its times, since the page may not know its id yet."""

    do: Literal["unmark"]
    mark: PageMark

    def apply(self, library: Library) -> None:
        library.marks.take_away(self.mark.as_mark())


class AddSelect(BaseModel):
    do: Literal["select"]
    select: PageSelect
    before: Before = None

    def apply(self, library: Library) -> None:
        select = KeptSelect(video=Path(self.select.video), **self.select.model_dump(exclude={"video"}))
        library.selects.put(select, self.before)


class TrimSelect(Timed):
    do: Literal["trim"]
    id: Id

    def apply(self, library: Library) -> None:
        library.selects.trim(self.id, (self.start, self.end))


class MoveSelect(BaseModel):
    do: Literal["move"]
    id: Id
    before: Before = None

    def apply(self, library: Library) -> None:
        library.selects.move(self.id, self.before)


class RemoveSelect(BaseModel):
    do: Literal["unselect"]
    id: Id

    def apply(self, library: Library) -> None:
        library.selects.remove(self.id)


Step = AddMark | RemoveMark | AddSelect | TrimSelect | MoveSelect | RemoveSelect


class Edit(BaseModel, extra="forbid"):
    id: Id = Field(description="New for each edit. One that is sent again changes nothing more.")
    library: Id | None = Field(None, description="The `id` in /api/library. Any other library refuses it.")
    steps: list[Annotated[Step, Field(discriminator="do")]]


def edit_routes(library: Library) -> APIRouter:
    routes = APIRouter()

    @routes.get("/selects")
    def selects() -> list[PageSelect]:
        """The selects, in their order."""
        return [
            PageSelect.model_validate(vars(each) | {"video": each.video.name})
            for each in library.selects.all()
        ]

    @routes.post("/edits", status_code=204)
    def edit(edit: Edit, afterwards: BackgroundTasks) -> None:
        """Change marks and selects: by all of these steps or, if one is at fault, by none."""
        if edit.library not in (None, library_id(library)):
            raise HTTPException(
                409, "The server now has another library. Serve the earlier one to save this."
            )

        def change() -> None:
            for step in edit.steps:
                step.apply(library)

        library.edits.once(edit.id, change)
        afterwards.add_task(library.edits.sign_videos)

    return routes
