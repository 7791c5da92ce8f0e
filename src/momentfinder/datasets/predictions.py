"""Prediction files: QVHighlights' submission rows, with what a calibrated model adds to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Answer, Span, Verdict
from momentfinder.base.progress import warn
from momentfinder.datasets import fields
from momentfinder.datasets.annotations import Annotations
from momentfinder.datasets.example import CLIP_SECONDS, Example
from momentfinder.datasets.source import Record, Source
from momentfinder.datasets.videos import video_id


@dataclass(frozen=True)
class Prediction:
    qid: int | str
    query: str | None = None
    vid: str | None = None
    spans: tuple[Span, ...] = ()  # ranked
    scores: tuple[float, ...] | None = None  # one a span
    saliency: tuple[float, ...] | None = None  # one for each two-second clip
    found: bool | None = None
    presence: float | None = None
    ranges: tuple[tuple[float, ...], ...] | None = None  # a span's start low and high, end low and high
    level: float | None = None
    error: str | None = None  # why there is no answer
    count: int | None = None  # how many of the first spans are judged to be occurrences
    verdict: Verdict | None = None
    left_out: bool = False  # its video is missing, and it is not to be scored

    @classmethod
    def from_answer(cls, example: Example, answer: Answer) -> Self:
        moments = [moment.to_dict() for moment in answer.moments]
        ranged = bool(moments) and all(moment["start_range"] and moment["end_range"] for moment in moments)
        clips = max(int((example.duration or answer.duration) / CLIP_SECONDS), 1)
        centres = (np.arange(clips) + 0.5) * CLIP_SECONDS
        return cls(
            example.qid,
            example.query,
            example.vid,
            spans=tuple((moment["start"], moment["end"]) for moment in moments),
            scores=tuple(moment["score"] for moment in moments) or None,
            saliency=tuple(answer.relevance.at(centres).round(4).tolist()) if answer.relevance else None,
            found=answer.found,
            verdict=answer.verdict,
            presence=round(float(answer.presence), 4),
            ranges=tuple((*m["start_range"], *m["end_range"]) for m in moments) if ranged else None,
            level=answer.level,
            count=len(list(takewhile(lambda moment: moment.occurrence, answer.moments))),
        )

    @classmethod
    def failed(cls, example: Example, error: str, left_out: bool = False) -> Self:
        return cls(example.qid, example.query, example.vid, error=error, left_out=left_out)

    @classmethod
    def from_row(cls, row: Record) -> Self:
        def optional(key: str, parse: Any) -> Any:
            return None if row.get(key) is None else parse(row[key])

        error = optional("error", str)
        windows = () if error else fields.number_rows(row["pred_relevant_windows"])
        if {len(window) for window in windows} not in (set(), {2}, {3}):
            raise ValueError("each of pred_relevant_windows must be [start, end, score]")
        ranges = optional("pred_ranges", fields.number_rows)
        if ranges and [len(bounds) for bounds in ranges] != [4] * len(windows):
            raise ValueError(
                "pred_ranges must hold [start_low, start_high, end_low, end_high] for each window"
            )
        if row.get("found") not in (None, True, False):
            raise ValueError("found must be true or false")
        if (verdict := row.get("verdict")) not in (None, *get_args(Verdict)):
            raise ValueError("verdict must be found, unsure or absent")
        if verdict and row.get("found") not in (None, verdict == "found"):
            raise ValueError(f"found contradicts the verdict {verdict}")
        if (count := optional("count", fields.index)) and count > len(windows):
            raise ValueError("count must be at most the number of pred_relevant_windows")
        return cls(
            qid=fields.identifier(row["qid"]),
            query=optional("query", fields.sentence),
            vid=optional("vid", str),
            spans=tuple((window[0], window[1]) for window in windows),
            scores=tuple(window[2] for window in windows) if windows and len(windows[0]) == 3 else None,
            saliency=optional("pred_saliency_scores", fields.numbers) or None,
            found=verdict == "found" if verdict else optional("found", bool),
            verdict=verdict,
            presence=optional("presence", fields.number),
            ranges=ranges or None,
            level=optional("level", fields.number),
            error=error,
            count=count,
            left_out=bool(error) and row.get("left_out") is True,
        )

    def to_row(self) -> Record:
        """One line of a predictions file. A row without an answer keeps the keys that other scorers need."""
        extras = [(score,) for score in self.scores] if self.scores else [()] * len(self.spans)
        row = {
            "qid": self.qid,
            "query": self.query,
            "vid": self.vid,
            "pred_relevant_windows": [
                [*span, *extra] for span, extra in zip(self.spans, extras, strict=True)
            ],
            "pred_saliency_scores": list(self.saliency or ()),
            "found": self.found,
            "verdict": self.verdict,
            "presence": self.presence,
            "pred_ranges": [list(bounds) for bounds in self.ranges] if self.ranges else None,
            "level": self.level,
            "count": self.count,
        }
        return {**row, "error": self.error, "left_out": self.left_out} if self.error else row


def read_predictions(path: Path | str) -> list[Prediction]:
    source = Source(Path(path))
    if not (source.has("pred_relevant_windows") or source.has("error")):
        raise MomentFinderError(
            f"{path} holds no predictions: expected JSON lines with qid and pred_relevant_windows, as "
            "`predict` writes. Check the files' order."
        )
    return source.parse(source.records, lambda _, row: Prediction.from_row(row))


def match_predictions(
    predictions: Sequence[Prediction], annotations: Annotations, origin: Path | str
) -> list[Prediction]:
    """One prediction for each example, in order. A missing one becomes a failure; failures are reported."""
    by_qid = {str(prediction.qid): prediction for prediction in predictions}
    if len(by_qid) < len(predictions):
        [(qid, count)] = Counter(str(prediction.qid) for prediction in predictions).most_common(1)
        raise MomentFinderError(f"{origin} has {count} predictions for qid {qid}. Keep one.")
    _refuse_foreign(predictions, annotations, origin)
    matched = [by_qid.get(str(e.qid)) or Prediction.failed(e, "no prediction") for e in annotations]
    if failed := [prediction for prediction in matched if prediction.error and not prediction.left_out]:
        warn(
            f"{origin}: {len(failed):,} of {len(matched):,} queries have no answer and count as misses. "
            f"The first is qid {failed[0].qid}: {failed[0].error}"
        )
    return matched


def _refuse_foreign(predictions: Sequence[Prediction], annotations: Annotations, origin: Path | str) -> None:
    """Row numbers serve as ids in many files, so videos and wording must agree too."""

    def foreign(cause: str) -> MomentFinderError:
        return MomentFinderError(
            f"{origin} was not made for {annotations.path}: {cause}. Score it against the file it was "
            "predicted from, or predict again."
        )

    examples = {str(example.qid): example for example in (*annotations, *annotations.dropped)}
    reworded = []
    for prediction in predictions:
        if (example := examples.get(str(prediction.qid))) is None:
            raise foreign(f"that file has no qid {prediction.qid}")
        if prediction.vid not in (None, example.vid) and video_id(str(prediction.vid)) != video_id(
            example.vid
        ):
            raise foreign(
                f"qid {example.qid} is about {prediction.vid} in one and {example.vid} in the other"
            )
        if prediction.query and _letters(prediction.query) != _letters(example.query):
            reworded.append(
                f"qid {example.qid} is {prediction.query!r} in one and {example.query!r} in the other"
            )
    # Published predictions correct the odd sentence; another file on the same videos changes most of them.
    if len(reworded) > len(predictions) / 10:
        raise foreign(reworded[0])
    if reworded:
        warn(f"{origin} rewords {len(reworded):,} of the queries in {annotations.path}: {reworded[0]}.")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
