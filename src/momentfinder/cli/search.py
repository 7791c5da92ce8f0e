"""`momentfinder search`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit

from momentfinder.base.conditions import ConditionKeywords
from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.progress import note, warn
from momentfinder.cli import options
from momentfinder.cli.conditions import takes_conditions

if TYPE_CHECKING:
    from momentfinder.library.results import Results


@takes_conditions
def search(
    queries: options.Queries = None,
    top: options.Top = 10,
    every: options.Every = False,
    at_least: options.AtLeast = 0.7,
    *,
    conditions: ConditionKeywords,
    count_by: options.CountBy = None,
    like: options.Like = None,
    untaught: options.Untaught = False,
    within: options.Within = None,
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None,
        options.output_option(metavar="FILE", help="Plot the counts of --count-by (.png, .jpg, .svg, .pdf)."),
    ] = None,
    clips: options.ClipFolder = None,
    export: options.Export = None,
    handles: options.Handles = 0.0,
    careful: options.Careful = False,
    model: options.Refiner = "default",
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Find when something happens in any video of the library.

    Example: momentfinder search "a dog jumps into the lake" --since 2025-06

    Add videos to the library with `index` first.
    The exit code is 0 if any query is found, 1 if none is, and 2 on an error.
    """
    from momentfinder.base.files import require_folder
    from momentfinder.cli.tables import results_text
    from momentfinder.library.results import export_results

    options.check_queries(queries, like, at_least, "To search only there, use --in PATH.")
    if clips:
        require_folder(clips)
    if plot and not count_by:
        raise MomentFinderError("In `search`, --plot draws counts. Add --count-by hour or --count-by day.")
    conditions["count_by"] = count_by
    library, refiner = options.library_and_refiner(model, device, assignments)
    options.check_plot(plot, library.inputs(like=like), overwrite)
    options.check_export(export, library.inputs(like=like), handles, overwrite)
    found = library.search(
        queries or [""],
        top=top,
        model=refiner,
        like=like or None,
        untaught=untaught,
        within=within or (),
        every=every,
        careful=careful,
        at_least=at_least,
        **conditions,
    )
    for warning in dict.fromkeys(warning for results in found for warning in results.warnings):
        warn(warning)
    if as_json:
        rows = (row for results in found for row in results.to_dicts())
        print("".join(f"{json.dumps(row)}\n" for row in rows), end="", flush=True)
    else:
        print("\n\n".join(map(results_text, found)), flush=True)
    if plot:
        from momentfinder.plots.counts import plot_counts

        plot_counts(found, plot)
        note(f"Wrote {plot}")
    if export:
        export_results(found, export, handles, overwrite)
    if clips:
        for results in found:
            _cut_clips(results, clips, overwrite)
    raise Exit(0 if any(results.found for results in found) else 1)


def _cut_clips(results: "Results", folder: Path, overwrite: bool) -> None:
    from momentfinder.cli.tables import cut_note
    from momentfinder.video.clips import save_clip
    from momentfinder.video.reader import Video

    for rank, hit in enumerate(results.hits, 1):
        try:
            if hit.available:
                parts = [(Video(part.video, part.duration), part.span) for part in hit.stretches()]
                clip = save_clip(parts, folder, results.query, rank, overwrite, results.inputs)
                note(cut_note(clip, hit.moment))
        except VideoError as error:
            warn(str(error))
