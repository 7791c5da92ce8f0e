"""Calibrating a model on labelled queries, and checking the result on videos held out in turn."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from momentfinder.calibration.presence import absent_pairs
from momentfinder.calibration.rules import CALIBRATION_FILE, Calibration, Trials, require_labels
from momentfinder.datasets import Example, video_id
from momentfinder.errors import MomentFinderError
from momentfinder.files import atomic, require_folder
from momentfinder.grounders.base import Grounder, Grounding
from momentfinder.grounders.folder import CARD_FILE, DEFAULT, model_folder
from momentfinder.metrics import Estimate, estimates, top_ious, trust
from momentfinder.metrics.retrieval import nearest_truths
from momentfinder.pipeline.loading import load, read_model
from momentfinder.pipeline.model import chances_in, spreads_of
from momentfinder.pipeline.predict import by_video
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.progress import note, progress, warn
from momentfinder.settings import Overrides

FOLDS = 5
ENOUGH_ABSENT = 20


@dataclass(frozen=True)
class Outcome:
    calibration: Calibration
    held_out: dict[str, Estimate]  # empty if the labels are too few to hold any out


def calibrate(
    examples: Sequence[Example],
    folders: SourceFolders,
    out: Path,
    name: str = DEFAULT,
    device: str = "auto",
    overrides: Overrides | None = None,
    level: float = 0.9,
    miss_rate: float = 0.1,
) -> Outcome:
    """Write to the new folder `out` a model that is `name` with its calibration."""
    require_labels(sum(bool(example.windows) for example in examples), level, miss_rate)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise MomentFinderError(f"--out {out} is not empty. Choose a new folder.")
    require_folder(out)
    present = [example for example in examples if example.windows]
    if len(examples) - len(present) < ENOUGH_ABSENT:
        examples = [*examples, *paired_with_other_videos(present)]
    for example in examples:
        folders.source(example)
    stored = read_model(name)
    if stored.card:
        _warn_of_overlap(name, stored.card.trained_on, examples)
    settings = {key: _anchored(value) for key, value in {**stored.overrides, **(overrides or {})}.items()}
    examples, trials = run_trials(load(name, device, settings, calibrated=False).grounder, examples, folders)
    videos = [example.vid for example in examples]
    calibration = Calibration.fit(trials, level, miss_rate).model_copy(
        update={
            "fitted_on": f"{trials.occurs.sum():.0f} present and {(1 - trials.occurs).sum():.0f} absent "
            f"queries on {len(set(videos))} videos",
            "base": None if stored.card else _anchored(stored.name),
            "fitted_to": stored.config(stored.options(device, settings)).fingerprint,
            "default_model": stored.default_model,
            "overrides": settings,
        }
    )
    with atomic(out.absolute()) as draft:
        draft.mkdir()
        source = model_folder(stored.name)
        for file in [source / CARD_FILE, *source.glob("*.safetensors")] if stored.card else []:
            shutil.copyfile(file, draft / file.name)
        (draft / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return Outcome(calibration, _held_out(trials, videos, level, miss_rate))


def paired_with_other_videos(examples: Sequence[Example]) -> list[Example]:
    """Each query as an absent event, in a video that is not labelled with the same words."""
    pairs = [
        replace(examples[row], vid=examples[host].vid, duration=examples[host].duration, windows=())
        for row, host in absent_pairs([e.vid for e in examples], [e.query for e in examples])
    ]
    if not pairs:
        raise MomentFinderError(
            f"Calibration needs {ENOUGH_ABSENT} events that do not occur. Add queries with blank times, "
            "or videos of other events."
        )
    note(f"Few or no absent events are labelled, so {len(pairs):,} queries were paired with other videos.")
    return pairs


def run_trials(
    grounder: Grounder, examples: Sequence[Example], folders: SourceFolders
) -> tuple[list[Example], Trials]:
    """The examples, grouped by video, and the grounder's answers to them."""
    groups = by_video(examples)
    groundings: list[Grounding] = []
    with progress("Calibrating", len(examples)) as advance:
        for group in groups:
            groundings += grounder.ground(folders.source(group[0]), [e.as_query() for e in group], 1)
            advance(len(group))
    for warning in dict.fromkeys(warning for grounding in groundings for warning in grounding.warnings):
        warn(warning)
    ordered = [example for group in groups for example in group]
    truths = [example.windows or () for example in ordered]
    spans = [[moment.span for moment in grounding.moments[:1]] for grounding in groundings]
    return ordered, Trials(
        presence=np.array([grounding.presence for grounding in groundings]),
        seconds=np.array(list(map(chances_in, groundings))),
        occurs=np.array([float(bool(windows)) for windows in truths]),
        scores=np.array([g.moments[0].score if g.moments else np.nan for g in groundings]),
        spans=np.array([top[0] if top else (np.nan, np.nan) for top in spans]),
        spreads=np.array([spreads_of(g)[0] if g.moments else np.full(4, np.nan) for g in groundings]),
        truths=nearest_truths(spans, truths),
        ious=np.where(list(map(bool, spans)), top_ious(spans, truths), np.nan),
    )


def _held_out(trials: Trials, videos: Sequence[str], level: float, miss_rate: float) -> dict[str, Estimate]:
    """Each video's queries judged by a calibration that saw none of them."""
    folds = np.unique(videos, return_inverse=True)[1] % FOLDS
    bounds, found = np.empty((len(videos), 4)), np.empty(len(videos))
    for fold in np.unique(folds):
        seen, unseen = trials.select(folds != fold), trials.select(folds == fold)
        if seen.occurs.all():
            return {}
        try:
            rules = Calibration.fit(seen, level, miss_rate)
        except MomentFinderError:
            return {}
        bounds[folds == fold] = rules.ranges.bounds(unseen.spans, unseen.spreads, np.inf)
        found[folds == fold] = list(map(rules.presence.found, unseen.presence, unseen.seconds))
    measures = {
        "Ranges that hold both true times (%)": 100 * trust.covered(bounds, trials.truths, trials.ious),
        "Width of a range (s)": trust.range_widths(bounds, trials.ious),
        "Present events missed (%)": 100 * trust.misses(found, trials.occurs),
        "Absent events answered (%)": 100 * trust.false_alarms(found, trials.occurs),
    }
    return estimates(measures, videos)


def _anchored(value: object) -> object:
    """A model's folder by its whole path, so that the result works from anywhere."""
    is_model = isinstance(value, str) and value and any(Path(value).glob("*.json"))
    return str(Path(str(value)).resolve()) if is_model else value


def _warn_of_overlap(name: str, trained_on: Sequence[str], examples: Sequence[Example]) -> None:
    if shared := {video_id(example.vid) for example in examples} & set(map(video_id, trained_on)):
        warn(
            f"{name} was trained on {len(shared):,} of these videos, such as {min(shared)}. "
            "Its ranges will be too tight: calibrate on videos that it has not seen."
        )
