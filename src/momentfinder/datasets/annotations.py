"""Reading any annotation file: recognise its format, then repair what cannot be used as it stands."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, overload

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Span
from momentfinder.base.progress import warn
from momentfinder.datasets import fields
from momentfinder.datasets.example import Example
from momentfinder.datasets.formats import by_video, charades_sta, didemo, evident, qvhighlights, spreadsheet
from momentfinder.datasets.source import Source

FORMATS = (didemo, evident, by_video, qvhighlights, charades_sta, spreadsheet)

LabelSource = str | os.PathLike[str] | Iterable[Example]

CLIPPED = "clipped to the video"
BROKEN = "dropped as reversed or empty"
OUTSIDE = "dropped as outside the video"


@dataclass(frozen=True)
class Annotations(Sequence[Example]):
    """A file's usable examples, in its order."""

    path: Path
    examples: tuple[Example, ...]
    dropped: tuple[Example, ...]  # those left with no window
    repairs: Counter[str]  # windows, by what was done to them

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        return self.examples[index]

    def __len__(self) -> int:
        return len(self.examples)

    def without(self, qids: Collection[int | str]) -> Self:
        """It refuses to leave out all."""
        if not (kept := tuple(example for example in self.examples if example.qid not in qids)):
            raise MomentFinderError(f"No query of {self.path} is left: all of its videos are missing.")
        return replace(self, examples=kept)

    @property
    def clipped(self) -> int:
        return self.repairs[CLIPPED]

    @property
    def truths(self) -> list[tuple[Span, ...]]:
        return [example.windows or () for example in self.examples]

    @property
    def videos(self) -> list[str]:
        return [example.vid for example in self.examples]

    @property
    def durations(self) -> list[float | None]:
        return [example.duration for example in self.examples]


def read_annotations(path: Path | str, clip: bool = True, labelled: bool = False) -> Annotations:
    """Read a file and warn of its repairs. With `labelled`, refuse one with any unlabelled query."""
    source = Source(Path(path))
    return _checked(source.path, _read(source), clip, labelled)


def as_annotations(labels: LabelSource, clip: bool = True, labelled: bool = False) -> Annotations:
    """A file, or examples made in Python, under the same checks."""
    if isinstance(labels, str | os.PathLike):
        return read_annotations(Path(labels).expanduser(), clip, labelled)
    if isinstance(labels, Annotations) and all(e.windows is not None or not labelled for e in labels):
        return labels
    return _checked(Path("the list of examples"), list(map(_with_spans, labels)), clip, labelled)


def _with_spans(example: Example) -> Example:
    if not isinstance(example, Example):
        raise MomentFinderError(f"Labels are a file or a list of Example, which {example!r:.60} is not.")
    try:
        spans = None if example.windows is None else fields.spans(list(map(list, example.windows)))
    except (TypeError, ValueError) as error:
        raise MomentFinderError(
            f"qid {example.qid}: give windows as [(start, end), ...], in seconds."
        ) from error
    return replace(example, windows=spans)


def _checked(path: Path, examples: list[Example], clip: bool, labelled: bool) -> Annotations:
    _refuse_repeated_ids(path, examples)
    if labelled and (bare := [example for example in examples if example.windows is None]):
        raise MomentFinderError(
            f"{path} has no labels for {len(bare):,} of its {len(examples):,} queries (the first is qid "
            f"{bare[0].qid}). Give each a start and an end, or use a labelled split."
        )
    annotations = _repaired(path, examples, clip)
    if annotations.repairs:
        counts = "; ".join(f"{count:,} {repair}" for repair, count in sorted(annotations.repairs.items()))
        lost = "".join(f"; the first dropped is {e.query!r} in {e.vid}" for e in annotations.dropped[:1])
        warn(f"{path}: windows: {counts}. {len(annotations):,} of {len(examples):,} queries kept{lost}.")
    if not annotations:
        raise MomentFinderError(f"{path} has no usable queries.")
    return annotations


def _read(source: Source) -> list[Example]:
    for layout in FORMATS:
        if layout.recognises(source):
            examples: list[Example] = layout.read(source)
            return examples
    if source.has("pred_relevant_windows"):
        raise MomentFinderError(f"{source.path} holds predictions, not annotations. Check the files' order.")
    raise MomentFinderError(
        f"{source.path} is in no known annotation format. Use a benchmark's own file, JSON lines with "
        "query, vid and relevant_windows, or a sheet headed video, query, start, end."
    )


def _refuse_repeated_ids(path: Path, examples: list[Example]) -> None:
    for qid, count in Counter(str(example.qid) for example in examples).most_common(1):
        if count > 1:
            raise MomentFinderError(f"{path} gives the qid {qid} to {count} queries. Give each its own.")


def _repaired(path: Path, examples: list[Example], clip: bool) -> Annotations:
    kept, dropped = [], []
    repairs: Counter[str] = Counter()
    for example in examples:
        windows = []
        for window in example.windows or ():
            usable, repair = _repair(window, example.duration, clip)
            if usable:
                windows.append(usable)
            if repair:
                repairs[repair] += 1
        if not example.windows or example.windows == tuple(windows):
            kept.append(example)
        elif windows:
            kept.append(replace(example, windows=tuple(windows)))
        else:
            dropped.append(example)
    return Annotations(path, tuple(kept), tuple(dropped), repairs)


def _repair(window: Span, duration: float | None, clip: bool) -> tuple[Span | None, str | None]:
    start, end = window
    if start >= end:
        return None, BROKEN
    inside = max(start, 0.0), min(end, duration or end)
    if not clip or inside == window:
        return window, None
    return (inside, CLIPPED) if inside[0] < inside[1] else (None, OUTSIDE)
