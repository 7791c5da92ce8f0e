"""What happens to the program from outside: Ctrl-C, and a reader that closes its pipe."""

import errno
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 130


@contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C the program tidies up and ends in silence, whatever error a library makes of it."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one waits for nothing
        logging.disable()
        raise KeyboardInterrupt

    def unraisable(report: Any) -> None:
        if isinstance(report.exc_value, KeyboardInterrupt):  # it came in a finaliser, and would be lost
            signal.raise_signal(signal.SIGINT)
        sys.__unraisablehook__(report)

    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # a shell's background job
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = unraisable
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own exit would print a traceback
        if interrupted:
            sys.exit(INTERRUPTED)


def outlive_readers() -> None:
    """`| head` ends the output and nothing else: clips are still cut, and the exit code keeps its meaning."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # closed, as by `2>&-`
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: SIM115
        elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))


def reader_has_gone() -> bool:
    pipe = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return isinstance(pipe, _Pipe) and pipe.failed


class _Pipe(io.FileIO):
    failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True  # a full disk is reported once, and not again as Python exits
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
                raise
            return len(data)
