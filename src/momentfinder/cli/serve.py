"""`momentfinder serve`."""

from typing import Annotated

from typer import Option

from momentfinder.cli import options


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    model: options.Refiner = "default",
    vlm: Annotated[
        str | None, Option("--vlm", metavar="URL", help='An OpenAI-compatible server for "Look closely".')
    ] = None,
    vlm_model: options.VlmModel = None,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Search and watch your library in a browser. Open the address that it prints, which holds its token."""
    from momentfinder.base.conditions import ConditionKeywords, Conditions
    from momentfinder.web.server import run

    served = ConditionKeywords(vlm=vlm, vlm_model=vlm_model)
    Conditions.of(**served)  # a bad address fails here, not in the browser
    library, refiner = options.library_and_refiner(model, device, assignments)
    run(library, refiner, host, port, _announce, served)


def _announce(address: str) -> None:
    print(f"Open {address}  (Ctrl-C stops it)", flush=True)
