"""Progress and notes, on standard error so that results can be piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from momentfinder.moments import clock

if TYPE_CHECKING:
    from rich.progress import Progress

Advance = Callable[[float], None]
LOG_EVERY_SECONDS = 30.0

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "?" for c in text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"warning: {message}")


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Advance]:
    """A bar on a terminal, or an occasional line in a log. Bars may be nested."""
    if not sys.stderr.isatty():
        yield _log_lines(label, total)
        return
    with _shared_display() as display:
        task = display.add_task(printable(label), total=total)
        try:
            yield lambda amount: display.advance(task, amount)
        finally:
            display.remove_task(task)


@contextmanager
def _shared_display() -> Iterator["Progress"]:
    # Imported here because commands that show no bar would still wait for it at start-up.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    if (outer := _display.get()) is not None:
        yield outer
        return
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        token = _display.set(display)
        try:
            yield display
        finally:
            _display.reset(token)


def _log_lines(label: str, total: float | None) -> Advance:
    began = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if total and done and now - logged >= LOG_EVERY_SECONDS:
            logged, share = now, min(done / total, 1.0)
            note(f"{label}: {share:.0%}, {clock((now - began) * (1 - share) / share, 0)} left")

    return advance
