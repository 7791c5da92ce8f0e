"""The JSON that the API returns."""

from pydantic import BaseModel, Field

from momentfinder.moments import Span


class Holdings(BaseModel):
    videos: int
    seconds: float


class FoundMoment(BaseModel):
    video_id: str
    video: str = Field(description="The file's name, without its folders.")
    duration: float = Field(description="Of the whole video, in seconds.")
    available: bool = Field(description="False while the file's drive is unplugged.")
    start: float
    end: float
    score: float = Field(description="If the event occurs, the probability that this moment is right.")
    start_range: Span | None
    end_range: Span | None
    aleatoric: Span | None
    epistemic: Span | None


class SearchAnswer(BaseModel):
    query: str
    found: bool
    presence: float = Field(description="The probability that the event occurs at all, at even prior odds.")
    level: float | None = Field(description="How often the ranges hold; null if scores only rank.")
    warnings: list[str]
    moments: list[FoundMoment] = Field(description="Best first. Mere guesses when `found` is false.")


class Curve(BaseModel):
    times: list[float]
    values: list[float] = Field(description="Relevance: 0 is what an unrelated sentence gets.")


class Problem(BaseModel):
    detail: str
