"""The `momentfinder` program: its commands, and how it ends."""

import gc
import io
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from momentfinder.base.errors import MomentFinderError, cause_of
from momentfinder.cli.process import interruptible, outlive_readers

if TYPE_CHECKING:  # all that takes time to import waits until Ctrl-C is in hand
    import typer

HELP = "Search videos with a sentence. Run `momentfinder demo` to try it."
# Each is a function in the module of the same name, and --help lists it under that heading.
COMMANDS = {
    **dict.fromkeys(["demo", "check"], "Get started"),
    **dict.fromkeys(["find", "search", "serve", "alert", "teach"], "Search"),
    **dict.fromkeys(["index", "list", "backup"], "Manage the library"),
    **dict.fromkeys(["predict", "score", "calibrate", "train", "diagnose"], "Evaluate and train models"),
}


def build_app(commands: Iterable[str] = COMMANDS) -> "typer.Typer":
    import typer

    from momentfinder.cli.help import Command, Group

    app = typer.Typer(
        cls=Group,
        help=HELP,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )

    @app.callback()  # also keeps a lone command a subcommand
    def program(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, metavar="", help="Print the version.")
        ] = False,
    ) -> None:
        pass

    for name in commands:
        command = getattr(import_module(f"momentfinder.cli.{name}"), name)
        app.command(cls=Command, rich_help_panel=COMMANDS[name])(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"momentfinder {version('momentfinder')}")
        sys.exit(0)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # as a program, with the process to itself
        with interruptible():
            outlive_readers()
            _run(sys.argv[1:])
    else:
        _run(arguments)


def _run(arguments: list[str]) -> None:
    from momentfinder.base.progress import log
    from momentfinder.cli.console import show_log

    # For a quick start: build only the command asked for, and collect garbage less often while data loads.
    asked = [name for name in arguments[:1] if name in COMMANDS]
    gc.set_threshold(100_000)
    show_log()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a query may hold what the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(asked or COMMANDS)(arguments, prog_name="momentfinder")
    except MomentFinderError as error:
        log.error(f"{error}")
        sys.exit(2)
    except OSError as error:
        log.error(f"{error.filename or _culprit()}: {cause_of(error)}.")
        sys.exit(2)
    except Exception as error:  # Python would exit with 1, which here means "not found"
        if os.environ.get("MOMENTFINDER_DEBUG"):
            raise
        log.error(f"unexpected {type(error).__name__}: {cause_of(error)}")
        log.info("Set MOMENTFINDER_DEBUG=1 to see the traceback.")
        sys.exit(2)


def _culprit() -> str:
    """Of an `OSError` that names no file."""
    try:
        os.getcwd()
    except FileNotFoundError:  # it was deleted, or its drive was unplugged
        return "the current folder"
    return "the system"
