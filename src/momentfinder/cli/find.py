"""`momentfinder find`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from momentfinder.base.conditions import ConditionKeywords, Conditions
from momentfinder.base.progress import note, warn
from momentfinder.cli import options
from momentfinder.cli.conditions import takes_conditions

ONE_VIDEO = "`find` takes one video and then the sentences. To search several, use `index` and `search`."


@takes_conditions
def find(
    video: Annotated[Path, Argument(metavar="VIDEO", help="A local video file.", readable=False)],
    queries: options.Queries = None,
    top: options.Top = 5,
    every: options.Every = False,
    at_least: options.AtLeast = 0.7,
    *,
    conditions: ConditionKeywords,
    count_by: options.CountBy = None,
    like: options.Like = None,
    untaught: options.Untaught = False,
    careful: options.Careful = False,
    speech: options.Speech = False,
    whisper: options.WhisperName = None,
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None,
        options.output_option(
            metavar="FILE", help="Plot how well each second matches (.png, .jpg, .svg, .pdf)."
        ),
    ] = None,
    clips: options.ClipFolder = None,
    export: options.Export = None,
    handles: options.Handles = 0.0,
    overwrite: options.Overwrite = False,
    model: options.ModelName = "default",
    exact: options.Exact = False,
    device: options.Device = "auto",
    assignments: options.Assignments = None,
) -> None:
    """Find when something happens in one video.

    Example: momentfinder find trip.mp4 "a dog jumps into the lake"

    The exit code is 0 if any query is found, 1 if none is, and 2 on an error.
    """
    from momentfinder.base.files import require_folder
    from momentfinder.cli.tables import answer_text, cut_note
    from momentfinder.library.library import Library
    from momentfinder.models.loading import load
    from momentfinder.speech.whisper import Whisper
    from momentfinder.video.reader import Video

    conditions["count_by"] = count_by
    stated = Conditions.of(**conditions)
    options.check_queries(queries, like, at_least, ONE_VIDEO)
    Video(video)  # refuses a bad file before a model loads
    inputs = Library().inputs(video, like)
    options.check_plot(plot, inputs, overwrite)
    if clips:
        require_folder(clips)
    options.check_export(export, inputs, handles, overwrite)
    listener = Whisper.asked(whisper or speech)

    loaded = load(model, device, options.overrides(assignments, exact))
    asked = loaded.queries(queries or [""], like or None, every, careful, at_least, stated)
    answers = Library(device=device).answers(loaded, video, asked, top, untaught, listener)
    for warning in dict.fromkeys(warning for answer in answers for warning in answer.warnings):
        warn(warning)
    if as_json:
        print("\n".join(json.dumps(answer.to_dict()) for answer in answers), flush=True)
    else:
        print("\n\n".join(map(answer_text, answers)), flush=True)

    opened = Video(video, answers[0].duration)
    if plot:
        from momentfinder.plots.counts import plot_counts
        from momentfinder.plots.timeline import plot_answers

        plot_counts(answers, plot) if count_by else plot_answers(opened, answers, plot)
        note(f"Wrote {plot}")
    if export:
        from momentfinder.export.formats import export_answers

        export_answers(answers, video, export, handles, overwrite)
    if clips:
        from momentfinder.video.clips import save_clip

        for answer in answers:
            for rank, moment in enumerate(answer.moments, 1):
                clip = save_clip([(opened, moment.span)], clips, answer.query, rank, overwrite, inputs)
                note(cut_note(clip, moment))
    raise Exit(0 if any(answer.found for answer in answers) else 1)
