"""One model and one file of queries, with what several analyses share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.progress import progress, warn
from momentfinder.base.settings import Overrides
from momentfinder.datasets import Example, read_annotations
from momentfinder.models.folder import DEFAULT
from momentfinder.models.predict import by_video
from momentfinder.models.source_folders import SourceFolders
from momentfinder.models.stored import read_model
from momentfinder.papers.diagnostics.answers import Answers
from momentfinder.papers.diagnostics.finding import NotApplicable
from momentfinder.papers.diagnostics.probes import Probe, probe_of
from momentfinder.search.grounding import Grounding, VideoSource

Item = TypeVar("Item")
Work = Callable[[VideoSource, list[Example]], Iterable[Item]]  # on one video and its queries


@dataclass
class Setup:
    annotations: Path
    folders: SourceFolders | None = None
    model: str = DEFAULT
    source: Path | None = None  # the labels that the model was trained on
    source_folders: SourceFolders | None = None  # by default, `folders`
    ood: Path | None = None  # a test set with other timing
    limit: int | None = None
    seed: int = 0
    device: str = "auto"
    overrides: Overrides = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict, init=False)  # why, for each video left out

    @cached_property
    def queries(self) -> list[Example]:
        return self.sampled(read_annotations(self.annotations))

    @cached_property
    def labelled(self) -> list[Example]:
        return with_moments(self.queries, self.annotations)

    @cached_property
    def source_queries(self) -> Sequence[Example]:
        if self.source is None:
            raise NotApplicable("It needs the labels that the model was trained on. Pass them as --source.")
        return read_annotations(self.source)

    @cached_property
    def ood_queries(self) -> list[Example]:
        return with_moments(self.sampled(read_annotations(self.ood)), self.ood) if self.ood else []

    @cached_property
    def probe(self) -> Probe:
        if self.folders is None:
            raise NotApplicable("It needs footage to run the model on. Pass --videos DIR or --features DIR.")
        stored = read_model(self.model)  # without any shortlist, which would answer in part for the model
        return probe_of(stored.stages(stored.options(self.device, self.overrides, True)).grounder)

    @cached_property
    def answers(self) -> Answers:
        return self.answer(self.labelled)

    def answer(self, examples: Sequence[Example]) -> Answers:
        probe = self.probe

        def ground(video: VideoSource, group: list[Example]) -> Iterable[tuple[Example, Grounding]]:
            return zip(group, probe.ground(video, [e.as_query() for e in group]), strict=True)

        return Answers.of(self.over_videos("Answering", examples, ground))

    def over_videos(
        self, label: str, examples: Sequence[Example], work: Work[Item], folders: SourceFolders | None = None
    ) -> list[Item]:
        """Run `work` on each video and its queries, and join the results. Unusable videos are skipped."""
        folders, groups = folders or self.folders, by_video(examples)
        assert folders
        results: list[Item] = []
        failures: dict[str, str] = {}
        with progress(label, len(examples)) as advance:
            for group in groups:
                try:
                    results += list(work(folders.source(group[0]), group))
                except VideoError as error:
                    failures[group[0].vid] = str(error)
                advance(len(group))
        first = next(iter(failures.values()), "")
        if len(failures) == len(groups):
            raise VideoError(f"None of the {len(groups):,} videos can be used. {first}")
        if failures.keys() - self.unusable.keys():
            warn(f"Left out {len(failures):,} of {len(groups):,} videos. The first: {first}")
        self.unusable |= failures
        return results

    def over_source(self, label: str, examples: Sequence[Example], work: Work[Item]) -> list[Item]:
        """As `over_videos`. Analyses that need none of the source's footage can go on without it."""
        try:
            return self.over_videos(label, examples, work, self.source_folders)
        except MomentFinderError as error:
            raise NotApplicable(f"--source: {error} Pass --source-videos or --source-features.") from error

    def sampled(self, items: Sequence[Item]) -> list[Item]:
        """At most `limit` of them, in their order."""
        return [items[index] for index in sorted(self.draw().permutation(len(items))[: self.limit])]

    def draw(self, example: Example | None = None) -> np.random.Generator:
        """A newly seeded generator, so that an analysis gives the same result alone and in `all`."""
        name = str(example.qid).encode(errors="replace") if example else b""
        return np.random.default_rng([self.seed, *name])


def with_moments(examples: Sequence[Example], origin: Path) -> list[Example]:
    if not (kept := [example for example in examples if example.windows]):
        raise NotApplicable(f"It needs labelled times, and {origin} has none. Use a file with labels.")
    return kept
