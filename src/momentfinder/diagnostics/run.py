"""Running analyses, and writing what they find."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from momentfinder.diagnostics.analyses import ANALYSES
from momentfinder.diagnostics.case import Case
from momentfinder.diagnostics.finding import Finding, Unsuited
from momentfinder.diagnostics.report import REPORT_FILE, Section, write_report
from momentfinder.errors import MomentFinderError
from momentfinder.files import refuse_existing, require_folder, write_text
from momentfinder.metrics import Estimate
from momentfinder.plots.figure import figure

FORMAT_VERSION = 1
ALL = "all"


def analyse(name: str, case: Case) -> Finding:
    if ANALYSES[name].needs_language_model and not case.probe.is_language_model:
        raise Unsuited("It looks inside a multimodal LLM, and this model is none. Pass an EVIDENT --model.")
    finding: Finding = import_module(f"{__package__}.analyses.{name.replace('-', '_')}").analyse(case)
    return finding


def diagnose(name: str, case: Case, out: Path, overwrite: bool = False) -> Iterator[str]:
    """Write one analysis, or all of them and a report, to `out`. Yields each one's sentence as it ends."""
    if name != ALL and name not in ANALYSES:
        raise MomentFinderError(
            f"There is no analysis {name!r}. Choose {ALL}, or one of: {', '.join(ANALYSES)}."
        )
    _check(case, out, list(ANALYSES) if name == ALL else [name], overwrite)
    if name != ALL:
        try:
            yield _written(name, case, out).summary
        except Unsuited as reason:
            raise Unsuited(f"{name} cannot run. {reason}") from None
        return
    sections = []
    for each in ANALYSES:
        try:
            sections.append(_written(each, case, out))
        except Unsuited as reason:
            sections.append(Section(each, f"Not run. {reason}"))
        yield f"{each}: {sections[-1].summary}"
    if not any(section.picture for section in sections):
        raise MomentFinderError("No analysis could run, for the reasons above.")
    write_report(out / REPORT_FILE, _provenance(case), sections)


def _check(case: Case, out: Path, names: Sequence[str], overwrite: bool) -> None:
    """Whatever can be refused is, before a model runs."""
    require_folder(out)
    files = [f"{name}{suffix}" for name in names for suffix in (".json", ".png")]
    given = [path.resolve() for path in (case.annotations, case.source, case.ood) if path]
    for path in (out / file for file in files + [REPORT_FILE] * (len(names) > 1)):
        if path.resolve() in given:
            raise MomentFinderError(
                f"The results would replace {path}, which is an input. Choose another --out."
            )
        refuse_existing(path, overwrite)
    _ = case.queries, case.source and case.source_queries, case.ood_queries


def _written(name: str, case: Case, out: Path) -> Section:
    finding, picture = analyse(name, case), out / f"{name}.png"
    with figure(picture, *finding.inches) as canvas:
        canvas.suptitle(ANALYSES[name].question, x=0.01, ha="left", fontweight="bold")
        finding.draw(canvas)
    head = {"format_version": FORMAT_VERSION, "analysis": name, "summary": finding.summary}
    record = head | _provenance(case) | finding.numbers | {"unusable_videos": case.unusable}
    text = json.dumps(_plain(record), indent=1, allow_nan=False)
    write_text(out / f"{name}.json", text + "\n")
    return Section(name, finding.summary, picture.read_bytes(), text)


def _provenance(case: Case) -> dict[str, Any]:
    files = {"annotations": case.annotations, "source": case.source, "ood": case.ood}
    return {
        "model": case.model if case.folders else None,
        "settings": dict(case.overrides),
        **{key: path and path.name for key, path in files.items()},
        "limit": case.limit,
        "seed": case.seed,
    }


def _plain(value: Any) -> Any:
    """As strict JSON, in which what is undefined is null."""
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
