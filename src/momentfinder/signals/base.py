"""What a signal is, and what it may ask of the search that it is part of."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Query, Relevance
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.matcher import Matcher
from momentfinder.signals.corpus import Corpus, Probe
from momentfinder.signals.tracks import Track


class Inquiry(Protocol):
    """One query, put to some videos."""

    query: Query
    corpus: Corpus

    @property
    def matcher(self) -> Matcher: ...

    @property
    def sought(self) -> str:
        """What a picture should show: the query's text, less what is absent, earlier or later."""

    @property
    def probe(self) -> Probe:
        """What the query looks like: the sum of the signals' probes."""

    @property
    def videos(self) -> Sequence[IndexedVideo]:
        """Those that the signals' probes shortlisted."""

    def curve(self, video: IndexedVideo) -> Floats:
        """The relevance in which the span model looks for the event."""


class Signal:
    """One kind of evidence about one query. A subclass overrides only the ways in which it speaks."""

    name: ClassVar[str]
    tracks: ClassVar[Sequence[type[Track[Any]]]]
    # Whether calibrations are fitted to its relevance. Where another signal has a say, numbers only rank.
    is_calibrated: ClassVar[bool] = False
    # Whether a query means either this signal or the pictures, so that one's gain is the other's loss.
    rivals_pictures: ClassVar[bool] = False
    # Whether its relevance corrects that of the others, and so is no independent opinion.
    is_correction: ClassVar[bool] = False

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry

    def applies(self) -> bool:
        """If not, nothing else is asked of it."""
        return True

    @property
    def taught(self) -> int:
        """How many marks it rests on."""
        return 0

    @property
    def spare(self) -> int:
        """How many more candidates to ask of the model, since `review` takes some away."""
        return 0

    def probe(self) -> Probe | None:
        """What a library's vector index should shortlist videos by."""
        return None

    def relevance(self, video: IndexedVideo) -> Floats | None:
        """For each cell. On unrelated footage it has a mean of 0 and a deviation of 1."""
        return None

    def candidates(self) -> Sequence[Candidate]:
        """Spans that it delimits itself, each scored by the probability that it is right."""
        return ()

    def review(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        """The others' candidates, perhaps trimmed. It doubts one by giving it a `trust` below 1."""
        return candidates

    def shown(self, video_id: str) -> Relevance | None:
        """The curve to draw for that video, in place of the span model's."""
        return None
