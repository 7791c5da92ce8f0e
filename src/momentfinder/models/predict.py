"""Answering a whole file of queries: resumable, and shared out when several processes run it."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from momentfinder.base.cache import content_key, key_of
from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.extras import require_extra
from momentfinder.base.files import check_output, write_text
from momentfinder.base.moments import SURE_PRESENCE
from momentfinder.base.progress import note, progress, warn
from momentfinder.base.settings import Overrides
from momentfinder.datasets import Example, Prediction
from momentfinder.models.folder import model_folder
from momentfinder.models.loading import load
from momentfinder.models.model import Model
from momentfinder.models.source_folders import SourceFolders
from momentfinder.search.span_model import SpanModel

Row = dict[str, Any]

WINDOWS_KEPT = 10  # what QVHighlights' evaluator reads


def by_video(examples: Iterable[Example]) -> list[list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.vid].append(example)
    return list(groups.values())


def predictions(
    model: Model,
    examples: Sequence[Example],
    folders: SourceFolders,
    at_least: float = SURE_PRESENCE,
    skip_missing: bool = False,
) -> list[Prediction]:
    """One for each example, in order. A video that cannot be used gives failures."""
    groups = _answered(lambda: model, by_video(examples), folders, at_least, skip_missing)
    made = {prediction.qid: prediction for group in groups for prediction in group}
    return [made[example.qid] for example in examples]


def predict_file(
    examples: Sequence[Example],
    folders: SourceFolders,
    out: Path,
    name: str,
    device: str = "auto",
    overrides: Overrides | None = None,
    overwrite: bool = False,
    at_least: float = SURE_PRESENCE,
    skip_missing: bool = False,
) -> list[Row] | None:
    """Write a row for each example to `out`. Returns the rows, on the first process alone."""
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if processes > 1:
        require_extra("train", "Predicting in several processes")
    check_output(out, _model_files(name), overwrite=True)
    run = _run_id(name, {**(overrides or {}), "at_least": at_least}, folders)
    journals = out.with_name(f"{out.name}.partial")
    stamps = {group[0].vid: f"{run}-{folders.stamp(group[0])}" for group in by_video(examples)}
    earlier = _earlier_rows(examples, out, journals, run, overwrite)
    rows = {_key(row): row for row in earlier if row["run"] == stamps[row["vid"]] and "error" not in row}
    share = [[e for e in group if _key(e) not in rows] for group in by_video(examples)[rank::processes]]
    if rows and rank == 0:
        note(f"Resuming: {len(rows):,} of {len(examples):,} queries are answered already.")
    model = cache(
        lambda: load(name, _own_device(device) if processes > 1 else device, overrides, whole_videos=True)
    )
    for group in _answered(model, [group for group in share if group], folders, at_least, skip_missing):
        fresh = [prediction.to_row() | {"run": stamps[str(prediction.vid)]} for prediction in group]
        rows |= {_key(row): row for row in fresh}
        journals.mkdir(parents=True, exist_ok=True)
        with (journals / f"{rank}.jsonl").open("a", encoding="utf-8") as journal:
            journal.write("\n" + _lines(fresh))  # a killed run may have left half a line
    if processes > 1:
        rows = _gathered(rows)
    if rank > 0:
        return None
    ordered = [rows[_key(example)] for example in examples]
    if not all("error" in row for row in ordered):
        write_text(out, _lines(ordered))
    shutil.rmtree(journals, ignore_errors=True)
    return ordered


def _answered(
    model: Callable[[], Model],
    groups: Sequence[Sequence[Example]],
    folders: SourceFolders,
    at_least: float,
    skip_missing: bool,
) -> Iterator[list[Prediction]]:
    warn_once = cache(warn)
    with progress("Predicting", sum(map(len, groups))) as advance:
        for group in groups:
            try:
                source = folders.source(group[0])
                # As in `find`. The papers' models are scored on the pictures alone, as published.
                subtitles = folders.subtitles(group[0]) if isinstance(model().grounder, SpanModel) else None
                queries = [replace(example.as_query(), at_least=at_least) for example in group]
                answers = model().answer(source, queries, WINDOWS_KEPT, overlapping=True, subtitles=subtitles)
            except VideoError as error:
                if not (skip_missing and folders.missing(group)):  # those are summed up at the end
                    warn(str(error))
                yield [Prediction.failed(example, str(error), skip_missing) for example in group]
            else:
                for warning in (warning for answer in answers for warning in answer.warnings):
                    warn_once(warning)
                yield list(map(Prediction.from_answer, group, answers))
            advance(len(group))


def _run_id(name: str, overrides: Overrides, folders: SourceFolders) -> str:
    """Rows are kept only from a run of the same model, settings and footage."""
    digests = sorted(map(content_key, _model_files(name)))
    return key_of(digests, sorted(overrides.items()), folders.identity())[:12]


def _model_files(name: str) -> list[Path]:
    folder = model_folder(name)
    return [*folder.glob("*.json"), *(folder.glob("*.safetensors") if Path(name).is_dir() else ())]


def _earlier_rows(
    examples: Sequence[Example], out: Path, journals: Path, run: str, overwrite: bool
) -> list[Row]:
    wanted = set(map(_key, examples))

    def ours(row: Row) -> bool:
        return str(row.get("run")).startswith(run) and _key(row) in wanted

    finished = list(_rows_in(out)) if out.exists() and not overwrite else []
    if out.exists() and out.stat().st_size and not overwrite and not (finished and all(map(ours, finished))):
        raise MomentFinderError(
            f"{out} exists, and was made with a different model, settings or queries. "
            "Choose another --out, or pass --overwrite."
        )
    started = (row for journal in journals.glob("*.jsonl") for row in _rows_in(journal))
    return list(filter(ours, (*finished, *started)))


def _rows_in(path: Path) -> Iterator[Row]:
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            row = json.loads(line)
            yield row if isinstance(row, dict) else {}


def _key(item: Example | Row) -> str:
    values = item if isinstance(item, dict) else vars(item)
    return json.dumps([values.get(name) for name in ("qid", "vid", "query")])


def _lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _own_device(device: str) -> str:
    from momentfinder.base.devices import pick_device

    on_gpus = device in ("auto", "cuda") and pick_device(device).type == "cuda"
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpus else device


def _gathered(rows: dict[str, Row]) -> dict[str, Row]:
    from torch import distributed

    distributed.init_process_group("gloo", timeout=timedelta(days=1))  # shares can differ by hours
    shares: list[dict[str, Row]] = [{}] * distributed.get_world_size()
    distributed.all_gather_object(shares, rows)
    distributed.destroy_process_group()
    return {key: row for share in shares for key, row in share.items()}
