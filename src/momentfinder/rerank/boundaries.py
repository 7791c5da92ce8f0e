"""A trained model places the boundaries of the candidates that a library's search found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock

from momentfinder.base.candidate import Candidate
from momentfinder.base.errors import VideoError
from momentfinder.base.moments import Query
from momentfinder.search.grounding import Grounder, Grounding
from momentfinder.search.inquiry import Inquiry

OFFERS = 10  # spans asked of the model, for each video
BUSY = Lock()  # the page's searches share one model


@dataclass(frozen=True)
class Boundaries:
    model: Grounder
    depth: int = field(default=0, init=False)

    def rerank(
        self, inquiries: Sequence[Inquiry], retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]:
        with BUSY:
            return list(map(self._placed, inquiries, retrieved))

    def _placed(self, inquiry: Inquiry, grounding: Grounding) -> Grounding:
        """A moment that crosses files keeps its boundaries, since the model reads one file at a time."""
        sources = [inquiry.corpus.source(each.video, each.span) for each in grounding.candidates]
        offers: dict[tuple[Path, float] | None, Sequence[Candidate]] = {}
        warnings = list(grounding.warnings)
        for file, offset in dict.fromkeys(filter(None, sources)):
            try:
                [offered] = self.model.ground(file, [Query(inquiry.sought)], OFFERS)
            except VideoError as error:
                warnings.append(str(error))
            else:
                offers[file, offset] = [each.shifted(offset) for each in offered.candidates]
                warnings += offered.warnings
        placed = [
            _moved(each, offers.get(source, ()))
            for each, source in zip(grounding.candidates, sources, strict=True)
        ]
        return replace(grounding, candidates=placed, warnings=warnings)


def _moved(own: Candidate, offers: Sequence[Candidate]) -> Candidate:
    """Onto the first offer that is the same event: at least half of the shorter lies in the longer."""
    for offer in offers:
        shared = min(offer.end, own.end) - max(offer.start, own.start)
        if shared >= min(offer.end - offer.start, own.end - own.start) / 2:
            return replace(
                offer,
                score=own.score,
                video=own.video,
                box=own.box,
                evidence=own.evidence,
                is_repeat=own.is_repeat,
            )
    return replace(own, spreads=None)  # the model's calibration says nothing of another's spreads
