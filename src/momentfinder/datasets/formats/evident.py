"""The EVIDENT authors' files: a JSON list of two-turn conversations with key concepts."""

import re
from typing import Any

from momentfinder.datasets import fields
from momentfinder.datasets.example import Example
from momentfinder.datasets.source import Record, Source, parse_json
from momentfinder.datasets.videos import video_id

_QUERY = re.compile(r"Query:(.*?)(?:\nGiven the video and the query|\Z)", re.DOTALL)


def recognises(source: Source) -> bool:
    return source.has("conversations", "meta")


def read(source: Source) -> list[Example]:
    return source.parse(source.records, _example)


def _example(row: int, record: Record) -> Example:
    turns = {
        str(turn["from"]): turn["value"]
        for turn in map(fields.mapping, fields.listed(record["conversations"]))
    }
    if not (query := _QUERY.search(str(turns["human"]))):
        raise ValueError("the human turn has no 'Query:' line")
    meta, answer = fields.mapping(record["meta"]), turns.get("gpt")
    return Example(
        qid=fields.identifier(record.get("id", row)),
        query=fields.sentence(query[1]),
        vid=video_id(str(fields.identifier(meta.get("vid") or record["video"]))),
        duration=fields.positive(meta["duration"], "duration"),
        windows=fields.spans(parse_json(str(answer))) if answer not in (None, "") else None,
        concepts=_concepts(record.get("key_concepts")),
    )


def _concepts(entries: Any) -> tuple[str | None, str | None] | None:
    if entries is None:
        return None
    pairs = (fields.sentence(entry).partition(":") for entry in fields.listed(entries))
    named = {role.strip().lower(): word.strip() for role, _, word in pairs}
    return named.get("subject") or None, named.get("object") or None
