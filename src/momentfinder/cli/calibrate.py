"""`momentfinder calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from momentfinder.base.progress import printable
from momentfinder.cli import options


def calibrate(
    out: Annotated[Path, Option(help="A new folder for the calibrated model.")],
    annotations: Annotated[
        list[Path] | None,
        Argument(
            help="Labelled queries that the model was not trained on. Without any, --model is refitted."
        ),
    ] = None,
    videos: options.Videos = None,
    features: options.Features = None,
    text_features: options.TextFeatures = None,
    clip_seconds: options.ClipSeconds = None,
    model: options.ModelName = "default",
    level: Annotated[
        float | None, Option(help="How often the ranges should hold both true times.", show_default="0.9")
    ] = None,
    miss_rate: Annotated[
        float | None, Option(help="The share of present events that `found` may miss.", show_default="0.1")
    ] = None,
    vlm: Annotated[
        str | None, Option("--vlm", metavar="URL", help="Fit the second look by this server's model too.")
    ] = None,
    vlm_model: options.VlmModel = None,
    no_clip: options.NoClip = False,
    exact: options.Exact = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Make a model's scores, ranges and `found` hold on your footage. The --out folder is then a --model."""
    from momentfinder import workflow
    from momentfinder.cli.tables import aligned

    outcome = workflow.calibrate(
        *annotations or (),
        out=out,
        model=model,
        videos=videos,
        features=features,
        text_features=text_features,
        clip_seconds=clip_seconds,
        level=level,
        miss_rate=miss_rate,
        vlm=vlm,
        vlm_model=vlm_model,
        clip=not no_clip,
        device=device,
        settings=options.overrides(assignments, exact),
    )
    print(
        printable(
            f"Calibrated on {outcome.fitted_on}. Use it with --model {out}{' --vlm URL' if vlm else ''}"
        )
    )
    rows = [["", "before", "after"]]
    for name in outcome.before:
        both = outcome.before[name], outcome.held_out.get(name)
        rows.append([name, *(f"{e:.1f}, n={e.n}" if e and e.n else "-" for e in both)])
    if outcome.held_out:
        print("With 95% intervals. Afterwards, each video is judged while it is held out:")
    else:
        print("There are too few videos or labels to check it on some held out.")
    print("\n".join(aligned(rows)))
