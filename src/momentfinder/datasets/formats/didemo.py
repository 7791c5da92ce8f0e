"""DiDeMo: a JSON list in which several annotators each mark a run of five-second chunks."""

from statistics import fmean

from momentfinder.datasets import fields
from momentfinder.datasets.example import CHUNK_SECONDS, Example
from momentfinder.datasets.source import Record, Source
from momentfinder.datasets.videos import video_id


def recognises(source: Source) -> bool:
    return source.has("description", "video", "num_segments")


def read(source: Source) -> list[Example]:
    return source.parse(source.records, _example)


def _example(row: int, record: Record) -> Example:
    """The window is the annotators' mean span, as EVIDENT scores it; `chunks` keeps each one's own."""
    chunks = tuple((fields.index(first), fields.index(last)) for first, last in fields.spans(record["times"]))
    if not chunks or any(first > last for first, last in chunks):
        raise ValueError("times must hold each annotator's [first chunk, last chunk]")
    firsts, lasts = zip(*chunks, strict=True)
    return Example(
        qid=fields.identifier(record.get("annotation_id", row)),
        query=fields.sentence(record["description"]),
        vid=video_id(str(fields.identifier(record["video"]))),
        duration=CHUNK_SECONDS * fields.positive(record["num_segments"], "num_segments"),
        windows=((CHUNK_SECONDS * fmean(firsts), CHUNK_SECONDS * (fmean(lasts) + 1)),),
        chunks=chunks,
        has_id="annotation_id" in record,
        opening=True,
    )
