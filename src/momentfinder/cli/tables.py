"""Answers as text for a person."""

import math
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from momentfinder.base.counts import Count
from momentfinder.base.moments import Answer, Judgement, Moment, Span, clock, modest
from momentfinder.base.progress import printable
from momentfinder.base.wall_clock import readable

if TYPE_CHECKING:
    from momentfinder.library.results import Hit, Results

LONGEST_BAR = 40


def answer_text(answer: Answer) -> str:
    return _text(answer, answer.moments, moment_rows(answer.moments, answer.level))


def results_text(results: "Results") -> str:
    moments, names = [hit.moment for hit in results.hits], [_files(hit) for hit in results.hits]
    rows = zip(moment_rows(moments, results.level), ["video", *names], strict=True)
    return _text(results, moments, [[*row, name] for row, name in rows])


def _files(hit: "Hit") -> str:
    more = len(hit.parts[1:])
    return f"{hit.video}" + f" and the next {f'{more} files' if more > 1 else 'file'}" * bool(more)


def cut_note(clip: Path, moment: Moment) -> str:
    return f"Wrote {clip}" + ", which is only a guess" * (not moment.occurrence)


def _text(answer: Judgement, moments: Sequence[Moment], rows: Sequence[Sequence[str]]) -> str:
    quoted = answer.query if '"' in answer.query else f'"{answer.query}"'
    subject = quoted if answer.query else "The example"
    words = answer.headline(moments)
    guesses = " The closest guesses:" * (answer.count is None and not answer.found and bool(moments))
    lines = [
        printable(f"{subject}: {words}.{guesses}"),
        *(with_words(aligned(rows), moments) if moments and answer.counts is None else []),
        *(aligned(count_rows(answer.counts)) if answer.counts else []),
    ]
    if answer.reading:
        was_read = answer.read_as and answer.read_as.what != answer.query
        lines.append(printable(f"  {answer.reading}" + " To turn this off, add --literal." * bool(was_read)))
    if answer.count == 0 and answer.verdict == "unsure" and (lower := int(100 * answer.presence) / 100):
        lines.append(f"  Nothing was counted. To list possible matches, add --at-least {lower:g}.")
    if marks := answer.taught:
        lines.append(f"  Corrected by {marks} mark{'s' * (marks > 1)}. To ignore marks, add --untaught.")
    return "\n".join(lines)


def moment_rows(moments: Sequence[Moment], level: float | None) -> list[list[str]]:
    """A header, then a row for each moment."""
    header = ["#", "start", "end", "score"]
    if level is not None:
        header += [f"start within ({100 * level:g}%)", "end within"]
    rows = [
        [str(rank), clock(m.start), clock(m.end), "marked" if m.marked else f"{modest(m.score):.2f}"]
        + [_between(bounds) for bounds in (m.start_range, m.end_range) if level is not None]
        for rank, m in enumerate(moments, 1)
    ]
    if any(m.at for m in moments):
        header.insert(1, "at")
        for row, m in zip(rows, moments, strict=True):
            row.insert(1, readable(m.at) if m.at else "-")
    return [header, *rows]


def count_rows(counts: Sequence[Count]) -> list[list[str]]:
    """A header, then a row for each hour or day."""
    unit, most = (
        "hour" if isinstance(counts[0].at, datetime) else "day",
        max(row.count or 0 for row in counts),
    )

    def named(time: datetime | date) -> str:
        return time.isoformat(" ", "minutes") if isinstance(time, datetime) else str(time)

    def cells(row: Count) -> list[str]:
        if row.count is None:
            return ["-", "no footage", f"until {named(row.until)}" * row.is_long_gap]
        return [
            f"{row.count:,}",
            clock(row.footage, 0),
            "#" * math.ceil(row.count * LONGEST_BAR / max(most, LONGEST_BAR)),
        ]

    return [[unit, "count", "footage", ""], *([named(row.at), *cells(row)] for row in counts)]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [printable("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def with_words(table: Sequence[str], moments: Sequence[Moment]) -> list[str]:
    """What is said or shown goes under its moment's row."""

    def words(moment: Moment) -> str:
        texts = {"said": moment.said, "shown": moment.shown}
        return "".join(f'\n       {how}: "{printable(text)}"' for how, text in texts.items() if text)

    return [row + under for row, under in zip(table, ["", *map(words, moments)], strict=True)]


def _between(bounds: Span | None) -> str:
    return f"{clock(bounds[0])} - {clock(bounds[1])}" if bounds else "-"
