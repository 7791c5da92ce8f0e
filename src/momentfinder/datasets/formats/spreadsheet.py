"""People's own labels: a CSV or TSV of video, query, start and end."""

import re
from collections import defaultdict
from dataclasses import replace

from momentfinder.datasets import fields
from momentfinder.datasets.example import Example
from momentfinder.datasets.source import Source
from momentfinder.datasets.table import find_table
from momentfinder.datasets.times import decimal_marks, parse_time
from momentfinder.datasets.videos import without_extension
from momentfinder.moments import Span
from momentfinder.progress import warn

Row = dict[str, str]


def recognises(source: Source) -> bool:
    return not source.records and find_table(source) is not None


def read(source: Source) -> list[Example]:
    """Rows that repeat a video and a query are that query's several windows."""
    table = find_table(source)
    assert table is not None
    rows = list(table.rows())
    times = [row[key] for _, row in rows for key in ("start", "end", "duration") if row.get(key)]
    _warn_of_clock_times(source, times)
    # Spreadsheets separate cells by semicolons exactly where the comma marks decimals.
    marks = decimal_marks(times, usual="," if table.delimiter == ";" else ".")
    names = _with_extensions({row["video"] for _, row in rows})
    queries: dict[tuple[str | None, str, str], Example] = {}

    def add(number: int, row: Row) -> None:
        example = _example(number, {**row, "video": names[row["video"]]}, marks)
        key = row.get("qid"), example.vid, example.query
        queries[key] = _merged(queries[key], example) if key in queries else example

    source.parse(rows, add)
    return list(queries.values())


def _example(number: int, row: Row, marks: set[str]) -> Example:
    for name in ("video", "query"):
        if not row[name]:
            raise ValueError(f"the {name} is blank. Fill it in on every row, or delete the row")
    qid = fields.identifier(row.get("qid") or number)
    duration = (
        fields.positive(parse_time(row["duration"], marks), "duration") if row.get("duration") else None
    )
    return Example(qid, row["query"], row["video"], duration, _windows(row, marks))


def _windows(row: Row, marks: set[str]) -> tuple[Span, ...] | None:
    if "start" not in row:
        return None
    if bool(row["start"]) != bool(row["end"]):
        raise ValueError("only one of start and end is given. Give both, or neither if the event is absent")
    if not row["start"]:
        return ()
    return (fields.span([parse_time(row["start"], marks), parse_time(row["end"], marks)]),)


def _merged(earlier: Example, later: Example) -> Example:
    if earlier.windows == later.windows:
        return earlier
    if not earlier.windows or not later.windows:
        raise ValueError("this query has times on one row and blanks, meaning absent, on another. Keep one")
    return replace(earlier, windows=tuple(dict.fromkeys(earlier.windows + later.windows)))


def _with_extensions(names: set[str]) -> dict[str, str]:
    """`trip` means `trip.mp4` where the sheet names no other `trip` file."""
    files = defaultdict(list)
    for name in names:
        if (bare := without_extension(name)) != name:
            files[bare].append(name)
    return {name: files[name][0] if len(files[name]) == 1 else name for name in names}


def _warn_of_clock_times(source: Source, times: list[str]) -> None:
    if times and all(re.fullmatch(r"\d+:\d\d:00", time) for time in times):
        warn(
            f"{source.path}: every time is a whole minute, such as {times[-1]}. A spreadsheet turns a typed "
            "1:23 into 1:23:00, which is over an hour; if that happened, type 0:01:23."
        )
