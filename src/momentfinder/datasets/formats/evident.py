"""The EVIDENT authors' files: a JSON list of two-turn conversations with key concepts."""

import re
from typing import Any

from momentfinder.datasets import fields
from momentfinder.datasets.example import Example
from momentfinder.datasets.source import Record, Source, parse_json
from momentfinder.datasets.videos import video_id

_QUERY = re.compile(r"Query:(.*?)(?:\nGiven the video and the query|\Z)", re.DOTALL)
_LASTS = re.compile(r"The video lasts ([\d.]+) seconds")
_DIDEMO_NAME = re.compile(r"\d+@N\d+_\d+_")  # Flickr's; a record does not say which set it is from


def recognises(source: Source) -> bool:
    return source.has("conversations")


def read(source: Source) -> list[Example]:
    return source.parse(source.records, _example)


def _example(row: int, record: Record) -> Example:
    turns = {
        str(turn["from"]): turn["value"]
        for turn in map(fields.mapping, fields.listed(record["conversations"]))
    }
    if not (query := _QUERY.search(str(turns["human"]))):
        raise ValueError("the human turn has no 'Query:' line")
    meta, answer = fields.mapping(record.get("meta") or {}), turns.get("gpt")
    told = _LASTS.search(str(turns["human"]))
    duration = meta.get("duration", told and told[1])
    vid = video_id(str(fields.identifier(meta.get("vid") or record["video"])))
    return Example(
        qid=fields.identifier(record.get("id", row)),
        query=fields.sentence(query[1]),
        vid=vid,
        duration=None if duration is None else fields.positive(duration, "duration"),
        windows=fields.spans(parse_json(str(answer))) if answer not in (None, "") else None,
        concepts=_concepts(record.get("key_concepts")),
        has_id=False,
        opening=bool(_DIDEMO_NAME.match(vid)),
    )


def _concepts(entries: Any) -> tuple[str | None, str | None] | None:
    if entries is None:
        return None
    pairs = (fields.sentence(entry).partition(":") for entry in fields.listed(entries))
    named = {role.strip().lower(): word.strip() for role, _, word in pairs}
    return named.get("subject") or None, named.get("object") or None
