"""What the pipeline asks of a paper's model and of a reranker, and what passes between its stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from momentfinder.base.candidate import Candidate
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query, Relevance
from momentfinder.calibration.footage import Footage
from momentfinder.calibration.second_look import Judge

if TYPE_CHECKING:
    from momentfinder.search.inquiry import Inquiry
    from momentfinder.search.span_model import SpanModel


@dataclass(frozen=True)
class StoredFeatures:
    """One video as a researcher's feature folders hold it."""

    streams: tuple[Path, ...]  # one file a stream, in order
    text_folder: Path | None = None
    clip_seconds: float | None = None
    duration: float | None = None  # as annotated


VideoSource = Path | StoredFeatures


def video_file(source: VideoSource) -> Path:
    if isinstance(source, StoredFeatures):
        raise MomentFinderError("This model reads videos. Pass --videos, or for --features a DEMR --model.")
    return source


@dataclass(frozen=True)
class Grounding:
    """The candidates for one query, and the evidence that its event occurs at all."""

    duration: float  # of the best candidate's video, as are `relevance` and `footage`
    candidates: Sequence[Candidate]  # ranked, inside their videos, with scores in [0, 1]
    presence: float  # in [0, 1]; comparable between videos
    plausible: bool | None  # false if the event can be ruled out; None from a model that cannot tell
    relevance: Relevance | None = None
    warnings: Sequence[str] = ()
    # Still footage offers a false match no new chances. None counts the whole duration.
    changing_seconds: float | None = None
    footage: Footage | None = None
    durations: Mapping[str, float] = field(default_factory=dict)  # by id, where several videos are searched
    calibrated: bool = False  # `presence` is a probability
    judge: Judge | None = None  # the served model that looked again

    def duration_of(self, candidate: Candidate) -> float:
        return self.durations.get(candidate.video, self.duration)


class Grounder(Protocol):
    """A model that reads one whole video."""

    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        """Answer each query with at most `top` candidates. An unusable video raises `VideoError`."""


class Reranker(Protocol):
    """Looks again at the few best candidates. It may move them, or add to their evidence."""

    @property
    def depth(self) -> int:
        """How many it wants."""

    def rerank(
        self, inquiries: "Sequence[Inquiry]", retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]: ...


class Stages(NamedTuple):
    """What a kind of model is made of."""

    grounder: "Grounder | SpanModel"
    reranker: Reranker | None = None  # the same model, where it should answer from a shortlist
    retriever: str | None = None  # the name of the model that makes that shortlist
    careful: Sequence[Reranker] = ()  # each looks again at the queries that ask for it
