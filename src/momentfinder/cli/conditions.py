"""The flags for a query's conditions, which every command that searches takes."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Annotated, Any

from typer import Option

from momentfinder.cli import options


def _flags(
    *,
    without: Annotated[
        str | None, Option("--without", metavar="TEXT", help="Only where this is not in the picture.")
    ] = None,
    after: Annotated[
        str | None, Option("--after", metavar="TEXT", help="Only after this has happened in the video.")
    ] = None,
    before: Annotated[
        str | None, Option("--before", metavar="TEXT", help="Only before this happens in the video.")
    ] = None,
    literal: Annotated[
        bool, Option("--literal", help="Take the sentence as it stands: read no order, absence or phase.")
    ] = False,
    since: options.Since = None,
    until: options.Until = None,
    hours: Annotated[
        str | None, Option("--hours", metavar="FROM-TO", help="Only at these times of day: 22:00-06:00.")
    ] = None,
    zone: Annotated[
        list[str] | None,
        Option(
            "--zone",
            metavar="X0,Y0,X1,Y1",
            help="Only in this part of the picture, in fractions; repeatable.",
        ),
    ] = None,
    vlm: options.VlmUrl = None,
    vlm_model: options.VlmModel = None,
) -> None:
    """One parameter for each of the `ConditionKeywords`."""


def takes_conditions(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the flags in the place of the command's `conditions`, which gets their values."""
    flags, own = signature(_flags).parameters, signature(command)

    @wraps(command)
    def run(**given: Any) -> None:
        conditions = {name: given.pop(name) for name in flags}
        command(**given, conditions=conditions)

    parameters = [
        parameter
        for each in own.parameters.values()
        for parameter in (flags.values() if each.name == "conditions" else [each])
    ]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
