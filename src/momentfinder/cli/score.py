"""`momentfinder score`: how good a file of predictions is."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from momentfinder.cli.options import Annotations, AsJson, NoClip

if TYPE_CHECKING:
    from momentfinder.metrics.bootstrap import Estimate
    from momentfinder.metrics.report import Figures


def score(
    predictions: Annotated[Path, Argument(help="JSON lines from `predict`, or a QVHighlights submission.")],
    annotations: Annotations,
    against: Annotated[
        Path | None, Option("--against", help="Other predictions to compare with, query by query.")
    ] = None,
    detailed: Annotated[
        bool, Option("--detailed", help="Add QVHighlights' every threshold in every length bucket.")
    ] = False,
    no_clip: NoClip = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions as each benchmark does, with intervals and a blind baseline."""
    from momentfinder.datasets import match_predictions, read_annotations, read_predictions
    from momentfinder.metrics.report import report

    listed = read_predictions(predictions)
    labels = read_annotations(annotations, clip=not no_clip, labelled=True)
    ours = match_predictions(listed, labels, predictions)
    theirs = match_predictions(read_predictions(against), labels, against) if against else None
    figures = report(labels, ours, theirs, detailed)
    levels = {prediction.level for prediction in ours if prediction.ranges}
    facts = {
        "queries": len(labels),
        "videos": len(set(labels.videos)),
        "absent": labels.truths.count(()),
        "unanswered": sum(bool(prediction.error) for prediction in ours),
        "dropped": len(labels.dropped),
        "clipped": labels.clipped,
        "clip": not no_clip,
        "level": levels.pop() if len(levels) == 1 else None,
    }
    if as_json:
        print(json.dumps(dict(_flattened(figures)) | facts))
    else:
        print(_summary(facts), _table(figures, compared=bool(against)), sep="\n\n")


def _flattened(figures: "Figures") -> Iterator[tuple[str, float | None]]:
    for name, figure in figures.items():
        own, difference = figure.estimate, figure.difference
        values = {"": own.value, "_low": own.low, "_high": own.high, "_n": own.n, "_blind": figure.blind}
        if figure.other and difference:
            values |= {"_other": figure.other.value, "_difference": difference.value}
            values |= {"_difference_low": difference.low, "_difference_high": difference.high}
        for suffix, value in values.items():
            yield name + suffix, None if math.isnan(value) else round(value, figure.decimals)


def _summary(facts: dict[str, Any]) -> str:
    lines = {
        "queries": "Queries: {queries:,}. Videos: {videos:,}. Intervals are 95%, resampling videos.",
        "absent": "Absent events, which count only towards false alarms: {absent:,}.",
        "unanswered": "Queries without an answer, counted as misses: {unanswered:,}.",
        "dropped": "Queries dropped for a broken window: {dropped:,}.",
        "clipped": "Windows clipped to their video: {clipped:,} (--no-clip leaves them as published).",
        "level": "Ranges were calibrated to cover {level:.0%}.",
    }
    shown = [line.format(**facts) for key, line in lines.items() if facts[key]]
    return "\n".join(shown if facts["clip"] else [*shown, "Windows are as published, not clipped."])


def _table(figures: "Figures", compared: bool) -> str:
    """Plain text, with a title line wherever the section changes."""
    header = [
        "",
        "value",
        "interval",
        "n",
        "blind",
        *(["other", "difference", "interval"] if compared else []),
    ]
    sections: dict[str, list[list[str]]] = {}
    for name, figure in figures.items():
        own, spec = figure.estimate, f".{figure.decimals}f"
        row = [f"  {name}", *_cells(own, spec), f"{own.n:,}", _number(figure.blind, spec)]
        if figure.other and (difference := figure.difference):
            row += [_number(figure.other.value, spec), *_cells(difference, f"+{spec}")]
        sections.setdefault(figure.section, []).append(row + ["-"] * (len(header) - len(row)))
    rows = [header, *(row for section in sections.values() for row in section)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        return "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])

    blocks = ("\n".join([title, *map(line, section)]) for title, section in sections.items())
    return "\n".join([line(header), *blocks])


def _cells(estimate: "Estimate", spec: str) -> list[str]:
    interval = "-" if math.isnan(estimate.low) else f"{estimate.low:{spec}} to {estimate.high:{spec}}"
    return [_number(estimate.value, spec), interval]


def _number(value: float, spec: str) -> str:
    return "-" if math.isnan(value) else format(value, spec)
