"""Shows the served model a few frames of each of the best moments, and asks whether they show the query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from momentfinder.base.cache import key_of
from momentfinder.base.candidate import Candidate
from momentfinder.base.vlm import Vlm
from momentfinder.calibration.second_look import Judge
from momentfinder.rerank.served.asking import CROP_SIDE, FRAME_SIDE, Answers, Asker, Question
from momentfinder.rerank.views import best_time, described, views_at, with_answers
from momentfinder.search.config import CarefulSettings
from momentfinder.search.grounding import Grounding
from momentfinder.search.inquiry import Inquiry

QUESTION = (
    "These are frames from one moment of a video, in order. A close-up after a frame enlarges part of it.\n"
    'Does this moment show "{}"? Answer yes or no.'
)
FRAMES_A_MOMENT = 3
MOST_CHECKED = 100  # of a query's occurrences
METHOD = key_of(QUESTION, FRAMES_A_MOMENT, FRAME_SIDE, CROP_SIDE)[:8]


class ServedReranker:
    """It adds the log-odds of "yes" to their evidence, as `vlm`. A server's failure becomes a warning."""

    def __init__(self, settings: CarefulSettings) -> None:
        self._settings = settings
        self._askers: dict[Vlm, Asker] = {}

    @property
    def depth(self) -> int:
        return self._settings.vlm_moments

    def rerank(
        self, inquiries: Sequence[Inquiry], retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]:
        groundings = list(retrieved)
        for vlm in filter(None, dict.fromkeys(each.query.conditions.vlm for each in inquiries)):
            asked = {
                number: self._questions(inquiry, groundings[number])
                for number, inquiry in enumerate(inquiries)
                if inquiry.query.conditions.vlm == vlm
            }
            asker = self._askers.setdefault(vlm, Asker(vlm, self._settings))
            answers = asker.answers([list(filter(None, each.values())) for each in asked.values()])
            for number, questions in asked.items():
                groundings[number] = self._answered(inquiries[number], groundings[number], questions, answers)
        return groundings

    def _questions(self, inquiry: Inquiry, grounding: Grounding) -> dict[int, Question | None]:
        """By rank. A moment whose video is not at hand has none."""
        ranks = self._wanted(inquiry, grounding)[: max(MOST_CHECKED, self.depth)]
        return {rank: _question(inquiry, grounding.candidates[rank]) for rank in ranks}

    def _wanted(self, inquiry: Inquiry, grounding: Grounding) -> list[int]:
        """The best few, and all that would be counted."""
        ranked = enumerate(grounding.candidates)
        return [
            rank for rank, each in ranked if rank < self.depth or (inquiry.query.every and each.is_repeat)
        ]

    def _answered(
        self, inquiry: Inquiry, grounding: Grounding, questions: dict[int, Question | None], answers: Answers
    ) -> Grounding:
        by_rank = {rank: answers.log_odds.get(each) if each else None for rank, each in questions.items()}
        warnings = [answers.failures[each] for each in questions.values() if each in answers.failures][:1]
        if len(self._wanted(inquiry, grounding)) > len(questions):
            warnings.append(f"--vlm checks only the best {len(questions)} occurrences.")
        judge = Judge(model=answers.model, moments=self.depth, method=METHOD)
        return replace(with_answers(grounding, "vlm", by_rank, warnings), judge=judge)


def _question(inquiry: Inquiry, candidate: Candidate) -> Question | None:
    """Its frames are spread over the moment, so that an action shows, and one is its best second."""
    times = np.linspace(*candidate.span, 2 * FRAMES_A_MOMENT + 1)[1::2]
    best = best_time(inquiry, candidate)
    times[np.abs(times - best).argmin()] = best
    rows = tuple(tuple(views_at(inquiry, candidate.video, time)) for time in times.round(2).tolist())
    return Question(QUESTION.format(described(inquiry)), rows) if all(rows) else None
