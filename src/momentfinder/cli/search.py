"""`momentfinder search`."""

import json
from typing import Annotated

from typer import Argument, Exit, Option

from momentfinder.base.conditions import ConditionKeywords
from momentfinder.base.errors import VideoError
from momentfinder.base.progress import note, warn
from momentfinder.cli import options
from momentfinder.cli.conditions import takes_conditions


@takes_conditions
def search(
    query: Annotated[str, Argument(help="A sentence, in quotes.")] = "",
    top: Annotated[int, Option(min=1, help="The most moments to list.")] = 10,
    every: options.Every = False,
    careful: options.Careful = False,
    at_least: options.AtLeast = 0.7,
    *,
    conditions: ConditionKeywords,
    like: options.Like = None,
    untaught: options.Untaught = False,
    within: options.Within = None,
    since: options.Since = None,
    until: options.Until = None,
    as_json: options.AsJson = False,
    clips: options.ClipFolder = None,
    export: options.Export = None,
    handles: options.Handles = 0.0,
    model: options.Refiner = "default",
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Find a moment in any indexed video. Exits 0 if it is found, 1 if not, 2 on an error."""
    from momentfinder.base.files import require_folder
    from momentfinder.base.moments import Query
    from momentfinder.cli.tables import cut_note, results_text

    if not like:
        Query(query, at_least=at_least)
    if clips:
        require_folder(clips)
    library, refiner = options.library_and_refiner(model, device, assignments)
    options.check_export(export, library.inputs(like=like), handles, overwrite)
    results = library.search(
        query,
        top=top,
        model=refiner,
        like=like or None,
        untaught=untaught,
        within=within or (),
        since=since,
        until=until,
        every=every,
        careful=careful,
        at_least=at_least,
        **conditions,
    )
    for warning in results.warnings:
        warn(warning)
    if as_json:
        print("".join(f"{json.dumps(row)}\n" for row in results.to_dicts()), end="", flush=True)
    else:
        print(results_text(results), flush=True)
    if export:
        results.export(export, handles=handles, overwrite=overwrite)
    if clips:
        from momentfinder.video.clips import save_clip
        from momentfinder.video.reader import Video

        for rank, hit in enumerate(results.hits, 1):
            try:
                if hit.available:
                    video = Video(hit.video, hit.duration)
                    clip = save_clip(video, hit.moment.span, clips, query, rank, overwrite, results.inputs)
                    note(cut_note(clip, hit.moment))
            except VideoError as error:
                warn(str(error))
    raise Exit(0 if results.found else 1)
