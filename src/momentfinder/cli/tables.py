"""Answers as text for a person."""

from collections.abc import Sequence

from momentfinder.moments import Answer, Moment, Span, clock, modest
from momentfinder.progress import printable


def answer_text(answer: Answer) -> str:
    rows = moment_rows(answer.moments, answer.level)
    lines = [verdict(answer.query, answer.found, answer.presence, answer.level, bool(rows[1:]))]
    return "\n".join(
        lines + (with_words(aligned(rows), answer.moments) if rows[1:] else []) + taught_lines(answer.taught)
    )


def taught_lines(marks: int) -> list[str]:
    return [f"  Taught by {marks} mark{'s' * (marks > 1)}; --untaught answers without."] if marks else []


def verdict(query: str, found: bool, presence: float, level: float | None, has_guesses: bool) -> str:
    sureness = f"presence {presence:.2f}" if level is None else f"{modest(presence):.0%} likely to occur"
    guesses = " The closest guesses:" if has_guesses and not found else ""
    doubt = ", but it may be a chance match" if level and presence < 0.5 else ""
    outcome = (
        f"found{doubt}"
        if found
        else "not found" + (" by a strict threshold" if level and presence > 0.5 else "")
    )
    subject = f'"{query}"' if query else "The example"
    return printable(f"{subject}: {outcome} ({sureness}).{guesses}")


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
