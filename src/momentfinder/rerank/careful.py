"""`--careful`: a multimodal LLM looks again at the best moments, for the action that similarity ignores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from momentfinder.base.cache import content_key, key_of, remembered
from momentfinder.base.candidate import Candidate
from momentfinder.base.extras import require_extra
from momentfinder.base.hub import WITH_TOKENIZER, fetch_folder
from momentfinder.base.moments import Floats
from momentfinder.base.progress import progress
from momentfinder.features.tokens import tidy
from momentfinder.search.config import CarefulSettings
from momentfinder.search.grounding import Grounding
from momentfinder.search.inquiry import Inquiry
from momentfinder.teaching.learning import cells_in
from momentfinder.video.reader import Video

if TYPE_CHECKING:
    from momentfinder.papers.evident.yes_no import YesOrNo

QUESTION = 'Does this picture show "{}"? Answer yes or no.'
FRAMES_A_MOMENT = 2


class CarefulReranker:
    """It adds its `agreement` to their evidence. The backbone loads only when the cache cannot answer."""

    def __init__(self, settings: CarefulSettings, device: str) -> None:
        self._settings, self._device, self._busy = settings, device, Lock()

    @property
    def depth(self) -> int:
        return self._settings.moments

    def rerank(
        self, inquiries: Sequence[Inquiry], retrieved: Sequence[Grounding], top: int
    ) -> list[Grounding]:
        with self._busy:
            return list(map(self._looked_at, inquiries, retrieved))

    def _looked_at(self, inquiry: Inquiry, grounding: Grounding) -> Grounding:
        candidates, warnings = list(grounding.candidates), list(grounding.warnings)
        with progress("Looking again", len(candidates[: self.depth])) as advance:
            for rank, each in enumerate(candidates[: self.depth]):
                if (agreement := self._agreement(inquiry, each)) is not None:
                    candidates[rank] = each.with_evidence(agreement=agreement)
                advance(1)
        if not any("agreement" in each.evidence for each in candidates):
            warnings.append("No video is at hand to look at again.")
        return replace(grounding, candidates=candidates, warnings=warnings)

    def _agreement(self, inquiry: Inquiry, candidate: Candidate) -> float | None:
        """How far its best frames raise the log-odds of "yes"."""
        question = QUESTION.format(tidy(inquiry.query.text).rstrip("."))
        video = next(video for video in inquiry.videos if video.id == candidate.video)
        cells = cells_in(video, candidate.span)
        best = cells[np.argsort(-inquiry.curve(video)[cells], kind="stable")[:FRAMES_A_MOMENT]]
        answers = [
            self._log_odds(question, (source[0], time - source[1]))
            for time in video.features.centres[best].tolist()
            if (source := inquiry.corpus.source(video.id, (time, time)))
        ]
        return float(np.mean(answers)) - self._log_odds(question, None) if answers else None

    def _log_odds(self, question: str, frame: tuple[Path, float] | None) -> float:
        key = key_of(self._fingerprint, frame and (content_key(frame[0]), frame[1]))

        def see(file: Path, time: float) -> Floats:
            side = self._model.backbone.frame_size
            return self._model.see(Video(file).pictures_at([time], (side, side))[0])

        def ask() -> Floats:
            seen = frame and remembered("careful-frames", key, lambda: see(*frame))
            return np.array(self._model.log_odds(question, seen))

        return float(remembered("careful-answers", key_of(key, question), ask))

    @cached_property
    def _fingerprint(self) -> list[str]:
        require_extra("train", "--careful")  # before the download
        folder = fetch_folder(self._settings.backbone, needs=WITH_TOKENIZER)
        return [content_key(file) for file in sorted(folder.glob("*.safetensors"))]

    @cached_property
    def _model(self) -> "YesOrNo":
        from momentfinder.papers.evident.yes_no import YesOrNo

        return YesOrNo(self._settings.backbone, self._device)
