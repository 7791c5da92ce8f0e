"""The `momentfinder` program: its commands, and how it ends."""

import sys
from importlib import import_module

import typer

from momentfinder.errors import MomentFinderError, cause_of
from momentfinder.progress import note

# Each is a function in the module of the same name.
COMMANDS = ()

app = typer.Typer(
    help="Give it a video and a sentence: it says when that happens, how sure it is, or that it does not.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"momentfinder.cli.{name}"), name))


@app.callback()
def _options() -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="momentfinder")
    except MomentFinderError as error:
        note(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"error: {error.filename or 'the system'}: {cause_of(error)}.")
        sys.exit(2)
