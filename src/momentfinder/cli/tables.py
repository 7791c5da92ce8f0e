"""Answers as text for a person."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from momentfinder.base.moments import Answer, Judgement, Moment, Span, clock, modest
from momentfinder.base.progress import printable

if TYPE_CHECKING:
    from momentfinder.library.results import Hit, Results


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
    return f"Cut {clip}" + ", which is a mere guess" * (not moment.occurrence)


def _text(answer: Judgement, moments: Sequence[Moment], rows: Sequence[Sequence[str]]) -> str:
    subject = f'"{answer.query}"' if answer.query else "The example"
    words = answer.headline(moments)
    guesses = " The closest guesses:" * (answer.count is None and not answer.found and bool(moments))
    lines = [
        printable(f"{subject}: {words}.{guesses}"),
        *(with_words(aligned(rows), moments) if moments else []),
    ]
    if answer.count == 0 and answer.verdict == "unsure" and (lower := int(100 * answer.presence) / 100):
        lines.append(f"  Nothing is counted. To list what it may be, add --at-least {lower:g}.")
    if marks := answer.taught:
        lines.append(f"  Taught by {marks} mark{'s' * (marks > 1)}; --untaught answers without.")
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
    return [header, *rows]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [printable("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def with_words(table: Sequence[str], moments: Sequence[Moment]) -> list[str]:
    """What is said goes under its moment's row."""
    said = ["", *(f'\n       said: "{printable(m.said)}"' if m.said else "" for m in moments)]
    return [row + words for row, words in zip(table, said, strict=True)]


def _between(bounds: Span | None) -> str:
    return f"{clock(bounds[0])} - {clock(bounds[1])}" if bounds else "-"
