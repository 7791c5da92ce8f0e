"""QVHighlights' JSON lines, which any labels can be written in."""

from momentfinder.datasets import fields
from momentfinder.datasets.example import Example
from momentfinder.datasets.source import Record, Source


def recognises(source: Source) -> bool:
    return (source.has("query") or source.has("vid")) and not source.has("pred_relevant_windows")


def read(source: Source) -> list[Example]:
    return source.parse(source.records, _example)


def _example(row: int, record: Record) -> Example:
    duration, windows = record.get("duration"), record.get("relevant_windows")
    return Example(
        qid=fields.identifier(record.get("qid", row)),
        query=fields.sentence(record["query"]),
        vid=str(fields.identifier(record["vid"])),
        duration=None if duration is None else fields.positive(duration, "duration"),
        windows=None if windows is None else fields.spans(windows),
        ratings=_ratings(record) if record.get("saliency_scores") else None,
        has_id="qid" in record,
    )


def _ratings(record: Record) -> dict[int, tuple[float, ...]]:
    clips = [fields.index(clip) for clip in fields.listed(record["relevant_clip_ids"])]
    scores = fields.number_rows(record["saliency_scores"])
    if len(clips) != len(scores) or len(set(map(len, scores))) != 1 or not scores[0]:
        raise ValueError("saliency_scores must hold every annotator's rating for each of relevant_clip_ids")
    return dict(zip(clips, scores, strict=True))
