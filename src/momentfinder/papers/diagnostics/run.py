"""Running analyses, and writing what they find."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import check_output, write_text
from momentfinder.base.progress import warn
from momentfinder.metrics import Estimate
from momentfinder.papers.diagnostics.analyses import (
    ANALYSES,
    concept_gap,
    modality,
    perturbation,
    temporal_bias,
    uncertainty,
    visual_gap,
)
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.report import REPORT_FILE, Section, write_report
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import FEWEST_VIDEOS
from momentfinder.plots.figure import figure

FORMAT_VERSION = 1
ALL = "all"
FOR_ANY_MODEL = {
    "concept-gap": concept_gap.analyse,
    "visual-gap": visual_gap.analyse,
    "perturbation": perturbation.analyse,
    "modality": modality.analyse,
    "uncertainty": uncertainty.analyse,
    "temporal-bias": temporal_bias.analyse,
}


def analyse(name: str, setup: Setup) -> Finding:
    if name in FOR_ANY_MODEL:
        return FOR_ANY_MODEL[name](setup)
    if not (probe := setup.probe).is_language_model:
        raise NotApplicable("It needs a multimodal LLM. Pass an EVIDENT model as --model.")
    from momentfinder.papers.diagnostics.analyses import attention, gate, slots  # which import torch
    from momentfinder.papers.diagnostics.probes.evident import EvidentProbe

    assert isinstance(probe, EvidentProbe)
    return {"attention": attention.analyse, "slots": slots.analyse, "gate": gate.analyse}[name](setup, probe)


def diagnose(name: str, setup: Setup, out: Path, overwrite: bool = False) -> Iterator[str]:
    """Write one analysis, or all of them and a report, to `out`. Yields each one's sentence as it ends."""
    if name != ALL and name not in ANALYSES:
        raise MomentFinderError(
            f"There is no analysis {name!r}. Choose {ALL}, or one of: {', '.join(ANALYSES)}."
        )
    _check(setup, out, list(ANALYSES) if name == ALL else [name], overwrite)
    if name == ALL:
        yield from _all(setup, out)
    else:
        try:
            yield _written(name, setup, out).summary
        except NotApplicable as reason:
            raise NotApplicable(f"{name} cannot run. {reason}") from None
    if setup.folders and (videos := len({example.vid for example in setup.queries})) < FEWEST_VIDEOS:
        warn(f"An effect is called clear only on {FEWEST_VIDEOS} videos or more. This run had {videos}.")


def _all(setup: Setup, out: Path) -> Iterator[str]:
    sections = []
    for each in ANALYSES:
        try:
            sections.append(_written(each, setup, out))
        except NotApplicable as reason:
            sections.append(Section(each, f"Not run. {reason}"))
        yield f"{each}: {sections[-1].summary}"
    if not any(section.picture for section in sections):
        raise MomentFinderError("No analysis could run, for the reasons above.")
    write_report(out / REPORT_FILE, _provenance(setup), sections)


def _check(setup: Setup, out: Path, names: Sequence[str], overwrite: bool) -> None:
    """Check the inputs and outputs before any model runs."""
    files = [f"{name}{suffix}" for name in names for suffix in (".json", ".png")]
    inputs = [path for path in (setup.annotations, setup.source, setup.ood) if path]
    for folders in filter(None, (setup.folders, setup.source_folders)):
        inputs += folders.files()
    for file in files + [REPORT_FILE] * (len(names) > 1):
        check_output(out / file, inputs, overwrite)
    _ = setup.queries, setup.source and setup.source_queries, setup.ood_queries


def _written(name: str, setup: Setup, out: Path) -> Section:
    finding, picture = analyse(name, setup), out / f"{name}.png"
    with figure(picture, *finding.inches) as canvas:
        canvas.suptitle(ANALYSES[name].question, x=0.01, ha="left", fontweight="bold")
        finding.draw(canvas)
    head = {"format_version": FORMAT_VERSION, "analysis": name, "summary": finding.summary}
    record = head | _provenance(setup) | finding.numbers | {"unusable_videos": setup.unusable}
    text = json.dumps(_plain(record), indent=1, allow_nan=False)
    write_text(out / f"{name}.json", text + "\n")
    return Section(name, finding.summary, picture.read_bytes(), text)


def _provenance(setup: Setup) -> dict[str, Any]:
    files = {"annotations": setup.annotations, "source": setup.source, "ood": setup.ood}
    return {
        "model": setup.model if setup.folders else None,
        "settings": dict(setup.overrides),
        **{key: path and path.name for key, path in files.items()},
        "limit": setup.limit,
        "seed": setup.seed,
    }


def _plain(value: Any) -> Any:
    """The value as strict JSON, with null for NaN."""
    match value:
        case Estimate():
            return _plain(asdict(value))
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float():
            return float(f"{value:.6g}") if np.isfinite(value) else None
    return value
